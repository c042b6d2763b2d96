"""`sweep`: the smoothing paper's whole grid on one dataset."""
