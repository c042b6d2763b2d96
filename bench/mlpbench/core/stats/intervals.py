"""Student's t: estimates with intervals and p-values, and the verdicts on table cells."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import scipy  # its `special` loads on first use

from mlpbench.core.records.record import ALPHA, Cell, Interval, Published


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
