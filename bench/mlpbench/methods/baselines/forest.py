"""A random forest, as a yardstick."""

from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.tasks import REGRESSION


class Forest(LibraryMethod):
    name = "forest"
    about = "scikit-learn's random forest, at its defaults."
    weight = 4.0

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier()


class ForestOfNumbers(Forest):
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()


METHODS = (Forest(), ForestOfNumbers())
