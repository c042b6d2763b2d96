"""Nets that estimate a number. They learn it standardised, through one linear output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale
from mlpbench.nets import backprop
from mlpbench.nets.net import Fit, Net, random_net
from mlpbench.nets.trial import Rows, Trial


@dataclass(frozen=True, eq=False)
class NetAverage:
    nets: Sequence[Net]
    scale: TargetScale

    def predict(self, x: FloatArray) -> FloatArray:
        return self.scale.in_units(np.mean([backprop.outputs(net, x)[:, 0] for net in self.nets], axis=0))

    def probabilities(self, x: FloatArray) -> None:
        return None


def train_regressor(trial: Trial, hidden: int, seed: Seed) -> Fit:
    """The single-net trainer looks a row's target up by its class, so here each row is a class of its own."""
    numbers = np.arange(trial.row_count)
    train, validation = (
        Rows(trial.train.x, numbers[: len(trial.train)]),
        Rows(trial.validation.x, numbers[len(trial.train) :]),
    )
    row_by_row = replace(trial, train=train, validation=validation, classes=trial.row_count)
    start = random_net(trial, hidden, 1, "tanh", "linear", seed)
    return backprop.train(start, row_by_row, trial.scale.standardised(trial.all_targets)[:, None], seed.child("order"))
