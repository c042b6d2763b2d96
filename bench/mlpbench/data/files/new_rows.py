"""A file of new rows, read as a model's training file was. No cell's meaning hangs on the rows around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.data.files import libsvm, numbers
from mlpbench.data.files.features import Cells, Feature, is_missing, read_feature
from mlpbench.data.files.formats import read_sheet
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.data.files.target import label_value, relabelled
from mlpbench.data.table import Column
from mlpbench.errors import InputError
from mlpbench.wording import column_label, counted

NO_LABEL, UNKNOWN_LABEL = -1, -2


@dataclass(frozen=True)
class FileLayout:
    """What was settled when the training file was read."""

    columns: tuple[Column, ...]  # those that the model needs
    target: str
    names: tuple[str, ...]  # all the file's columns, in their order
    has_header: bool = True
    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    relabel: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class NewRows:
    values: FloatArray  # [row, column], as in a Table
    labels: IntArray | None  # class numbers, NO_LABEL or UNKNOWN_LABEL; None without a target column
    warnings: list[str]


def read_new_rows(path: Path, layout: FileLayout, classes: Sequence[str], given: Mapping[str, Any]) -> NewRows:
    """`given` holds the user's own options for this file, which come before the layout's."""
    options = ReadOptions(encoding=layout.encoding, missing=layout.missing, not_missing=layout.not_missing).but(**given)
    if options.header is not False and layout.has_header:
        options = options.but(expected_names=layout.names, usual_delimiter=layout.delimiter)
    else:
        options = options.but(header=bool(options.header), usual_delimiter=layout.delimiter)
    sheet = read_sheet(path, options)
    places = _places(sheet, layout, path)

    def cells(index: int) -> Cells:
        name, column = sheet.names[index], sheet.columns[index]
        return Cells(name, column, lambda row: f"{path}: line {sheet.lines[row]}", index in sheet.declared_text)

    values, warnings = np.zeros((len(layout.columns), len(sheet.lines))), list(sheet.notes)
    numeric: dict[int, Feature] = {}
    for number, column in enumerate(layout.columns):
        if not places.get(column.name):
            continue  # LIBSVM leaves out a feature that is zero throughout
        its_cells = cells(places[column.name].pop(0))
        if column.levels is None:
            numeric[number] = _numeric(its_cells, options)
        else:
            values[number] = _categories(its_cells, column.levels, options, warnings)
    mark = options.decimal or (layout.decimal if sheet.delimiter else ".")
    for number, its_values in zip(numeric, _with_mark(list(numeric.values()), mark), strict=True):
        values[number] = its_values
    if layout.columns and (is_empty := np.isnan(values).all(axis=0)).any():
        warnings.append(
            f"{counted(int(is_empty.sum()), 'row')} with no value at all, first on line "
            f"{sheet.lines[np.argmax(is_empty)]}. The answer there rests on nothing."
        )
    labels = None
    if places.get(layout.target):
        labels = _labels(cells(places[layout.target][-1]), classes, layout.relabel, options)
    return NewRows(values.T, labels, warnings)


def _places(sheet: Sheet, layout: FileLayout, path: Path) -> dict[str, list[int]]:
    """Where each name stands. Without a header the columns are the training file's, with or without its target."""
    if sheet.format != libsvm.FORMAT and not (sheet.has_header and layout.has_header):
        without_target = [name for name in layout.names if name != layout.target]
        if len(sheet.names) not in (len(layout.names), len(without_target)):
            raise InputError(
                f"{path} has {counted(len(sheet.names), 'column')} to match by position, and the model needs "
                f"{len(without_target)}, or {len(layout.names)} with the target"
            )
        sheet.names = list(layout.names if len(sheet.names) == len(layout.names) else without_target)
    places: dict[str, list[int]] = {}
    absent = {name.casefold(): name for name in layout.names if name not in sheet.names}
    for index, name in enumerate(sheet.names):
        in_training = name if name in layout.names else absent.get(name.casefold(), name)  # capitals may differ
        places.setdefault(in_training, []).append(index)
    needed = [column.name for column in layout.columns]
    is_sparse = sheet.format == libsvm.FORMAT and not layout.has_header
    if not is_sparse and (lacking := [name for name in needed if len(places.get(name, ())) < needed.count(name)]):
        more = f" and {len(lacking) - 5} more" if len(lacking) > 5 else ""
        raise InputError(
            f"{path} lacks {', '.join(map(repr, lacking[:5]))}{more}; the model needs every column that it learnt from"
        )
    return places


