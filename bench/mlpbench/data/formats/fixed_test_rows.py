"""A file of fixed test rows, joined to its training file."""

from pathlib import PurePath

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError
from mlpbench.core.wording import as_text
from mlpbench.data.formats import libsvm
from mlpbench.data.formats.sheet import Sheet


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
