"""Writes that leave either the old file or the whole new one."""

import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mlpbench.core.errors import CannotWriteError

_postponed: list[list[CannotWriteError]] = []  # one list while `failures_postponed` is in force


@contextmanager
def failures_postponed() -> Iterator[list[CannotWriteError]]:
    """Gathers a failure to write, so that the work goes on. Nothing is written after it, so old files stay together."""
    _postponed.append([])
    try:
        yield _postponed[-1]
    finally:
        _postponed.pop()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`, for results, whose failures may be postponed."""
    if not _postponed:
        with replacing(path) as file:
            yield file
        return
    failures, content = _postponed[-1], io.BytesIO()
    yield content
    try:
        if not failures:
            with replacing(path) as file:
                file.write(content.getvalue())
    except CannotWriteError as error:
        failures.append(error)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A link is followed, and a file that was there keeps its permissions."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}.partial")
    try:
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise OSError("it is no ordinary file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            if target.is_file():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise CannotWriteError(
            f"cannot write {path}: {error.strerror or error}; fix that and run the same command again"
        ) from error
    finally:
        if partial.exists():
            partial.unlink()
