"""One method fitted to one table and given its intervals, for `train` and the strong committee's estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.auto_committee.backtests import answers_for_new_groups
from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.benchmark.splits import TrainingSplit
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import rows_fingerprint
from mlpbench.data.columns.schema import Schema
from mlpbench.data.dependence.entities import Entity
from mlpbench.methods.method import Backtest, Method, Run, SearchSpace
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.methods.selection import select
from mlpbench.models.intervals import Extrapolation, Intervals
from mlpbench.models.trained_model import TrainedModel

FEWEST_CASES = 3  # Student's t has no variance with fewer


@dataclass(frozen=True)
class Fitting:
    method: Method
    schema: Schema
    space: SearchSpace
    threads: int

    def run_of(self, split: TrainingSplit, advance: Callable[[float], object] | None = None) -> Run:
        run = Run(split.trial, self.space, threads=self.threads, advance=advance)
        if why := self.method.why_unsuited(run):
            raise InputError(f"{self.method.name} does not suit this table: {why}")
        return run

    def model(self, split: TrainingSplit, run: Run) -> TrainedModel:
        winner = select(self.method, at_selected_rate(run) if self.method.takes_mlps_rate else run)
        trial, classes = split.trial, split.table.classes
        return TrainedModel(
            self.method.name,
            classes,
            replace(self.schema, columns=split.table.columns),
            split.encode,
            winner.predictor,
            trivial_answer=classes[np.bincount(trial.all_targets).argmax()] if classes else trial.scale.mean,
            fingerprint=rows_fingerprint(split.table.values[split.rows]),
        )

    def with_intervals(
        self, model: TrainedModel, split: TrainingSplit, run: Run, entity: Entity | None, later: Backtest | None = None
    ) -> TrainedModel:
        """In regression. `later` stands in where the method makes no backtests of its own."""
        if model.classes:
            return model
        if (answers := self.method.out_of_fold(run)) is None:
            answers = model.predictor.predict(run.trial.validation.x)
        backtests = self.method.backtests(run) or ([later] if later else [])
        return replace(model, intervals=calibrated_intervals(split, answers, backtests, entity))


def with_class_order(model: TrainedModel, classes: tuple[str, ...]) -> TrainedModel:
    return replace(model, classes=classes, output_of_class=tuple(map(model.classes.index, classes)))


def balanced(labels: IntArray, weights: FloatArray) -> FloatArray:
    """The weights, changed so that every class has the same sum."""
    of_class = np.bincount(labels, weights)[labels]
    return np.asarray(weights / of_class.clip(np.finfo(float).tiny))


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
        by_origin = [errors_of(one.later, one.predicted) for one in backtests]
        errors = np.concatenate(by_origin)
        distances = np.concatenate([times[one.later] - np.nanmax(times[one.earlier]) for one in backtests])
        if len((last := backtests[-1]).out_of_fold):
            errors *= _share_left(errors, errors_of(last.earlier, last.out_of_fold))
        found.append(Extrapolation.fit(column, values, errors, distances, _effective_cases(by_origin)))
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


def _effective_cases(by_origin: Sequence[FloatArray]) -> float:
    """Errors that all lean one way after an origin are as one case. Those that cancel out count singly."""
    squares, shared = np.sum([(np.mean(errors**2), errors.mean() ** 2) for errors in by_origin], axis=0)
    cases = len(by_origin) * squares / shared if shared else np.inf
    return float(np.clip(cases, FEWEST_CASES, sum(map(len, by_origin))))
