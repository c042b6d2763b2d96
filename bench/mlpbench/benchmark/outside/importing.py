"""The one loader of a user's code, for --estimator, --rule and --combine."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from mlpbench.core.errors import InputError, RunError, failures_of_other_code
from mlpbench.core.runner.worker import kept_in_bounds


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
