"""New rows, from a file or a frame, read by a stored schema."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError, Problems
from mlpbench.core.wording import counted, some
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.schema import Column, Schema
from mlpbench.data.columns.target import relabelled
from mlpbench.data.columns.values import Spellings, values_of
from mlpbench.data.formats import libsvm
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.reader import read_sheet
from mlpbench.data.formats.sheet import FRAME, Sheet
from mlpbench.data.warnings.new_rows import new_frame_warnings

NO_LABEL, UNKNOWN_LABEL = -1, -2


@dataclass(frozen=True, eq=False)
class NewRows:
    values: FloatArray  # [row, column], as in a Table
    target: Cells | None  # if the rows hold it
    warnings: list[str]


def read_new_rows(source: Any, schema: Schema, given: Mapping[str, Any], in_order: bool = False) -> NewRows:
    """`given` holds the user's own options, which come before the schema's.

    With `in_order`, the columns are known to be the training table's, without its target.
    """
    options = ReadOptions(encoding=schema.encoding, missing=schema.missing, not_missing=schema.not_missing).but(**given)
    sheet = _sheet_of(source, schema, options)
    if in_order:
        sheet.names = [name for name in schema.names if name != schema.target]
    elif sheet.format == FRAME and not schema.has_header and all(map(str.isdecimal, sheet.names)):
        sheet.names = [f"column {name}" for name in sheet.names]  # pandas' numbers, in another order
    elif not (sheet.format == libsvm.FORMAT or (sheet.has_header and schema.has_header)):
        sheet.names = _names_by_position(sheet, schema)
    places = _places(sheet, schema)
    present = {
        number: Cells.of(sheet, places[column.name][schema.namesakes_before(number)], options)
        for number, column in enumerate(schema.columns)
        if column.name in places  # LIBSVM leaves out a feature that is zero throughout
    }
    columns = {number: _with_mark(schema.columns[number], schema, sheet) for number in present}
    numeric = [(columns[number], cells) for number, cells in present.items() if columns[number].kind == "number"]
    values, warnings, problems = np.zeros((len(schema.columns), len(sheet.lines))), list(sheet.notes), Problems()
    with problems.noted():
        _refuse_unsure_marks(numeric, (sheet.delimiter == ";") != (schema.delimiter == ";") and bool(sheet.delimiter))
    for number, cells in present.items():
        with problems.noted():
            values[number] = values_of(columns[number], cells, warnings)
            if sheet.format == FRAME:
                warnings += new_frame_warnings(columns[number], cells, values[number])
    if problems and not sheet.has_header and sheet.format != FRAME and options.header is None:
        with problems.noted():
            raise InputError("the model's table had no header; if this file has one, pass --header")
    problems.raise_any()
    if schema.columns and (is_empty := np.isnan(values).all(axis=0)).any():
        warnings.append(
            f"{counted(int(is_empty.sum()), 'row')} with no value at all, first on {sheet.line_word} "
            f"{sheet.lines[int(np.argmax(is_empty))]}. The answer there rests on nothing."
        )
    target = None
    if len(places.get(schema.target, ())) >= schema.names.count(schema.target):
        target = relabelled(Cells.of(sheet, places[schema.target][-1], options), options.relabel)
        target = relabelled(target, schema.relabel, all_must_apply=False)
    elif options.relabel:
        warnings.append(f"--relabel does nothing here: the rows have no column {schema.target!r}.")
    return NewRows(values.T, target, warnings)


def class_numbers(target: Cells, classes: Sequence[str]) -> IntArray:
    """Each row's class, NO_LABEL or UNKNOWN_LABEL."""
    known = Spellings(classes)

    def number_of(spelling: str) -> int:
        if (number := known.exactly(spelling)) is not None:
            return number
        if target.is_missing(spelling):
            return NO_LABEL
        return UNKNOWN_LABEL if (number := known.loosely(spelling)) is None else number

    spellings, codes = target.distinct
    return np.asarray(np.array([number_of(spelling) for spelling in spellings])[codes])


