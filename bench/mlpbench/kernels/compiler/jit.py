"""How kernels are compiled and cached. Numba does not check its files, and a torn one would crash every later run."""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from mlpbench.core.errors import CannotWriteError, InputError
from mlpbench.core.fingerprint import code_fingerprint
from mlpbench.core.writing import replacing

try:
    from mlpbench.kernels.compiler.inlining import Part
except (ImportError, AttributeError, TypeError):  # it rests on Numba's private classes; without it, compiling is slower
    Part = None  # type: ignore[assignment, misc]

Function = TypeVar("Function", bound=Callable[..., Any])

NEWEST_TESTED_NUMBA = "0.68"

# No fastmath, so the bits are the same on every CPU. No runtime (_nrt), so passing an array costs no
# reference count; the price is that callers allocate.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

_SEAL_BYTES = 32


@cache
def cache_folder() -> Path | None:
    """A writable folder named after all kernel source, or None.

    Numba alone would miss a change to a callee in another file, and raise where nothing is writable.
    """
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mlpbench") / "kernels"
    folder = Path(base) / f"{code_fingerprint('kernels')}-{numba.__version__}-{sys.implementation.cache_tag}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_without_compiler)
    folder = cache_folder()
    others_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        compiled = numba.njit(cache=folder is not None, no_cfunc_wrapper=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = others_folder
    if folder and hasattr(getattr(compiled, "_cache", None), "_cache_file"):
        compiled._cache._cache_file = SealedFiles(folder, _name_in_cache(function))
        if numba.__version__.startswith(f"{NEWEST_TESTED_NUMBA}."):
            # Numba would first load its whole library, for a third of a second. Compiled kernels call none of it.
            compiled._cache.load_overload = compiled._cache._load_overload
    return cast(Function, compiled)


def is_compiled(compiled: Callable[..., Any]) -> bool:
    """Whether that kernel is in this process or in the cache. A file for another CPU counts too."""
    if getattr(compiled, "signatures", ()):
        return True
    folder = cache_folder()
    return folder is not None and any(folder.glob(f"{_name_in_cache(compiled)}-*"))


def _name_in_cache(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    if Part is None or numba.config.DISABLE_JIT:
        return cast(Function, numba.njit(forceinline=True, **OPTIONS)(function))
    return cast(Function, Part(function, OPTIONS))


def _refuse_without_compiler(*_: object) -> NoReturn:
    raise InputError("NUMBA_DISABLE_JIT is set, but the trainers' vector instructions cannot run as Python; unset it")


@dataclass(frozen=True)
class SealedFiles:
    """Stands in for Numba's index and data files. Each file holds one compilation behind its hash."""

    folder: Path
    kernel: str

    def load(self, key: object) -> Any:
        """None where the file is missing or torn, and Numba then compiles."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return pickle.loads(payload) if seal == hashlib.sha256(payload).digest() else None

    def save(self, key: object, data: object) -> None:
        payload = dumps(data)
        with suppress(CannotWriteError), replacing(self._path(key)) as file:  # the next run compiles again
            file.write(hashlib.sha256(payload).digest() + payload)

    def _path(self, key: object) -> Path:
        """The key holds the argument types and the CPU's features."""
        return self.folder / f"{self.kernel}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.kernel"
