"""A record as a table, a figure or a page. Nothing here trains."""
