"""One method minus another on one dataset, from their scores run by run."""

import numpy as np

from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import Metric
from mlpbench.core.records.record import Cell, Interval
from mlpbench.core.stats.intervals import mean_interval, side_of


class Sizes(FrozenModel):
    rows: int  # of the table
    test_rows: list[int]  # by run

    @property
    def mean_test_rows(self) -> float:
        return float(np.mean(self.test_rows))


def difference(ours: Cell, theirs: Cell, metric: Metric, sizes: Sizes | None) -> Cell:
    runs = np.subtract(ours.runs, theirs.runs)
    if metric.by_row and sizes:  # in whole rows, so that equal gains are equal to the last bit
        runs = 100 * (runs * sizes.test_rows / 100).round().astype(int) / sizes.test_rows
    return Cell.of(None, ours.dataset, ours.method, "difference", runs)


def resplit_interval(cell: Cell, theirs: Cell, metric: Metric, sizes: Sizes) -> Interval | None:
    """Of a difference, where each run has other test rows."""
    rows = sizes.mean_test_rows
    if cell.std == 0:
        # A few runs can agree by chance, and no score is finer than one test row.
        cell = cell.but(std=metric.of_one_row(rows, theirs.mean))
    return mean_interval(cell, test_to_train=rows / (sizes.rows - rows))


def with_verdict(cell: Cell, interval: Interval | None, metric: Metric) -> Cell:
    verdict = "cannot tell"
    if interval:
        below, above = ("hurts", "helps") if metric.direction > 0 else ("helps", "hurts")
        verdict = side_of(interval, 0, below=below, around=verdict, above=above)
    return cell.but(interval=interval, verdict=verdict)
