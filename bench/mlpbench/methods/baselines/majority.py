"""The score to beat without looking at the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run


@dataclass(frozen=True, eq=False)
class ClassShares:
    shares: FloatArray

    def predict(self, x: FloatArray) -> IntArray:
        return np.full(len(x), self.shares.argmax())

    def probabilities(self, x: FloatArray) -> FloatArray:
        return np.tile(self.shares, (len(x), 1))


class Majority(Method):
    name = "majority"
    about = "Always answers the largest training class."
    weight = 0.01
    takes_mlps_rate = False
    is_nets = False

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        labels = run.trial.all_rows().labels
        return FittedApart.of_one(ClassShares(np.bincount(labels, minlength=run.trial.classes) / len(labels)))


METHODS = (Majority(),)
