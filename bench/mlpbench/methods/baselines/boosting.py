"""Boosted trees, as a yardstick."""

from collections.abc import Sequence
from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.tasks import REGRESSION


class Boosting(LibraryMethod):
    name = "boosting"
    about = "scikit-learn's histogram gradient boosting, at its defaults."

    def estimator(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier()

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial = run.trial
        trees_per_round = 1 if trial.classes <= 2 else trial.classes
        share_of_full_trees = min(1, 0.2 + trial.row_count / 1000)  # a leaf needs 20 rows
        return trees_per_round * share_of_full_trees * (0.11 + trial.inputs * (2.8e-3 + 6e-7 * trial.row_count))


class BoostingOfNumbers(Boosting):
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor

        return HistGradientBoostingRegressor()


METHODS = (Boosting(), BoostingOfNumbers())
