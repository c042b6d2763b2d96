"""The smoothing paper's methods, their controls, and smoothing for other learners."""
