"""`check` and `diff`: whether a record's numbers have moved, and whether for the worse."""
