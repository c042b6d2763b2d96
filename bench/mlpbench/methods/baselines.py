"""Yardsticks: the commonest class, the mean, and scikit-learn's models. They learn from all a run's rows."""

from abc import abstractmethod
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.metrics import REGRESSION
from mlpbench.methods.estimator_fitting import TrainingRows, plain
from mlpbench.methods.method import Run, SearchSpace, UntunedMethod
from mlpbench.methods.predictor import Predictor
from mlpbench.nets.net import Trial


class LibraryMethod(UntunedMethod):
    """A subclass gives the estimator, and imports its library only then."""

    takes_mlps_rate = False
    is_nets = False
    signature = "/".join(map(version, ("scikit-learn", "numpy", "scipy")))

    @abstractmethod
    def estimator(self) -> Any:
        """A new one, not yet fitted."""

    def train(self, run: Run) -> Predictor:
        scale = run.trial.scale if run.trial.task == REGRESSION else None  # so that the target's size cannot matter
        return training_rows(run.trial).fit(self.estimator(), scale)

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        return recorded_params(self.estimator())


def training_rows(trial: Trial) -> TrainingRows:
    rows, classes = trial.all_rows(), None if trial.task == REGRESSION else trial.classes
    return TrainingRows(rows.x, rows.targets, classes, trial.groups, trial.seed.child("estimator"))


def is_seed(parameter: str) -> bool:
    return parameter.split("__")[-1] == "random_state"


def recorded_params(estimator: Any) -> dict[str, Any]:
    """Its parameters and those of its parts, without the seeds."""
    params = {name: value for name, value in estimator.get_params().items() if not is_seed(name)}
    return {"estimator": type(estimator).__name__, **plain(params)}


@dataclass(frozen=True, eq=False)
class ClassShares:
    shares: FloatArray

    def predict(self, x: FloatArray) -> IntArray:
        return np.full(len(x), self.shares.argmax())

    def probabilities(self, x: FloatArray) -> FloatArray:
        return np.tile(self.shares, (len(x), 1))


class Majority(UntunedMethod):
    name = "majority"
    about = "Always answers the largest training class."
    weight = 0.01
    takes_mlps_rate = False
    is_nets = False

    def train(self, run: Run) -> Predictor:
        labels = run.trial.all_rows().labels
        return ClassShares(np.bincount(labels, minlength=run.trial.classes) / len(labels))


@dataclass(frozen=True)
class Constant:
    value: float

    def predict(self, x: FloatArray) -> FloatArray:
        return np.full(len(x), self.value)

    def probabilities(self, x: FloatArray) -> None:
        return None


class Mean(UntunedMethod):
    name = "mean"
    about = "Always answers the training rows' mean."
    weight = 0.01
    tasks = (REGRESSION,)
    takes_mlps_rate = False
    is_nets = False

    def train(self, run: Run) -> Predictor:
        return Constant(run.trial.scale.mean)


class Logistic(LibraryMethod):
    name = "logistic"
    about = "scikit-learn's logistic regression."
    weight = 0.4

    def estimator(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        # A tight tolerance, so that the answers do not hang on where the solver happened to stop.
        return LogisticRegression(max_iter=10_000, tol=1e-8)


class Linear(LibraryMethod):
    name = "linear"
    about = "Least squares, by scikit-learn's ridge regression with next to no penalty."
    weight = 0.05
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.linear_model import Ridge

        # A column's flags add up to one, so with no penalty at all, rounding would decide their weights.
        return Ridge(alpha=1e-3)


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


METHODS = (Majority(), Mean(), Logistic(), Linear(), Forest(), ForestOfNumbers(), Boosting(), BoostingOfNumbers())
