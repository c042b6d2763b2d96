"""Writing files: one guard, asked before any training, and writes that leave the old file or the whole new one."""

import gzip
import io
import json
import os
import re
import shutil
import stat
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias

from mlpbench.core.errors import CannotWriteError, InputError

_postponed: list[list[CannotWriteError]] = []  # one list while `failures_postponed` is in force

Content: TypeAlias = Literal["model", "record", "answers", "scores", "page", "figure", "JUnit report"]

MODEL_HEADER = "model.json"
FIGURE_DPI = 130
_HEAD_BYTES = 4096
_FIRST_NAME_AT = 30  # the byte of a zip file at which its first entry is named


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


def refuse_to_overwrite(path: Path, inputs: Iterable[Path] = (), only: Content | None = None) -> None:
    """Raise unless `path` may be replaced. With `only`, it must hold that; without, anything but a model or record."""
    if why := _why_precious(path, inputs, only):
        raise InputError(f"{path} {why}, so it is not overwritten; move it, or write elsewhere")


def refuse_to_overwrite_in(
    folder: Path, patterns: Iterable[str], inputs: Sequence[Path] = (), is_ours: bool = False
) -> None:
    """The same for the files that will be written to a folder. Unless that is ours, each must show that it is."""
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        only = _BY_SUFFIX[path.suffix.lower()]
        refuse_to_overwrite(path, inputs, None if is_ours and only != "record" else only)


def content_of(path: Path) -> Content | None:
    """What it holds, if any release of ours wrote it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for content, holds in _SIGNS.items():
        with suppress(OSError, EOFError, ValueError, RecursionError, zlib.error, zipfile.BadZipFile):
            if holds(path, head):
                return content
    return None


def _why_precious(path: Path, inputs: Iterable[Path], only: Content | None) -> str | None:
    if not path.exists():
        return None
    if not path.is_file():
        return "is no ordinary file"
    if any(one.exists() and path.samefile(one) for one in inputs):
        return "is a file that this command reads"
    if not path.stat().st_mode & stat.S_IWUSR:
        return "is write-protected"
    if not path.stat().st_size or ((content := content_of(path)) and content == only):
        return None
    if content in ("model", "record"):
        return f"holds a {content}"
    return None if only is None else f"exists and is no {_NOUNS.get(only, only)} of mlpbench's"


def _is_model(path: Path, head: bytes) -> bool:
    """Whole or damaged."""
    if head[_FIRST_NAME_AT:].startswith(MODEL_HEADER.encode()):
        return True
    with zipfile.ZipFile(path) as archive:
        return MODEL_HEADER in archive.namelist()


def _is_record(path: Path, head: bytes) -> bool:
    """Also one that a merge has damaged, or that another tool has laid out anew."""
    if re.match(rb'\{\s*"format_version": \d+,\s*"experiment"', head):
        return True
    return b"{" in head[:8] and {"format_version", "experiment"} <= set(json.loads(path.read_bytes()))


def _is_scores(path: Path, _head: bytes) -> bool:
    with gzip.open(path) as file:
        return file.read(40).startswith((b"run,row,method,label,predicted", b"method,n,r,n_t,n_st,"))


def _is_figure(path: Path, head: bytes) -> bool:
    """Ours leave out the date and the software that Matplotlib would name, so that they are the same each time."""
    if head.startswith(b"%PDF"):
        return b"Matplotlib" in (content := path.read_bytes()) and b"/CreationDate" not in content
    return head[1:4] == b"PNG" and head[37:].startswith(b"pHYs" + 2 * round(FIGURE_DPI / 0.0254).to_bytes(4))


_SIGNS: dict[Content, Callable[[Path, bytes], object]] = {
    "model": _is_model,
    "record": _is_record,
    "answers": lambda _, head: re.match(rb'predicted(,lower,upper)?\r?\n|predicted,"?p_', head),
    "scores": _is_scores,
    "page": lambda _, head: head.startswith(b"<!doctype html>") and b"body { font: 16px/1.5 Georgia" in head,
    "figure": _is_figure,
    "JUnit report": lambda _, head: re.match(rb"\s*(<\?xml.*?\?>)?\s*<testsuite", head),
}
_BY_SUFFIX: dict[str, Content] = {
    ".json": "record",
    ".gz": "scores",
    ".html": "page",
    ".png": "figure",
    ".pdf": "figure",
}
_NOUNS = {"answers": "file of answers", "scores": "file of scores"}
