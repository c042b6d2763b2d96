"""One method fitted to one table, as `train` and the strong committee's estimator both do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.benchmark.splits import TrainingSplit
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import rows_fingerprint
from mlpbench.data.columns.schema import Schema
from mlpbench.methods.method import Method
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import select
from mlpbench.models.intervals import Intervals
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
            intervals=None if classes else self._intervals(run, winner.predictor),
            fingerprint=rows_fingerprint(split.table.values[split.rows]),
        )

    def _intervals(self, run: Run, predictor: Predictor) -> Intervals:
        y = run.trial.all_targets
        rows, predicted = self.method.held_out_answers(run, predictor)
        return Intervals.fit(y[rows], predicted, y)


def with_class_order(model: TrainedModel, classes: tuple[str, ...]) -> TrainedModel:
    return replace(model, classes=classes, output_of_class=tuple(map(model.classes.index, classes)))


def balanced(labels: IntArray, weights: FloatArray) -> FloatArray:
    """The weights, changed so that every class has the same sum."""
    of_class = np.bincount(labels, weights)[labels]
    return np.asarray(weights / of_class.clip(np.finfo(float).tiny))
