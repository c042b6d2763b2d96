"""Find the dependencies of a user's code while it runs, through Python's audit events and its source."""

import ast
import inspect
import os
import site
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.runner.dependencies import SET_FOR_WORKERS, UNKNOWN, Dependencies, digest, names_digest, state_of

LIBRARY_FOLDERS = tuple(f"{Path(one)}{os.sep}" for one in (*site.getsitepackages(), site.getusersitepackages()))
# The system's own files change by the moment.
NOT_THE_USERS = (
    *LIBRARY_FOLDERS,
    *(f"{Path(one)}{os.sep}" for one in (sysconfig.get_path("stdlib"), PACKAGE, "/proc", "/sys", "/dev")),
)

# These open files through Python, where we see it. The compiled code of any other library may not.
OPEN_THROUGH_PYTHON = {"joblib", "mlpbench", "numba", "numpy", "pandas", "scipy", "sklearn", "threadpoolctl"}
OPEN_THROUGH_PYTHON |= sys.stdlib_module_names - {"ctypes", "dbm", "shelve", "sqlite3"}

STARTS_A_PROCESS = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn", "_winapi.CreateProcess")
ASK_ABOUT_THE_MACHINE = {
    "platform",
    "ctypes.util",
    "joblib.externals.loky.backend.context",
    "numpy.testing._private.utils",
}

ASK_AFTER_A_FILE = ((os, "stat"), (os, "access"), (os.path, "exists"), (os.path, "isfile"), (os.path, "isdir"))

_trackers: list["Tracker"] = []


class Tracker:
    def __init__(self) -> None:
        self._modules, self._environment = set(sys.modules), dict(os.environ)
        self._started = time.time()
        self._new: set[str] = set()
        self._found: Dependencies = {}

    def note(self, kind: str, name: str) -> None:
        if not (kind == "variable" and name in SET_FOR_WORKERS):
            self._new.add(f"{kind}:{name}")

    def note_path(self, kind: str, path: str | Path) -> None:
        whole = f"{Path(path).absolute()}"
        if not f"{whole}{os.sep}".startswith(NOT_THE_USERS) and "__pycache__" not in whole:
            self.note(kind, whole)

    def note_named_files(self, texts: Iterable[str], folder: Path) -> None:
        """Whoever opens them. A name that is no file today counts if it could be one."""
        for text in {text for text in texts if 0 < len(text) < 200 and text.isprintable()}:
            for path in {Path.cwd() / text, folder / text}:
                is_there = any(map(str.isalnum, text)) and os.access(path, os.R_OK)
                if is_there or path.suffix[1:].isalnum():
                    self.note_path("folder" if is_there and path.is_dir() else "file", path)

    def dependencies(self) -> Dependencies:
        """All so far, each in the state in which it was first seen. What one fit reads may stay for the next."""
        with self._paused():
            for name in sys.modules.keys() - self._modules:
                self._modules.add(name)
                self.note_module(name)
            for dependency in sorted(self._new - self._found.keys()):
                self._found[dependency] = self._state(dependency)
        return dict(self._found)

    def note_module(self, name: str) -> None:
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        if not isinstance(file, str) or not Path(file).is_absolute():
            return
        if file.startswith(LIBRARY_FOLDERS) and "." not in name:
            self.note("library", file)  # which an upgrade writes anew
        elif not file.startswith(NOT_THE_USERS):
            self.note_path("file", file)
            self._note_source(Path(file))

    def _note_source(self, path: Path) -> None:
        nodes: list[ast.AST] = []
        with suppress(OSError, SyntaxError, ValueError):  # compiled code, or a file that is being edited
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
        constants = (node.value for node in nodes if isinstance(node, ast.Constant))
        self.note_named_files((one for one in constants if isinstance(one, str)), path.parent)
        if not nodes or any(map(_may_read_unseen, _imported_packages(nodes))):
            self.note_path("folder", path.parent)
            self.note_path("folder", Path.cwd())

    def _state(self, dependency: str) -> str | None:
        kind, _, name = dependency.partition(":")
        if kind == "variable":  # as we were given it, whatever the code has set since
            return digest(self._environment[name]) if name in self._environment else None
        if kind == "list of":
            return names_digest(self._environment)
        state = state_of(dependency)
        is_newer = kind == "file" and state and Path(name).stat().st_mtime > self._started
        return "written meanwhile" if is_newer else state

    @contextmanager
    def _paused(self) -> Iterator[None]:
        active, _trackers[:] = list(_trackers), []
        try:
            yield
        finally:
            _trackers[:] = active


@contextmanager
def tracked() -> Iterator[Tracker]:
    _install_hook()
    plain: Any = type(os.environ)

    class TrackedEnvironment(plain):  # type: ignore[misc]
        def __getitem__(self, name: str) -> str:
            for tracker in _trackers:
                tracker.note("variable", self.decodekey(self.encodekey(name)))
            return str(super().__getitem__(name))

        def __iter__(self) -> Iterator[str]:
            for tracker in _trackers:
                tracker.note("list of", "environment variables")
            yield from super().__iter__()

    _trackers.append(Tracker())
    # Neither reading a variable nor asking after a file raises an audit event.
    os.environ.__class__ = TrackedEnvironment
    originals = {(module, name): getattr(module, name) for module, name in ASK_AFTER_A_FILE}
    for (module, name), original in originals.items():
        setattr(module, name, partial(_noting_the_path, original))
    try:
        yield _trackers[-1]
    finally:
        os.environ.__class__ = plain
        for (module, name), original in originals.items():
            setattr(module, name, original)
        _trackers.pop()


def _noting_the_path(ask: Callable[..., Any], path: Any, *arguments: Any, **options: Any) -> Any:
    for tracker in _trackers if isinstance(path, str | os.PathLike) else ():
        tracker.note_path("path", os.fsdecode(path))
    return ask(path, *arguments, **options)


@cache
def _install_hook() -> None:
    sys.addaudithook(_note_event)  # Python cannot remove one


def _note_event(event: str, arguments: tuple[Any, ...]) -> None:
    for tracker in _trackers:
        is_read = event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY
        if is_read or event == "sqlite3.connect":
            tracker.note_path("file", os.fsdecode(arguments[0]))
        elif event in ("os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            if not any(name.startswith("importlib") for name in _callers()[:3]):
                tracker.note_path("listing", os.fsdecode(arguments[0] or os.curdir))
        elif event in STARTS_A_PROCESS and ASK_ABOUT_THE_MACHINE.isdisjoint(_callers()):
            tracker.note(UNKNOWN, "starts another process")
        elif event == "socket.connect":
            tracker.note(UNKNOWN, "uses the network")


def _callers() -> list[str]:
    """Their modules, the nearest first."""
    names, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        names.append(str(frame.f_globals.get("__name__")))
    return [name for name in names if name != __name__]


def _imported_packages(nodes: list[ast.AST]) -> set[str]:
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


def _may_read_unseen(package: str) -> bool:
    """A module of the user's own is looked at in its turn."""
    file = getattr(sys.modules.get(package), "__file__", None)
    return package not in OPEN_THROUGH_PYTHON and (not file or file.startswith(NOT_THE_USERS))