def target_values(target: Cells, schema: Schema, warnings: list[str]) -> FloatArray:
    """NaN where there is none. They only score the answers, so text among them stops nothing."""
    return values_of(Column(schema.target, decimal=schema.target_decimal, has_strays=True), target, warnings)


def _sheet_of(source: Any, schema: Schema, options: ReadOptions) -> Sheet:
    if not isinstance(source, str | os.PathLike):
        from mlpbench.data.frames import sheet_of  # pandas is slow to import, and a file does not need it

        return sheet_of(source)
    if options.header is not False and schema.has_header:
        return read_sheet(Path(source), options.but(expected_names=schema.names, usual_delimiter=schema.delimiter))
    return read_sheet(Path(source), options.but(header=bool(options.header), usual_delimiter=schema.delimiter))


def _names_by_position(sheet: Sheet, schema: Schema) -> list[str]:
    """The columns are the training table's, with or without its target. An array may hold just the needed ones."""
    features = [name for name in schema.names if name != schema.target]
    choices = [list(schema.names), features]
    if sheet.format == FRAME:
        choices.insert(0, [column.name for column in schema.columns])
    for names in choices:
        if len(names) == len(sheet.names):
            return names
    raise InputError(
        f"{sheet.origin} has {counted(len(sheet.names), 'column')} to match by position, and the model needs "
        f"{len(features)}, or {len(features) + 1} with the target"
    )


def _places(sheet: Sheet, schema: Schema) -> dict[str, list[int]]:
    """Where each of the training table's names stands. Capitals may differ."""
    in_training, in_sheet = set(schema.names), set(sheet.names)
    absent = {name.casefold(): name for name in in_training - in_sheet}
    places: dict[str, list[int]] = {}
    for index, name in enumerate(sheet.names):
        # pandas and polars rename the second column of one name.
        first = re.sub(r"(\.\d+|_duplicated_\d+)$", "", name) if sheet.format == FRAME else name
        name = first if name not in in_training and first in in_sheet else name
        places.setdefault(name if name in in_training else absent.get(name.casefold(), name), []).append(index)
    lacking = []
    for number, column in enumerate(schema.columns):
        count = len(places.get(column.name, ()))
        if count > 1 and count > schema.names.count(column.name):
            raise InputError(f"{sheet.origin} has {count} columns called {column.name!r}; keep the one that is meant")
        if count <= schema.namesakes_before(number):
            lacking.append(column.name)
    if lacking and not (sheet.format == libsvm.FORMAT and not schema.has_header):
        raise InputError(f"{sheet.origin} lacks {some(lacking)}; the model needs every column that it learnt from")
    return places


def _with_mark(column: Column, schema: Schema, sheet: Sheet) -> Column:
    """Only delimited text, and a frame that was read from it, can have a decimal comma."""
    has_choice = sheet.delimiter or sheet.format == FRAME
    return replace(column, decimal=(column.decimal or schema.decimal) if has_choice else ".")


def _refuse_unsure_marks(numeric: list[tuple[Column, Cells]], is_other_dialect: bool) -> None:
    """1,234 takes the training table's mark, unless something speaks against that."""
    shows_other = any(column.decimal not in cells.as_numbers.marks for column, cells in numeric)
    for column, cells in numeric:
        is_unsure = cells.as_numbers.is_ambiguous
        if cells.options.decimal or not is_unsure.any():
            continue
        if not shows_other:
            as_thousands = np.abs(cells.as_numbers.by_mark[str(column.decimal)]) >= 1000
            is_unsure = is_unsure & ((~as_thousands & is_other_dialect) if column.reaches_hundreds else as_thousands)
        if is_unsure.any():
            raise cells.refuse(
                is_unsure,
                "could hold a decimal mark or thousands, for it is not written as the training rows were; "
                "pass --decimal . or --decimal ,",
            )
