"""One method fitted to one table, as `train` and the strong committee's estimator both do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.benchmark.splits import TrainingSplit
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import rows_fingerprint
from mlpbench.data.columns.schema import Schema
from mlpbench.data.dependence.entities import Entity
from mlpbench.methods.method import Backtest, Method
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import select
from mlpbench.models.calibration import calibrated_intervals
from mlpbench.models.trained_model import TrainedModel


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
