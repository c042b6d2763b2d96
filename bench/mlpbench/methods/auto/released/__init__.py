"""Recipe 1, for `check` on its records and for the answers of its models and pickles. No new fit uses it."""
