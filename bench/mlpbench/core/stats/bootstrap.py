"""A paired bootstrap over runs and test rows.

Many runs on 150 fixed rows would make less than one row look significant, so both are resampled. Every method meets
the same resamples, so any function of their means is paired. Rows that are not independent, such as one writer's
digits, are resampled as whole groups.
"""

from typing import TypeAlias

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Estimate

DRAWS = 1000
ROW_CHUNK = 8192

# A quantity on the data as it is, and then on each resample, so that arithmetic on it treats them all alike.
Draws: TypeAlias = FloatArray


def observed(draws: Draws) -> float:
    return float(draws[0])


def percent(marked: Array) -> FloatArray:
    """Of the last axis."""
    return np.asarray(100 * marked.sum(axis=-1) / marked.shape[-1])


class Bootstrap:
    """Where each run draws its own test rows, the runs already vary by that, so only they are resampled."""

    def __init__(
        self, runs: int, rows: int, seed: Seed, *, shared_rows: bool = True, groups: IntArray | None = None
    ) -> None:
        self.runs = runs
        self.rows = rows
        self._run_counts = _resample_counts(runs, seed.child("runs"))
        self._groups = None if groups is None else np.unique(groups, return_inverse=True)[1]
        self._group_sizes = np.ones(rows, np.int64) if self._groups is None else np.bincount(self._groups)
        self._group_counts = _resample_counts(len(self._group_sizes), seed.child("rows")) if shared_rows else None

    def percent(self, marked: Array) -> Draws:
        """100 times the mean of `marked` [run, row], which holds truth values or their differences."""
        if self._group_counts is None:
            return self.mean(percent(marked))
        rows: int | Array = self.rows
        if self._groups is not None:
            marked = np.array([np.bincount(self._groups, weights=run) for run in marked])
            rows = self._group_counts @ self._group_sizes  # a resample of groups has its own number of rows
        counts = np.zeros((DRAWS + 1, self.runs))
        for first in range(0, marked.shape[1], ROW_CHUNK):
            chunk = slice(first, first + ROW_CHUNK)
            # Small whole numbers, so float32 products are exact in any order.
            counts += self._group_counts[:, chunk].astype(np.float32) @ marked[:, chunk].T.astype(np.float32)
        return np.asarray(100 * (counts * self._run_counts).sum(axis=1) / (self.runs * rows))

    def mean(self, per_run: Array) -> Draws:
        """The mean of a quantity that has no test rows."""
        return np.asarray((self._run_counts * per_run.astype(np.float64)).sum(axis=1) / self.runs)

    def estimate(self, draws: Draws) -> Estimate:
        resampled = draws[1:]
        return Estimate(observed(draws), float(resampled.std(ddof=1)), freedom=self.runs - 1)


def _resample_counts(size: int, seed: Seed) -> Array:
    """[draw, item]: how often each item is drawn. The first draw takes each once."""
    counts = np.ones((DRAWS + 1, size), np.uint8)
    for draw in range(1, DRAWS + 1):
        counts[draw] = np.bincount(seed.child(draw).integers(size, size), minlength=size)
    return counts
