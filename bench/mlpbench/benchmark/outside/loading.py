"""A user's own estimator, or one from any library: checking it, and packing it for a worker."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from mlpbench.benchmark.outside.fitting import configured_clone
from mlpbench.benchmark.outside.importing import Given, source_hash, state_hash
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.core.errors import InputError, RunError, failures_of_other_code
from mlpbench.core.metrics import TASKS, TaskType
from mlpbench.core.runner.worker import kept_in_bounds
from mlpbench.methods.baselines import is_seed, recorded_params
from mlpbench.methods.estimator_fitting import plain


def outside_method(given: Given) -> OutsideMethod:
    """It is checked here, so that a mistake shows before any training."""
    with kept_in_bounds():
        estimator, tasks = _as_estimator(given.label, given.value)
        kind, source = type(estimator), source_hash(estimator, given.local_modules)
        package = sys.modules.get(kind.__module__.partition(".")[0])
        importer = given.import_again and partial(_import_estimator, given.label, given.import_again)
        return OutsideMethod(
            name=given.label,
            about=f"An outside estimator: {kind.__name__}.",
            tasks=tasks,
            pickled_maker=_pickled_maker(given.label, estimator, importer),
            params=recorded_params(estimator),
            fixed_seeds=plain(
                {name: seed for name, seed in estimator.get_params().items() if is_seed(name) and seed is not None}
            ),
            version=str(getattr(package, "__version__", None) or f"source {source[:12]}"),
            source_hash=source,
            state_hash=state_hash(estimator, get_config()),
            has_probabilities=hasattr(estimator, "predict_proba"),
        )


def _import_estimator(label: str, load: Callable[[], Any]) -> Any:
    return _as_estimator(label, load())[0]


def _pickled_maker(label: str, estimator: Any, importer: Callable[[], Any] | None) -> bytes:
    """Code that uses a lock or an open file cannot travel, but a worker on this machine can import it."""
    try:
        with failures_of_other_code():
            return bytes(cloudpickle.dumps(partial(configured_clone, estimator, get_config())))
    except RunError as error:
        if importer is None:
            raise InputError(
                f"the estimator {label!r} cannot be sent to a worker process ({error}); define it in a module"
            ) from error
        return bytes(cloudpickle.dumps(importer))


def _as_estimator(label: str, given: Any) -> tuple[Any, tuple[TaskType, ...]]:
    """With the tasks that it takes. One that does not say may try either."""
    name = getattr(given, "__name__", type(given).__name__)
    problem = f"the estimator {label!r} is no scikit-learn classifier or regressor"
    for needed in ("fit", "get_params", "set_params"):
        if not hasattr(given, needed):
            raise InputError(f"{problem}: {name} has no {needed}; derive it from BaseEstimator and a mixin")
    try:
        with failures_of_other_code():
            estimator = clone(given() if inspect.isclass(given) else given)
            kind = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
    except RunError as error:
        raise InputError(f"the estimator {label!r} cannot be made or copied: {error}") from error
    tasks = tuple(task for task in TASKS.values() if kind in (None, task.estimator_type))
    if not tasks or not hasattr(estimator, "predict"):
        raise InputError(f"{problem}: {name} {f'is a {kind}' if kind else 'has no predict'}")
    return estimator, tasks
