"""A model's intervals, from all that was measured on rows which it did not learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpbench.auto_committee.backtests import answers_for_new_groups
from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.benchmark.splits import TrainingSplit
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.data.dependence.entities import Entity
from mlpbench.methods.method import Backtest
from mlpbench.models.extrapolation import Extrapolation
from mlpbench.models.intervals import Intervals


def calibrated_intervals(
    split: TrainingSplit, predicted: FloatArray, backtests: Sequence[Backtest], entity: Entity | None
) -> Intervals:
    """`predicted` is for the last of the trial's `all_rows`, and was not learnt from them."""
    y, values = split.trial.all_targets, split.table.values[split.rows]
    intervals = Intervals.fit(y[-len(predicted) :], predicted, y)

    def errors_of(rows: IntArray | slice, answers: FloatArray) -> FloatArray:
        return np.asarray((y[rows] - answers) / intervals.usual_errors(answers))

    found = []
    if backtests:
        column = split.table.time_column
        times = np.zeros(len(y)) if column is None else values[:, column]
        errors = np.concatenate([errors_of(one.later, one.predicted) for one in backtests])
        distances = np.concatenate([times[one.later] - np.nanmax(times[one.earlier]) for one in backtests])
        if len((last := backtests[-1]).out_of_fold):
            errors *= _share_left(errors, errors_of(last.earlier, last.out_of_fold))
        found.append(Extrapolation.fit(column, values, errors, distances, len(errors)))
    names = [one.name for one in split.table.columns]
    if entity and entity.column in names:
        trial, groups = split.trial, entity.groups[split.rows]
        errors = errors_of(slice(None), answers_for_new_groups(TrainingData.of(trial), groups, trial.seed.child("new")))
        found.append(Extrapolation.fit(names.index(entity.column), values, errors, np.zeros(len(y)), entity.count))
    return replace(intervals, extrapolations=tuple(found))


def _share_left(later: FloatArray, out_of_fold: FloatArray) -> float:
    """The backtests' few trees err more than the model, whose usual error is 1. That part is not for lateness."""
    total, excess = np.abs(later).mean() ** 2, max(np.abs(out_of_fold).mean() ** 2 - 1, 0)
    return float(np.sqrt(min(1, max(total - excess, 1) / total))) if total else 1.0
