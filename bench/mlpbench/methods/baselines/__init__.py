"""Yardsticks, and other people's estimators."""
