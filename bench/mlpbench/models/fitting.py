"""One method fitted to one table, as `train` and the strong committee's estimator both do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.benchmark.splits import TrainingSplit
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.data.columns.schema import Schema
from mlpbench.methods.method import Method
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import select
from mlpbench.models.trained_model import TrainedModel


@dataclass(frozen=True)
class Fitting:
    method: Method
    schema: Schema
    classes: tuple[str, ...]  # as the table numbers them
    space: SearchSpace
    threads: int

    def run_of(self, split: TrainingSplit, advance: Callable[[float], object] | None = None) -> Run:
        run = Run(split.trial, self.space, threads=self.threads, advance=advance)
        if why := self.method.why_unsuited(run):
            raise InputError(f"{self.method.name} does not suit this table: {why}")
        return run

    def model(self, split: TrainingSplit, run: Run) -> TrainedModel:
        winner = select(self.method, at_selected_rate(run) if self.method.takes_mlps_rate else run)
        trial = split.trial
        trivial = self.classes[np.bincount(trial.all_targets).argmax()] if self.classes else trial.scale.mean
        parts = (self.classes, self.schema, split.encode, winner.predictor)
        return TrainedModel(self.method.name, *parts, trivial_answer=trivial)


def with_class_order(model: TrainedModel, classes: tuple[str, ...]) -> TrainedModel:
    return replace(model, classes=classes, output_of_class=tuple(map(model.classes.index, classes)))


def balanced(labels: IntArray, weights: FloatArray) -> FloatArray:
    """The weights, changed so that every class has the same sum."""
    of_class = np.bincount(labels, weights)[labels]
    return np.asarray(weights / of_class.clip(np.finfo(float).tiny))
