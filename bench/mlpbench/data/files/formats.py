"""Open a file and hand it to its format's reader."""

import gzip
import zlib
from pathlib import Path

from mlpbench.data.files import workbook
from mlpbench.data.files.arff_file import looks_like_arff, read_arff
from mlpbench.data.files.delimited import read_delimited
from mlpbench.data.files.libsvm import looks_like_libsvm, read_libsvm
from mlpbench.data.files.limits import MAX_BYTES
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.errors import InputError


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    try:
        if path.name.lower().removesuffix(".gz").endswith(workbook.SUFFIXES):
            return workbook.read_workbook(_read_bytes(path), options)
        text = _decode(_read_bytes(path), options.encoding)
        if not text or text.isspace():
            raise InputError("the file is empty")
        if looks_like_arff(text):
            return read_arff(text)
        if options.delimiter is None and looks_like_libsvm(text):
            return read_libsvm(text)
        return read_delimited(text, options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"larger than the limit of {MAX_BYTES:,} bytes; use a smaller sample")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content: bytes = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"not a whole gzip file ({error}); copy it again") from error
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise too_large
    return content


def _decode(content: bytes, encoding: str) -> str:
    remedy = "name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"--encoding {encoding}: no such text encoding") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {encoding.upper()} text; {remedy}") from error
    if "\0" in text:
        raise InputError(f"it holds zero bytes, so it is not {encoding.upper()} text; {remedy}")
    return text
