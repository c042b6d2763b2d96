"""A file's bytes, unpacked if its name says that it is compressed."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.data.formats import sheet

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
CHUNK_BYTES = 1 << 24
ZIP_DAMAGE = (zipfile.BadZipFile, EOFError, zlib.error, RuntimeError)  # the last is for a password


def unpack(path: Path) -> tuple[str, bytes]:
    """The suffix and the content of what is inside."""
    suffix = path.suffix.lower()
    try:
        check_size(path.stat().st_size)
        if suffix == ".zip":
            return _only_entry(path)
        if suffix not in OPENERS:
            return suffix, path.read_bytes()
        with OPENERS[suffix](path) as file:
            size = 0
            while chunk := file.read(CHUNK_BYTES):  # measured first, so that too much never lies in memory
                size += len(chunk)
                check_size(size)
            file.seek(0)
            return PurePath(path.stem).suffix.lower(), file.read()
    except (OSError, lzma.LZMAError, *ZIP_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot read it: {error.strerror}") from error
        kind = {".gz": "gzip"}.get(suffix, suffix[1:])
        raise InputError(f"not a whole {kind} file ({error}); copy it again") from error


def check_size(size: int) -> None:
    if size > sheet.MAX_BYTES:
        raise InputError(f"larger than the limit of {sheet.MAX_BYTES:,} bytes, unpacked; use a smaller sample")


def _only_entry(path: Path) -> tuple[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        # A Mac adds hidden entries of its own.
        entries = [one for one in archive.infolist() if not one.is_dir() and PurePath(one.filename).name[0] != "."]
        if len(entries) != 1:
            names = [entry.filename for entry in entries[:5]]
            raise InputError(f"the archive holds {len(entries)} files, not one: {names}; unpack it, and name the table")
        check_size(entries[0].file_size)
        return PurePath(entries[0].filename).suffix.lower(), archive.read(entries[0])