def _numeric(cells: Cells, options: ReadOptions) -> Feature:
    if cells.raw.dtype.kind != "f":
        spellings, codes = cells.distinct()
        blank = [is_missing(one, numbers.MISSING_NUMBER, options) for one in spellings]
        if all(blank):
            return Feature(cells, Column(cells.name), dict.fromkeys(".,", np.full(len(codes), np.nan)))
        is_word = np.array(
            [not (is_blank or numbers.is_number(one)) for one, is_blank in zip(spellings, blank, strict=True)]
        )
        if is_word.any():
            raise cells.refuse(
                is_word[codes], "is no number, as this column was in training; correct it, or name it with --missing"
            )
    return read_feature(cells, False, options)


def _with_mark(features: list[Feature], mark: str) -> list[FloatArray]:
    """The training file's decimal mark, or the other one in a column that only makes sense with that."""
    shows_other = any(mark not in feature.readings for feature in features)
    columns = []
    for feature in features:
        values = feature.readings.get(mark, next(iter(feature.readings.values())))
        if shows_other and (differs := feature.ambiguous_rows()).any():
            raise feature.cells.refuse(
                differs, "is ambiguous, for this file's decimal mark is not the training file's; pass --decimal"
            )
        if np.isinf(values).any():
            raise feature.cells.refuse(np.isinf(values), "is infinite; correct it, or name it with --missing")
        columns.append(values)
    return columns


def _as_in_training(spellings: list[str], known: Sequence[str]) -> list[str]:
    """A workbook's TRUE is pandas' True."""
    truths = {one.casefold(): one for one in known if one.casefold() in ("true", "false")}
    return [one if one in known else truths.get(one.casefold(), one) for one in spellings]


def _categories(cells: Cells, levels: Sequence[str], options: ReadOptions, warnings: list[str]) -> FloatArray:
    spellings, codes = cells.distinct()
    place_of = {level: place for place, level in enumerate(levels)}
    spellings = _as_in_training(spellings, levels)
    unseen = [one not in place_of and not is_missing(one, cells.missing_markers, options) for one in spellings]
    if any(unseen):
        example = spellings[unseen.index(True)][:20]
        warnings.append(
            f"Column {column_label(cells.name)} holds categories that training lacked, such as {example!r}, "
            f"in {counted(int(np.array(unseen)[codes].sum()), 'row')}. They count as missing."
        )
    return np.array([place_of.get(one, np.nan) for one in spellings], np.float64)[codes]


def _labels(cells: Cells, classes: Sequence[str], relabel: Sequence[str], options: ReadOptions) -> IntArray:
    """As in training, 1.0 is the class 1, unless it is a class of its own."""
    spellings, codes = relabelled(cells, relabel, all_must_apply=False).distinct()
    spellings = _as_in_training(spellings, classes)
    by_value = {label_value(name): number for number, name in enumerate(classes) if label_value(name) is not None}

    def number_of(spelling: str) -> int:
        if spelling in classes:
            return classes.index(spelling)
        if is_missing(spelling, cells.missing_markers, options):
            return NO_LABEL
        return by_value.get(label_value(spelling), UNKNOWN_LABEL)

    return np.array([number_of(spelling) for spelling in spellings])[codes]
