"""Methods that are an estimator in scikit-learn's style. They need no holdout, so they learn from all a run's rows."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.errors import RunError
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run, Space
from mlpbench.seeds import Seed
from mlpbench.target_scale import TargetScale

LARGEST_ANSWER = 1e120  # so that squared errors stay finite


class LibraryMethod(Method):
    """A subclass gives the estimator, and imports its library only then."""

    takes_mlps_rate = False
    is_nets = False
    scales_amounts = True  # whether it learns them standardised, so that their size cannot matter
    signature = version("scikit-learn")

    @abstractmethod
    def estimator(self) -> Any:
        """A new one, not yet fitted."""

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        trial, rows = run.trial, run.trial.all_rows()
        scale = trial.scale if rows.amounts is not None and self.scales_amounts else None
        with failures_of_other_code():
            estimator = seeded(self.estimator(), trial.seed.child("estimator"))
            estimator.fit(rows.x.astype(np.float64), scale.standardised(rows.targets) if scale else rows.targets)
        if rows.amounts is not None:
            return FittedApart.of_one(LibraryRegressor(estimator, scale))
        return FittedApart.of_one(LibraryClassifier(estimator, np.unique(rows.labels), trial.classes))

    def fixed_values(self, space: Space) -> dict[str, Any]:
        estimator = self.estimator()
        params = {name: value for name, value in plain_params(estimator).items() if not _is_seed(name)}
        return {"estimator": type(estimator).__name__, **params}


@dataclass(frozen=True, eq=False)
class LibraryClassifier:
    estimator: Any
    seen_classes: IntArray  # a tiny class may be missing from the training rows
    classes: int

    def predict(self, x: FloatArray) -> IntArray:
        with failures_of_other_code():
            answers = np.ravel(self.estimator.predict(x.astype(np.float64)))
        if len(answers) != len(x) or not np.isin(answers, np.arange(self.classes)).all():
            raise RunError("predict must give one of the classes in y for each row")
        return answers.astype(np.int64)

    def probabilities(self, x: FloatArray) -> FloatArray | None:
        if not hasattr(self.estimator, "predict_proba"):
            return None
        with failures_of_other_code():
            given = np.asarray(self.estimator.predict_proba(x.astype(np.float64)), np.float64)
            order = np.asarray(getattr(self.estimator, "classes_", self.seen_classes), np.int64)
        if given.shape != (len(x), len(order)) or not np.allclose(given.clip(0).sum(axis=1), 1, atol=1e-3):
            raise RunError("predict_proba must give a probability for each class, summing to 1 in each row")
        probabilities = np.zeros((len(x), self.classes))
        probabilities[:, order] = given
        return probabilities


@dataclass(frozen=True, eq=False)
class LibraryRegressor:
    estimator: Any
    scale: TargetScale | None

    def predict(self, x: FloatArray) -> FloatArray:
        with failures_of_other_code():
            answers = np.ravel(self.estimator.predict(x.astype(np.float64))).astype(np.float64)
        if len(answers) != len(x) or not (np.abs(answers) < LARGEST_ANSWER).all():
            raise RunError("predict must give one finite number for each row")
        return self.scale.in_units(answers) if self.scale else answers

    def probabilities(self, x: FloatArray) -> None:
        return None


def seeded(estimator: Any, seed: Seed) -> Any:
    """The estimator on one thread, with a seed wherever it or one of its parts has none."""
    changes = {}
    # To scikit-learn no number of jobs means one, but to other libraries it means all.
    is_sklearns = type(estimator).__module__.startswith("sklearn.")
    for name, value in estimator.get_params().items():
        if _is_seed(name) and value is None:
            changes[name] = int(seed.child(name).integers(2**31, 1)[0])
        elif name.rpartition("__")[2] in ("n_jobs", "nthread", "thread_count") and not (value is None and is_sklearns):
            changes[name] = 1
    estimator.set_params(**changes)
    return estimator


def plain_params(estimator: Any) -> dict[str, Any]:
    """Its parameters and those of its parts, as JSON can hold them and the same in every process."""
    return {name: _plain(value) for name, value in estimator.get_params().items()}


@contextmanager
def failures_of_other_code() -> Iterator[None]:
    """Whatever an estimator raises is its failure, to be recorded, and no fault of ours."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise RunError(f"{type(error).__name__}: {' '.join(str(error).split())}"[:500]) from error


def _is_seed(name: str) -> bool:
    return name.rpartition("__")[2] == "random_state"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return getattr(value, "__name__", type(value).__name__)
