"""Open a file and hand it to its format's reader; and join a file of fixed test rows to its training file."""

from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError
from mlpbench.core.wording import as_text
from mlpbench.data.formats import libsvm, parquet, workbook
from mlpbench.data.formats.arff_file import looks_like_arff, read_arff
from mlpbench.data.formats.delimited import looks_like_orange, read_delimited, read_orange
from mlpbench.data.formats.libsvm import looks_like_libsvm, read_libsvm
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet
from mlpbench.data.formats.unpacking import unpack

ARRAY_SUFFIXES = (".npz", ".npy", ".mat", ".h5", ".hdf5", ".pt", ".pkl", ".pickle")


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    try:
        return replace(_read_by_format(path, options), origin=str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read_by_format(path: Path, options: ReadOptions) -> Sheet:
    suffix, content = unpack(path)
    if suffix in workbook.SUFFIXES:
        return workbook.read_workbook(content, options)
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet(content)
    if suffix in ARRAY_SUFFIXES:
        raise InputError(
            f"a {suffix} file holds arrays and no table; save the rows as CSV, or load it in Python and call "
            "mlpbench.compare(X, y)"
        )
    text = _decode(content, options.encoding)
    del content  # a large file should not lie in memory twice
    if not text or text.isspace():
        raise InputError("the file is empty")
    if looks_like_arff(text):
        return read_arff(text)
    if options.delimiter is None and looks_like_libsvm(text):
        return read_libsvm(text)
    if looks_like_orange(text):
        return read_orange(text)
    return read_delimited(text, options)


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


def append_test_rows(sheet: Sheet, test: Sheet) -> None:
    sheet.columns = [np.concatenate(pair) for pair in zip(sheet.columns, _matched(sheet, test), strict=True)]
    sheet.numbering = np.concatenate([sheet.row_numbers, sheet.row_numbers[-1] + 1 + test.row_numbers])
    sheet.lines = [*sheet.lines, *test.lines]
    sheet.test_origin, sheet.test_rows = test.origin, len(test.lines)
    sheet.options_used = (*sheet.options_used, *test.options_used)
    sheet.notes += [f"{as_text(PurePath(test.origin).name)}: {note}" for note in test.notes]


def _matched(sheet: Sheet, test: Sheet) -> list[Array]:
    """The test file's columns, by name where both files name them."""
    if sheet.format == test.format == libsvm.FORMAT:
        by_name = dict(zip(test.names, test.columns, strict=True))
        # A feature that the training file never has could get no weight anyway.
        return [by_name.get(name, np.zeros(len(test.lines))) for name in sheet.names]
    if libsvm.FORMAT in (sheet.format, test.format):
        raise InputError(f"{test.origin}: a LIBSVM file pairs only with another; save both files in one format")
    if sheet.has_header and test.has_header and sheet.names != test.names:
        if odd := sorted(set(sheet.names) ^ set(test.names)):
            raise InputError(
                f"{test.origin}: column {odd[0]!r} is in only one of the two files; give both the same columns"
            )
        return [test.columns[test.find(name, "--test")] for name in sheet.names]
    if len(sheet.names) != len(test.names):
        raise InputError(
            f"{test.origin}: {len(test.names)} columns where the training file has {len(sheet.names)}; "
            "give both the same"
        )
    return test.columns
