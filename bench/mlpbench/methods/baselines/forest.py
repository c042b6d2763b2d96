"""A random forest, as a yardstick."""

from collections.abc import Sequence
from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.tasks import REGRESSION


class Forest(LibraryMethod):
    name = "forest"
    about = "scikit-learn's random forest, at its defaults."

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier()

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        return float(0.06 + 2e-5 * run.trial.row_count * run.trial.inputs**0.5)


class ForestOfNumbers(Forest):
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()


METHODS = (Forest(), ForestOfNumbers())
