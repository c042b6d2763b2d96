"""The interval of a difference where all runs share their test rows. A group's rows are one piece of evidence."""

import math
from collections.abc import Sequence

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.metrics import Metric, Predictions
from mlpbench.core.records.record import Interval
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.bootstrap import Bootstrap
from mlpbench.core.stats.intervals import Estimate
from mlpbench.core.task_types import CLASSIFICATION

JACKKNIFE_BLOCKS = 20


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
