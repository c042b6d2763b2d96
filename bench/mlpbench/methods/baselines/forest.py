"""A random forest, as a yardstick."""

import math
from collections.abc import Sequence
from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.tasks import REGRESSION
from mlpbench.training.trial import Trial


class Forest(LibraryMethod):
    name = "forest"
    about = "scikit-learn's random forest, at its defaults."

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier()

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial = run.trial
        return 0.1 + 1e-6 * trial.row_count * math.log2(trial.row_count) * self._cost_of_a_split(trial)

    def _cost_of_a_split(self, trial: Trial) -> float:
        """It tries a few of the inputs."""
        return math.sqrt(trial.inputs) * (0.6 + 3.1 * trial.many_valued_inputs / trial.inputs)


class ForestOfNumbers(Forest):
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()

    def _cost_of_a_split(self, trial: Trial) -> float:
        """It tries every input."""
        return 0.25 * trial.inputs + 2.5 * trial.many_valued_inputs


METHODS = (Forest(), ForestOfNumbers())
