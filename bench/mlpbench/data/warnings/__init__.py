"""Things in a table that are legal, but probably not what its owner meant."""
