"""Datasets: where they come from, and how they are read, split and encoded."""
