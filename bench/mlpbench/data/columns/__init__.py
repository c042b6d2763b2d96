"""From cells to a schema, and by that schema to values."""
