"""A user's own estimator, or one from any library: importing it and checking it."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from mlpbench.benchmark.outside.fitting import configured_clone
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.outside.signature import source_hash, state_hash
from mlpbench.core.errors import InputError, RunError, failures_of_other_code
from mlpbench.core.runner.worker import kept_in_bounds
from mlpbench.core.task_types import TASKS, TaskType
from mlpbench.methods.baselines import recorded_params


class Imported(NamedTuple):
    local_modules: Sequence[ModuleType]
    again: Callable[[], Any]


def outside_method(label: str, given: Any, imported: Imported | None = None) -> OutsideMethod:
    """It is checked here, so that a mistake shows before any training."""
    if not label.strip() or "/" in label:
        raise InputError(f"{label!r} cannot label an estimator; use a name without a slash")
    with kept_in_bounds():
        estimator, tasks = _as_estimator(label, given)
        kind, source = type(estimator), source_hash(estimator, imported.local_modules if imported else ())
        package = sys.modules.get(kind.__module__.partition(".")[0])
        return OutsideMethod(
            name=label,
            about=f"An outside estimator: {kind.__name__}.",
            tasks=tasks,
            pickled_maker=_pickled_maker(label, estimator, imported.again if imported else None),
            params=recorded_params(estimator),
            version=str(getattr(package, "__version__", None) or f"source {source[:12]}"),
            source_hash=source,
            state_hash=state_hash(estimator),
            files=[Path(str(module.__file__)) for module in (imported.local_modules if imported else ())],
            has_probabilities=hasattr(estimator, "predict_proba"),
        )


def load_outside_method(specification: str) -> OutsideMethod:
    """From LABEL=MODULE:NAME, where MODULE may be the path of a Python file."""
    label, _, place = specification.partition("=")
    where, _, name = place.rpartition(":")
    if not (label and where and name):
        raise InputError(f"--estimator {specification}: write LABEL=MODULE:NAME, such as mine=mine.py:Mine")
    folder = Path(where).resolve().parent if where.endswith(".py") else Path.cwd()
    try:
        with kept_in_bounds(), failures_of_other_code():
            given = getattr(_import(where, folder), name)
    except RunError as error:
        raise InputError(f"--estimator {specification} cannot be imported: {error}") from error
    local_modules = _modules_in(folder)
    for module in local_modules:
        cloudpickle.register_pickle_by_value(module)  # so that a Dask worker needs no copy of the file
    again = partial(_import_estimator, where, folder, name)
    return outside_method(label, given, Imported(local_modules, again))


def _import_estimator(where: str, folder: Path, name: str) -> Any:
    return _as_estimator(name, getattr(_import(where, folder), name))[0]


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


def _import(where: str, folder: Path) -> ModuleType:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # for the modules that lie beside it
    if not where.endswith(".py"):
        return importlib.import_module(where)
    # Compiled from its source, for Python's own cache misses an edit that keeps the size within the same second.
    path = Path(where).resolve()
    module = ModuleType(f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _modules_in(folder: Path) -> list[ModuleType]:
    """The imported modules and packages that lie directly in the folder."""

    def lies_there(name: str, module: ModuleType) -> bool:
        file, package = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        if not file or package in ("mlpbench", "__main__", "__mp_main__"):
            return False
        return Path(file).parent == folder or Path(file).is_relative_to(folder / package)

    return [module for name, module in sorted(sys.modules.items()) if lies_there(name, module)]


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
