"""A user's own estimator, or one from any library: importing it, checking it, and knowing when it has changed."""

import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.core.errors import InputError, RunError, failures_of_other_code
from mlpbench.core.runner.worker import kept_in_bounds
from mlpbench.core.task_types import TASKS, TaskType
from mlpbench.methods.baselines import recorded_params
from mlpbench.methods.estimator_fitting import configured_clone, plain


def outside_method(
    label: str, given: Any, local_modules: Sequence[ModuleType] = (), importer: Callable[[], Any] | None = None
) -> OutsideMethod:
    """It is checked here, so that a mistake shows before any training."""
    if not label.strip() or "/" in label:
        raise InputError(f"{label!r} cannot label an estimator; use a name without a slash")
    with kept_in_bounds():
        estimator, tasks = _as_estimator(label, given)
        kind, source_hash = type(estimator), _signature(estimator, local_modules)
        package = sys.modules.get(kind.__module__.partition(".")[0])
        return OutsideMethod(
            name=label,
            about=f"An outside estimator: {kind.__name__}.",
            tasks=tasks,
            pickled_maker=_pickled_maker(label, estimator, importer),
            params=recorded_params(estimator),
            version=str(getattr(package, "__version__", None) or f"source {source_hash[:12]}"),
            source_hash=source_hash,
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
    return outside_method(label, given, local_modules, partial(_import_estimator, where, folder, name))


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


def _signature(estimator: Any, local_modules: Sequence[ModuleType]) -> str:
    """It changes with the estimator's parameters, its source and its libraries' versions."""
    parts = list(_parts(estimator))
    # An address differs in every process. What it hides is left to the fit that is made again before any reuse.
    shown = [getattr(part, "__qualname__", None) or re.sub(r"(?i) at 0x[\da-f]+", "", repr(part)) for part in parts]
    digest = hashlib.sha256(repr((plain(estimator.get_params()), shown)).encode())
    makers = [one if inspect.isroutine(one) or inspect.isclass(one) else type(one) for one in parts]
    names = {str(maker.__module__) for maker in makers} - {"builtins"}
    for part in (*_sources(local_modules), *_sources([sys.modules.get(name) for name in sorted(names)])):
        digest.update(part)
    return digest.hexdigest()


def _parts(value: Any) -> Iterator[Any]:
    """All that it is made of, through lists, dictionaries, inner estimators and partial functions."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.items())
    if hasattr(value, "rvs") and hasattr(value, "dist"):  # a distribution of SciPy's
        value = [type(value.dist), value.args, value.kwds]
    if isinstance(value, partial):
        value = [value.func, value.args, value.keywords]
    if hasattr(value, "get_params") and not inspect.isclass(value):
        value = [type(value), value.get_params(deep=False)]
    if isinstance(value, list | tuple):
        yield from (part for item in value for part in _parts(item))
    else:
        yield value


def _sources(modules: Sequence[ModuleType | None]) -> Iterator[bytes]:
    for module in modules:
        file = getattr(module, "__file__", None)
        # Code that was typed into a notebook has no file to show that it is unchanged.
        yield Path(file).read_bytes() if file and Path(file).is_file() else uuid.uuid4().bytes
        package = sys.modules.get(getattr(module, "__name__", "").partition(".")[0])
        yield str(getattr(package, "__version__", "")).encode()
