"""Writes that leave either the old file or the whole new one."""

import io
import os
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
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CannotWriteError(
            f"cannot write {path}: {error.strerror or error}; fix that and run the same command again"
        ) from error
    finally:
        if partial.exists():
            partial.unlink()
