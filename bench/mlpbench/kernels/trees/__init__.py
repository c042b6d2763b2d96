"""Gradient boosting: growing trees, finding their splits, and predicting."""
