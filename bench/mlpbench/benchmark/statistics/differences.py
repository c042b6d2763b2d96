"""One method minus another on one dataset, with its interval: where runs have their own test rows, or share them."""

import math
from collections.abc import Sequence

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import CLASSIFICATION, Metric, Predictions
from mlpbench.core.records.record import AgainstControl, Cell, Interval
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Estimate, mean_interval, side_of

MOST_PERSISTENCE = 0.8

JACKKNIFE_BLOCKS = 20


class Sizes(FrozenModel):
    rows: int  # of the table
    test_rows: list[int]  # by run
    earlier_rows: list[int] = []  # by period, if the table is in time order


def difference(ours: Cell, theirs: Cell, metric: Metric, sizes: Sizes | None) -> Cell:
    runs = np.subtract(ours.runs, theirs.runs)
    if metric.by_row and sizes:  # in whole rows, so that equal gains are equal to the last bit
        runs = 100 * (runs * sizes.test_rows / 100).round().astype(int) / sizes.test_rows
    return Cell.of(None, ours.dataset, ours.method, "difference", runs)


def resplit_interval(cell: Cell, theirs: Cell, metric: Metric, sizes: Sizes) -> Interval | None:
    """Of a difference, where each run has other test rows."""
    rows = float(np.mean(sizes.test_rows))
    if periods := len(sizes.earlier_rows):
        by_period = [float(np.mean(cell.runs[period::periods])) for period in range(periods)]
        return forward_interval(
            by_period, rows / float(np.mean(sizes.earlier_rows)), metric.of_one_row(rows, theirs.mean)
        )
    if cell.std == 0:
        # A few runs can agree by chance, and no score is finer than one test row.
        cell = cell.but(std=metric.of_one_row(rows, theirs.mean))
    return mean_interval(cell, test_to_train=rows / (sizes.rows - rows))


def forward_interval(by_period: Sequence[float], test_to_train: float, of_one_row: float) -> Interval | None:
    """The corrected t over periods. A lead tends to last from one into the next, which widens it as for an AR(1)."""
    count = len(by_period)
    if count < 2:
        return None
    deviations = np.subtract(by_period, np.mean(by_period))
    spread, persistence = float(np.std(by_period, ddof=1)), 0.0
    if spread:
        # A short series understates its own autocorrelation r, by about (1 + 3r) / count at the least.
        measured = (deviations[1:] / spread) @ (deviations[:-1] / spread) / (count - 1)
        persistence = float(np.clip(measured + (2 + 3 * measured) / count, 0, MOST_PERSISTENCE))
    share = (1 + persistence) / (1 - persistence) / count + test_to_train
    return Estimate(float(np.mean(by_period)), (spread or of_one_row) * math.sqrt(share), count - 1).interval


def with_verdict(cell: Cell, interval: Interval | None, metric: Metric) -> Cell:
    return cell.but(interval=interval, verdict=verdict_of(interval, metric.direction))


def verdict_of(interval: Interval | None, direction: int) -> str:
    """`direction` is 1 where more is better, and -1 where less is."""
    below, above = ("hurts", "helps")[::direction]
    return side_of(interval, 0, below=below, around="cannot tell", above=above) if interval else "cannot tell"


def against_control(
    ours: Cell, control: Cell, interval: Interval | None, direction: int, candidates: tuple[int, int | None]
) -> AgainstControl:
    return AgainstControl(
        paper=ours.paper,
        dataset=ours.dataset,
        method=ours.method,
        control=control.method,
        metric=ours.metric,
        score=ours.mean,
        control_score=control.mean,
        interval=interval,
        verdict=verdict_of(interval, direction),
        candidates=candidates[0],
        control_candidates=candidates[1],
    )


def fixed_rows_interval(
    ours: Sequence[Predictions], theirs: Sequence[Predictions], metric: Metric, seed: Seed, groups: IntArray | None
) -> Interval | None:
    """Of the first's mean score over the runs minus the second's. One run or one group gives none."""
    units = len(ours[0].labels if groups is None else np.unique(groups))
    if len(ours) < 2 or (groups is not None and units < 2):
        return None
    if not metric.by_row:
        return _jackknife(ours, theirs, metric, seed, groups, min(JACKKNIFE_BLOCKS, units))
    gains = np.array([metric.by_row(a).astype(np.int8) - metric.by_row(b) for a, b in zip(ours, theirs, strict=True)])
    bootstrap = Bootstrap(len(gains), gains.shape[1], seed.child("bootstrap"), groups=groups)
    found = bootstrap.estimate(bootstrap.percent(gains))
    if groups is not None:  # a bootstrap understates the spread of a few
        found = Estimate(found.value, found.error * math.sqrt(units / (units - 1)), min(found.freedom, units - 1))
    return found.interval


def _jackknife(
    ours: Sequence[Predictions],
    theirs: Sequence[Predictions],
    metric: Metric,
    seed: Seed,
    groups: IntArray | None,
    blocks: int,
) -> Interval | None:
    """For a metric that is no mean over rows: leave out one block of them at a time."""
    labels = ours[0].labels if metric.task == CLASSIFICATION else np.zeros(len(ours[0].labels), np.int64)
    block_of = assign_folds(labels, blocks, seed.child("jackknife"), groups)

    def differences_without(block: int) -> FloatArray:
        a, b = ([metric.measure(run.take(block_of != block)) for run in runs] for runs in (ours, theirs))
        return np.asarray(np.array(a, float) - np.array(b, float))

    left_out = [differences_without(block).mean() for block in range(blocks)]
    if np.isnan(left_out).any():
        return None  # the metric rests on one block, as AUC does on a class's only row
    from_rows = (blocks - 1) * float(np.var(left_out))
    over_runs = Estimate.of_mean(differences_without(blocks).tolist())  # no row is in that block
    freedom = min(over_runs.freedom, max(blocks - 1, 1))
    return Estimate(over_runs.value, math.sqrt(from_rows + over_runs.error**2), freedom).interval
