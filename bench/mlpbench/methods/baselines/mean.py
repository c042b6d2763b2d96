"""The error to beat without looking at the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.tasks import REGRESSION


@dataclass(frozen=True)
class Constant:
    amount: float

    def predict(self, x: FloatArray) -> FloatArray:
        return np.full(len(x), self.amount)

    def probabilities(self, x: FloatArray) -> None:
        return None


class Mean(Method):
    name = "mean"
    about = "Always answers the training rows' mean."
    weight = 0.01
    tasks = (REGRESSION,)
    takes_mlps_rate = False
    is_nets = False

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        return FittedApart.of_one(Constant(run.trial.scale.mean))


METHODS = (Mean(),)
