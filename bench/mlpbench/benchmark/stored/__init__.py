"""Scores that ship with the package, for `suite --stored`."""
