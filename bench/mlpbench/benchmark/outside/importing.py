"""The one loader of a user's code, for --estimator, --rule and --combine; and how to know when it has changed."""

import hashlib
import importlib
import inspect
import pickle
import re
import sys
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import joblib
import numpy as np

from mlpbench.core.errors import InputError, RunError, failures_of_other_code
from mlpbench.core.fingerprint import installed_libraries
from mlpbench.core.runner.worker import kept_in_bounds
from mlpbench.methods.estimator_fitting import plain


class Given(NamedTuple):
    """An estimator or a function of a user's, and where it came from if we imported it."""

    label: str
    value: Any
    local_modules: Sequence[ModuleType] = ()
    import_again: Callable[[], Any] | None = None


def imported(option: str, specification: str) -> Given:
    """From LABEL=MODULE:NAME, where MODULE may be the path of a Python file."""
    label, _, place = specification.partition("=")
    where, _, name = place.rpartition(":")
    if not (label and where and name):
        raise InputError(f"{option} {specification}: write LABEL=MODULE:NAME, such as mine=mine.py:mine")
    folder = Path(where).resolve().parent if where.endswith(".py") else Path.cwd()
    load = partial(_load, where, folder, name)
    try:
        with kept_in_bounds(), failures_of_other_code():
            value = load()
    except RunError as error:
        frames = traceback.extract_tb(error.__cause__.__traceback__ if error.__cause__ else None)
        lines = [
            f" ({Path(one.filename).name}, line {one.lineno})" for one in frames if Path(one.filename).parent == folder
        ]
        raise InputError(f"{option} {specification} cannot be imported: {error}{''.join(lines[-1:])}") from error
    local_modules = _modules_in(folder)
    for module in local_modules:
        cloudpickle.register_pickle_by_value(module)  # so that a Dask worker needs no copy of the file
    return Given(label, value, local_modules, load)


def _load(where: str, folder: Path, name: str) -> Any:
    return getattr(_import(where, folder), name)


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


def source_hash(estimator: Any, local_modules: Sequence[ModuleType]) -> str:
    """It changes with the estimator's parameters, its source and its libraries' versions."""
    parts = list(_parts(estimator))
    # An address differs in every process.
    shown = [getattr(part, "__qualname__", None) or re.sub(r"(?i) at 0x[\da-f]+", "", repr(part)) for part in parts]
    digest = hashlib.sha256(
        repr((plain(estimator.get_params()) if hasattr(estimator, "get_params") else None, shown)).encode()
    )
    makers = [one if inspect.isroutine(one) or inspect.isclass(one) else type(one) for one in parts]
    names = {str(maker.__module__) for maker in makers} - {"builtins"}
    for part in (*_sources(local_modules), *_sources([sys.modules.get(name) for name in sorted(names)])):
        digest.update(part)
    return digest.hexdigest()


def state_hash(estimator: Any, *more: object) -> str:
    """What its parameters hold beyond what they print, and the libraries."""
    return str(joblib.hash([installed_libraries(), *more, *map(_pickled_hash, _parts(estimator))]))


def _pickled_hash(part: Any) -> str | None:
    """A part that pickle cannot name adds nothing."""
    try:
        return str(joblib.hash(part))
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def _parts(value: Any) -> Iterator[Any]:
    """All that it is made of, through lists, dictionaries, inner estimators and partial functions."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.items())
    if hasattr(value, "rvs") and hasattr(value, "dist"):  # a distribution of SciPy's
        value = [type(value.dist), value.args, value.kwds]
    if inspect.isfunction(value) and value.__closure__:
        yield from (one for cell in value.__closure__ if not callable(one := cell.cell_contents))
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
