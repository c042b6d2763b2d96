"""The user's own files and modules that a worker has read. A finished fit is reused only while they are unchanged."""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlpbench.core.fingerprint import PACKAGE

# Installed libraries are known by their versions, and the system's own files change by the moment.
_NOT_THE_USERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(PACKAGE),
    "/proc",
    "/sys",
    "/dev",
)

_opened: set[str] = set()
_digests: dict[str, str | None] = {}


def watch() -> None:
    """For the rest of this process, since what one fit has read may stay in memory for the next."""
    sys.addaudithook(_note_opening)


def files_read() -> dict[str, str | None]:
    """By path, its digest when it was first seen here."""
    modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    paths = {*_opened, *(file for file in modules if isinstance(file, str) and Path(file).is_absolute())}
    skipped = tuple(f"{Path(folder)}{os.sep}" for folder in _NOT_THE_USERS)
    for path in paths - _digests.keys():
        if not path.startswith(skipped) and "__pycache__" not in path:
            _digests[path] = digest_of(path)
    return dict(_digests)


def changed_file(files: Mapping[str, str | None], digests: dict[str, str | None]) -> str | None:
    """`digests` keeps today's, so that each file is read once."""
    for path, digest in files.items():
        if path not in digests:
            digests[path] = digest_of(path)
        if digests[path] != digest:
            return path
    return None


def digest_of(path: str) -> str | None:
    """None where there is no file to read. That counts too, for one may appear."""
    if not (os.access(path, os.R_OK) and Path(path).is_file()):
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
        _opened.add(str(Path(os.fsdecode(arguments[0])).absolute()))
