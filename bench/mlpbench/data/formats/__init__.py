"""Readers for users' files: from bytes to a sheet of cells."""
