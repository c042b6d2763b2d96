"""Knowing when an outside estimator or function has changed."""

import hashlib
import inspect
import pickle
import re
import sys
import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import joblib
import numpy as np

from mlpbench.core.fingerprint import installed_libraries
from mlpbench.methods.estimator_fitting import plain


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
