"""The work that every trainer is timed on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.codes import standard_code
from mlpbench.records.record import Params
from mlpbench.seeds import Seed
from mlpbench.training.net import Unit
from mlpbench.training.trial import Rows, Schedule, Trial


class Work(NamedTuple):
    train: int
    validation: int
    inputs: int
    hidden: int = 10
    classes: int = 2
    unit: Unit = "tanh"
    rate: float = 1e-3

    @property
    def outputs(self) -> int:
        return standard_code(self.classes).bits

    @property
    def multiply_adds(self) -> int:
        """What an epoch needs by the textbook; nothing is counted for tanh or for our block corrections."""
        weights = self.hidden * (self.inputs + 1) + self.outputs * (self.hidden + 1)
        return (2 * self.train + self.validation) * weights + self.train * self.hidden * self.outputs

    def trial(self, epochs: int) -> Trial:
        x = Seed(0).uniform(-1, 1, self.train + self.validation, self.inputs)
        labels = x[:, : self.classes].argmax(axis=1)
        train, validation = (
            Rows(x[: self.train], labels[: self.train]),
            Rows(x[self.train :], labels[self.train :]),
        )
        return Trial(train, validation, self.classes, Schedule(self.rate, epochs), Seed(0))

    def arrays(self) -> tuple[FloatArray, FloatArray]:
        """All rows with a bias input of 1, training rows first, and their targets."""
        trial = self.trial(1)
        x = np.concatenate([trial.train.x, trial.validation.x])
        signs = standard_code(self.classes).words[np.concatenate([trial.train.labels, trial.validation.labels])]
        targets = (signs + 1) / 2 if self.unit == "logistic" else signs
        return np.column_stack([x, np.ones(len(x))]).astype(np.float32), targets.astype(np.float32)

    def orders(self, epochs: int) -> IntArray:
        return np.array([Seed(epoch).permutation(self.train) for epoch in range(epochs)], np.int32)

    def weights(self, *shape: int) -> FloatArray:
        return Seed(1).uniform(-0.1, 0.1, *shape).astype(np.float32)


@dataclass(frozen=True)
class Contender:
    run: Callable[[], object]
    net_epochs: int  # how many one call trains
    params: Params = field(default_factory=dict)
