"""The datasets that have a name: the papers' and the suites', and how they are fetched."""
