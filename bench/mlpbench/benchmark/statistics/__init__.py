"""Differences on one dataset, and ranks across many."""
