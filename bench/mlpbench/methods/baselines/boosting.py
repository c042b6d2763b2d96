"""Boosted trees, as a yardstick."""

from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.tasks import REGRESSION


class Boosting(LibraryMethod):
    name = "boosting"
    about = "scikit-learn's histogram gradient boosting, at its defaults."
    weight = 4.0

    def estimator(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier()


class BoostingOfNumbers(Boosting):
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor

        return HistGradientBoostingRegressor()


METHODS = (Boosting(), BoostingOfNumbers())
