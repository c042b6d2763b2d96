"""One fit of an estimator in scikit-learn's style, and the checks of its answers."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import RunError, failures_of_other_code
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale

LARGEST_ANSWER = 1e120  # so that squared errors stay finite
THREAD_COUNTS = ("n_jobs", "nthread", "thread_count", "num_threads")


@dataclass(frozen=True, eq=False)
class LibraryClassifier:
    estimator: Any
    seen_classes: IntArray  # a tiny class may be missing from the training rows; the estimator numbers the others
    classes: int

    def predict(self, x: Any) -> IntArray:
        with failures_of_other_code():
            answers = np.ravel(self.estimator.predict(_as_given(x)))
        if len(answers) != len(x) or not np.isin(answers, np.arange(len(self.seen_classes))).all():
            raise RunError("predict must give one of the classes in y for each row")
        return self.seen_classes[answers.astype(np.int64)]

    def probabilities(self, x: Any) -> FloatArray | None:
        if not hasattr(self.estimator, "predict_proba"):
            return None
        numbers = np.arange(len(self.seen_classes))
        with failures_of_other_code():
            given = np.asarray(self.estimator.predict_proba(_as_given(x)), np.float64)
            order = np.ravel(np.asarray(getattr(self.estimator, "classes_", numbers), np.float64))
        if not np.isin(order, numbers).all() or len(np.unique(order)) < len(order):
            raise RunError(
                f"classes_ must hold the classes in y, 0 to {numbers[-1]}, each once; not {order[:6].tolist()}"
            )
        is_whole = given.shape == (len(x), len(order)) and np.allclose(given.sum(axis=1), 1, atol=1e-3)
        if not is_whole or (given < -1e-6).any():
            raise RunError("predict_proba must give a probability for each class: none below 0, and summing to 1")
        probabilities = np.zeros((len(x), self.classes))
        probabilities[:, self.seen_classes[order.astype(np.int64)]] = given
        return probabilities


@dataclass(frozen=True, eq=False)
class LibraryRegressor:
    estimator: Any
    scale: TargetScale | None

    def predict(self, x: Any) -> FloatArray:
        with failures_of_other_code():
            answers = np.ravel(self.estimator.predict(_as_given(x))).astype(np.float64)
        if len(answers) != len(x) or not (np.abs(answers) < LARGEST_ANSWER).all():
            raise RunError("predict must give one finite number for each row")
        return self.scale.in_units(answers) if self.scale else answers

    def probabilities(self, x: Any) -> None:
        return None


@dataclass(frozen=True, eq=False)
class TrainingRows:
    x: Any  # encoded, or a DataFrame
    targets: Array
    classes: int | None  # None in regression
    groups: IntArray | None
    seed: Seed

    def fit(self, estimator: Any, scale: TargetScale | None = None) -> LibraryClassifier | LibraryRegressor:
        """With a `scale`, it learns the target standardised."""
        y: Array
        if self.classes:
            seen_classes, y = np.unique(self.targets, return_inverse=True)
        else:
            y = scale.standardised(self.targets) if scale else self.targets.copy()
        with failures_of_other_code():
            _fit_with_groups(seeded(estimator, self.seed), _as_given(self.x), y, self.groups)
        return (
            LibraryClassifier(estimator, seen_classes, self.classes)
            if self.classes
            else LibraryRegressor(estimator, scale)
        )


def seeded(estimator: Any, seed: Seed) -> Any:
    """The estimator on one thread, with a seed wherever it or one of its parts has none."""
    params, changes = estimator.get_params(), {}
    parts = {
        f"{name}__": part for name, part in params.items() if hasattr(part, "get_params") and not inspect.isclass(part)
    }
    for prefix, part in {"": estimator, **parts}.items():
        params = _unlisted_defaults(part, prefix, params) | params
    for name, value in params.items():
        prefix, _, own_name = name.rpartition("__")
        # To scikit-learn no number of jobs means one, but to other libraries it means all.
        is_sklearns = type(parts.get(f"{prefix}__", estimator)).__module__.startswith("sklearn.")
        if own_name == "random_state" and value is None:
            changes[name] = int(seed.child(name).integers(2**31, 1)[0])
        elif own_name in THREAD_COUNTS and not (value is None and is_sklearns):
            changes[name] = 1
    estimator.set_params(**changes)
    return estimator


def plain(value: Any) -> Any:
    """As JSON can hold it, and the same in every process."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, float):
        return float(value) if np.isfinite(value) else str(value)
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, str | int):  # a subclass, which another process might not find
        return str(value) if isinstance(value, str) else int(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return getattr(value, "__name__", type(value).__name__)


def _unlisted_defaults(part: Any, prefix: str, params: dict[str, Any]) -> dict[str, None]:
    """CatBoost lists only the parameters that were set, and has two names for its seed."""
    taken = inspect.signature(type(part).__init__).parameters
    if "thread_count" not in taken or "random_seed" not in taken:
        return {}
    return dict.fromkeys(
        [f"{prefix}thread_count", *([] if f"{prefix}random_seed" in params else [f"{prefix}random_state"])]
    )


def pipeline_steps(estimator: Any) -> list[tuple[str, Any]]:
    """By its class, for another estimator may well have a parameter called `steps`."""
    is_pipeline = any(base.__name__ == "Pipeline" for base in type(estimator).__mro__)
    return list(estimator.steps) if is_pipeline else []


def _fit_with_groups(estimator: Any, x: Any, y: Array, groups: IntArray | None) -> None:
    """scikit-learn's routing takes them to a splitter at any depth. A `fit` that has not asked needs it off."""
    from sklearn import config_context
    from sklearn.utils.metadata_routing import get_routing_for_object

    if groups is not None:
        with config_context(enable_metadata_routing=True):
            if get_routing_for_object(estimator).consumes("fit", ["groups"]):
                estimator.fit(x, y, groups=groups)
                return
        if name := _name_for_groups(estimator):
            with config_context(enable_metadata_routing=False):
                estimator.fit(x, y, **{name: groups})
            return
    estimator.fit(x, y)


def _name_for_groups(estimator: Any) -> str | None:
    """The keyword by which `fit` takes groups, if it does."""
    if steps := pipeline_steps(estimator):
        inner = _name_for_groups(steps[-1][1])
        return inner and f"{steps[-1][0]}__{inner}"
    is_search = any(base.__name__ == "BaseSearchCV" for base in type(estimator).__mro__)  # its splitter may be any
    return "groups" if is_search or "groups" in inspect.signature(estimator.fit).parameters else None


def _as_given(x: Any) -> Any:
    """A copy, which the estimator may change."""
    return x.astype(np.float64) if isinstance(x, np.ndarray) else x.copy()
