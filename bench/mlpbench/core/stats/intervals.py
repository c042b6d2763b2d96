"""Estimates with intervals and p-values, by Student's t or a paired bootstrap, and the verdicts on table cells."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy  # its `special` loads on first use

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.records.record import ALPHA, Cell, Interval, Published
from mlpbench.core.seeds import Seed

DRAWS = 1000
ROW_CHUNK = 8192

# A quantity on the data as it is, and then on each resample, so that arithmetic on it treats them all alike.
Draws: TypeAlias = FloatArray


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # its standard error
    freedom: float

    @classmethod
    def of_mean(cls, values: Sequence[float]) -> "Estimate":
        """From two or more independent values."""
        return cls(statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values)), len(values) - 1)

    @classmethod
    def of_weighted_mean(cls, values: Sequence[float], weights: Sequence[float]) -> "Estimate":
        """With the sandwich error, which for equal weights is that of `of_mean`."""
        count, mean = len(values), statistics.fmean(values, weights)
        squares = math.fsum((weight * (value - mean)) ** 2 for value, weight in zip(values, weights, strict=True))
        return cls(mean, math.sqrt(squares * count / (count - 1)) / math.fsum(weights), count - 1)

    @property
    def interval(self) -> Interval:
        """At 95%."""
        reach = float(scipy.special.stdtrit(self.freedom, 1 - ALPHA / 2)) * self.error
        return self.value - reach, self.value + reach

    def p_against(self, null: float) -> float:
        """Two-sided, so it is below 0.05 just where the interval excludes `null`."""
        if self.error == 0:
            return float(self.value == null)
        return float(2 * scipy.special.stdtr(self.freedom, -abs(self.value - null) / self.error))


def welch(first: Cell | Published, first_runs: int, second: Published, second_runs: int) -> Estimate:
    """The first mean minus the second."""
    a, b = (first.std or 0) ** 2 / first_runs, (second.std or 0) ** 2 / second_runs
    freedom = (a + b) ** 2 / (a**2 / (first_runs - 1) + b**2 / (second_runs - 1))
    return Estimate(first.mean - second.mean, math.sqrt(a + b), freedom)


def prediction_interval(cell: Cell) -> Interval:
    """Where one more of our runs would fall."""
    runs = len(cell.runs)
    return Estimate(cell.mean, (cell.std or 0) * math.sqrt(1 + 1 / runs), runs - 1).interval


def mean_interval(cell: Cell, test_to_train: float = 0.0) -> Interval | None:
    """Where the true mean lies. `test_to_train` adds Nadeau and Bengio's term for overlapping resplits."""
    if cell.std is None:
        return None
    runs = len(cell.runs)
    return Estimate(cell.mean, cell.std * math.sqrt(1 / runs + test_to_train), runs - 1).interval


def side_of(interval: Interval, value: float, *, below: str, around: str, above: str) -> str:
    """The word for where the interval lies."""
    low, high = interval
    if high < value:
        return below
    return above if low > value else around


def against_published(cell: Cell, published: Published, published_runs: int, calibrated: bool) -> Cell:
    """The cell with the published figure and a verdict. One run gets no verdict."""
    interval = verdict = None
    if cell.std is not None:
        if published.std is None:
            interval, agreement = prediction_interval(cell), published.mean
        else:
            interval, agreement = welch(cell, len(cell.runs), published, published_runs).interval, 0.0
        verdict = side_of(interval, agreement, below="below", around="consistent", above="above")
    return cell.but(published=published, interval=interval, verdict="calibrated" if calibrated else verdict)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the same order."""
    adjusted = [0.0] * len(p_values)
    largest_so_far = 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        largest_so_far = max(largest_so_far, min(1.0, (len(p_values) - step) * p_values[index]))
        adjusted[index] = largest_so_far
    return adjusted


def observed(draws: Draws) -> float:
    return float(draws[0])


def percent(marked: Array) -> FloatArray:
    """Of the last axis."""
    return np.asarray(100 * marked.sum(axis=-1) / marked.shape[-1])


class Bootstrap:
    """Many runs on 150 fixed rows would make less than one row look significant, so runs and rows are both resampled.

    Every method meets the same resamples, so any function of their means is paired. Rows that are not independent,
    such as one writer's digits, go as whole groups. Where each run draws its own test rows, only runs are resampled.
    """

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
