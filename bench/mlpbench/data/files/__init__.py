"""Readers for users' files: bytes to a sheet of cells, and the sheet to a typed table."""
