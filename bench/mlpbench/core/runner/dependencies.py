"""What a user's code could have read. A finished fit is reused only while all of it is unchanged."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from mlpbench.core.runner.checkpoints import CHECKPOINTS

# The state of each, by "KIND:NAME". None is the state of one that is not there, for it may appear.
Dependencies: TypeAlias = dict[str, str | None]

UNKNOWN = "unknown"  # the kind that has no state; its name says what the code did
ONE_THREAD = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
SET_FOR_WORKERS = dict.fromkeys(ONE_THREAD, "1") | {"PYTHONIOENCODING": "utf-8"}  # by us, so they are no dependencies
MOST_FILES = 5_000  # in a folder that is watched whole


def state_of(dependency: str) -> str | None:
    kind, _, name = dependency.partition(":")
    try:
        return None if kind == UNKNOWN else _STATES[kind](name)
    except (OSError, KeyError):
        return None


def why_stale(dependencies: Mapping[str, str | None], states: Dependencies) -> str | None:
    """Words that follow the estimator's name. `states` keeps today's, so that each is found once."""
    for dependency, state in dependencies.items():
        kind, _, name = dependency.partition(":")
        if kind == UNKNOWN:
            return f"{name}, so what it read cannot be known"
        if dependency not in states:
            states[dependency] = state_of(dependency)
        if states[dependency] != state:
            return f"depends on the {kind} {name}, which has changed"
    return None


def digest(text: str) -> str:
    """A variable may hold a secret, which must not lie in a result's folder."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def names_digest(environment: Mapping[str, str]) -> str:
    return digest(repr(sorted(environment.keys() - SET_FOR_WORKERS.keys())))


def _content(path: str) -> str | None:
    if not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _size_and_time(path: str | Path) -> str:
    status = Path(path).stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _whole_folder(folder: str) -> str:
    stamps = []
    for path in _files_under(folder):
        stamps.append(f"{path} {_size_and_time(path)}")
        if len(stamps) > MOST_FILES:
            return os.urandom(16).hex()  # too many to watch, so it never counts as unchanged
    return digest(repr(sorted(stamps)))


def _files_under(top: str) -> Iterator[Path]:
    """Without hidden folders, Python's own, and our results."""
    for folder, inner, files in os.walk(top):
        if folder != top and (CHECKPOINTS in inner or "pyvenv.cfg" in files):
            inner.clear()
            continue
        inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
        yield from filter(Path.is_file, (Path(folder, name) for name in files))


_STATES: dict[str, Callable[[str], str | None]] = {
    "file": _content,
    "library": _size_and_time,
    "listing": lambda folder: digest(repr(sorted(path.name for path in Path(folder).iterdir()))),
    "path": lambda path: "folder" if Path(path).is_dir() else _size_and_time(path),
    "folder": _whole_folder,
    "list of": lambda _: names_digest(os.environ),
    "variable": lambda name: digest(os.environ[name]),
}
