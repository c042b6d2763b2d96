"""A paired bootstrap over runs and test rows.

Many runs on 150 fixed rows would make less than one row look significant, so both are resampled. Every
method meets the same resamples, so any function of their means is paired. In an array of draws, entry 0 is
the observed value.
"""

import numpy as np

from mlpbench.arrays import Array, FloatArray
from mlpbench.seeds import Seed

DRAWS = 1000
ROW_CHUNK = 8192


def percent(marked: Array) -> FloatArray:
    """Of the last axis."""
    return np.asarray(100 * marked.sum(axis=-1) / marked.shape[-1])


class Bootstrap:
    def __init__(self, runs: int, rows: int, seed: Seed) -> None:
        self.runs, self.rows = runs, rows
        self._run_counts = _resample_counts(runs, seed.child("runs"))
        self._row_counts = _resample_counts(rows, seed.child("rows"))

    def percent(self, marked: Array) -> FloatArray:
        """Draws of 100 times the mean of `marked` [run, row], which holds truth values or their differences."""
        counts = np.zeros((DRAWS + 1, self.runs))
        for first in range(0, self.rows, ROW_CHUNK):
            chunk = slice(first, first + ROW_CHUNK)
            # Small whole numbers, so float32 products are exact in any order.
            counts += self._row_counts[:, chunk].astype(np.float32) @ marked[:, chunk].T.astype(np.float32)
        return np.asarray(100 * (counts * self._run_counts).sum(axis=1) / (self.runs * self.rows))

    def mean(self, per_run: Array) -> FloatArray:
        """Draws of the mean of a quantity that has no test rows."""
        return np.asarray((self._run_counts * per_run.astype(np.float64)).sum(axis=1) / self.runs)


def _resample_counts(size: int, seed: Seed) -> Array:
    counts = np.ones((DRAWS + 1, size), np.uint8)
    for draw in range(1, DRAWS + 1):
        counts[draw] = np.bincount(seed.child(draw).integers(size, size), minlength=size)
    return counts
