"""How the rows of a user's table depend on one another: by time, by entity and as duplicates."""
