"""Ranks, without the second that importing SciPy's takes."""

import numpy as np

from mlpbench.core.arrays import Array, FloatArray


def ranks_of(values: Array) -> FloatArray:
    """From 1. Equal values share the mean of their ranks."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[place])


def rank_correlation(first: Array, second: Array) -> float:
    """Spearman's. Neither may be constant."""
    return float(np.corrcoef(ranks_of(first), ranks_of(second))[0, 1])
