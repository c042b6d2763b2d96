"""The result format, and the statistics that fill it."""
