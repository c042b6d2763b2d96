"""A user's file, and perhaps a test file, to a table with an account of how it was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.arrays import Array, IntArray
from mlpbench.data.dataset import Column, Table
from mlpbench.data.files import libsvm
from mlpbench.data.files.features import Cells, read_feature, settle_decimal_marks
from mlpbench.data.files.formats import read_sheet
from mlpbench.data.files.limits import MIN_CLASS_ROWS, check_shape
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.data.files.suspicions import (
    column_warnings,
    label_warnings,
    merge_warnings,
    overlap_warnings,
    target_warnings,
)
from mlpbench.data.files.target import read_target
from mlpbench.errors import InputError
from mlpbench.wording import counted


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table  # without the constant columns, which can teach nothing
    format: str
    has_header: bool
    target: str
    features: list[Column]
    missing: list[int]  # by feature
    constant: list[str]
    ignored: list[str]
    warnings: list[str]

    @property
    def class_rows(self) -> dict[str, int]:
        table = self.table
        labels = table.labels if table.is_test is None else table.labels[~table.is_test]
        return dict(zip(table.classes, np.bincount(labels).tolist(), strict=True))

    def description(self) -> dict[str, Any]:
        rows = sum(self.class_rows.values())
        return {
            "rows": rows,
            "features": len(self.features),
            "target": self.target,
            "classes": self.class_rows,
            "missing_cells": sum(self.missing),
            "ignored": self.ignored,
            "constant": self.constant,
            "test_rows": len(self.table) - rows,
            "format": self.format,
            "header": self.has_header,
            "columns": [
                {"name": column.name, "categories": column.levels and len(column.levels), "missing": missing}
                for column, missing in zip(self.features, self.missing, strict=True)
            ],
            "warnings": self.warnings + [f"It cannot be trained on: {why}." for why in self._obstacles()],
        }

    def trainable(self) -> Table:
        for why in self._obstacles():
            raise InputError(f"{self.table.name}: {why}")
        return self.table

    def _obstacles(self) -> list[str]:
        label, rows = min(self.class_rows.items(), key=lambda item: item[1])
        if rows < MIN_CLASS_ROWS:
            return [
                f"class {label!r} of {self.target!r} is too small to split, with {counted(rows, 'row')} where "
                f"{MIN_CLASS_ROWS} are needed; check its spelling, add or remove its rows, or choose another --target"
            ]
        return [] if self.table.columns else ["every feature is constant; check --ignore and --delimiter"]


def read_table(path: Path, test_path: Path | None, options: ReadOptions) -> Reading:
    sheet = read_sheet(path, options)
    rows, places = len(sheet.lines), [(path, sheet.lines)]
    if test_path:
        test = read_sheet(test_path, options)
        _append(sheet, test, test_path)
        places.append((test_path, test.lines))

    def cells(index: int) -> Cells:
        return Cells(sheet.names[index], sheet.columns[index], lambda row: _place(places, row))

    target = sheet.find(options.target, "--target") if options.target is not None else sheet.target % len(sheet.names)
    named = {sheet.find(name, "--ignore") for name in options.ignore}
    if target in named:
        raise InputError(f"--ignore names the target {sheet.names[target]!r}; choose the class column with --target")
    ignored = sorted((named | sheet.unused) - {target})
    used = sorted(set(range(len(sheet.names))) - {target, *ignored})
    if not used:
        raise InputError(f"{path}: no feature column beside the target; check --ignore and --delimiter")
    as_text = sheet.declared_text | {sheet.find(name, "--text") for name in options.text}
    features = [read_feature(cells(index), index in as_text, options) for index in used]
    classes, labels = read_target(cells(target), target in as_text, options)
    _refuse_unseen_labels(cells(target), labels, rows)
    # Semicolons come from countries that write thousands with a point.
    values = settle_decimal_marks(features, None if sheet.format.startswith("semicolon") else ".")
    columns = [feature.column for feature in features]
    varying = [index for index, column in enumerate(columns) if _varies(column, values[index][:rows])]
    table = Table(
        path.name,
        tuple(columns[index] for index in varying),
        np.array([values[index] for index in varying]).reshape(-1, len(labels)).T,
        classes,
        labels,
        np.arange(len(labels)) >= rows if test_path else None,
    )
    _check_encoded_size(table)
    warnings = [
        note for index in varying for note in column_warnings(columns[index], values[index][:rows], labels[:rows])
    ]
    warnings += [
        f"Column {column.name!r} has one number and blanks, so it is left out; if a blank means no, pass it to --text."
        for index, column in enumerate(columns)
        if index not in varying and len(np.unique(values[index][:rows])) > 1
    ]
    warnings += [*merge_warnings(cells(target), classes, labels), *overlap_warnings(table)]
    if options.target is None:
        warnings += target_warnings(sheet.names[target], [column.name for column in columns])
    return Reading(
        table=table,
        format=sheet.format,
        has_header=sheet.has_header,
        target=sheet.names[target],
        features=columns,
        missing=[int(np.isnan(column).sum()) for column in values],
        constant=[columns[index].name for index in sorted(set(range(len(columns))) - set(varying))],
        ignored=[sheet.names[index] for index in ignored],
        warnings=[*sheet.notes, *warnings, *label_warnings(classes, np.bincount(labels))],
    )


def _place(places: list[tuple[Path, list[int]]], row: int) -> str:
    (path, lines), rows = places[0], len(places[0][1])
    return f"{path}: line {lines[row]}" if row < rows else _place(places[1:], row - rows)


def _varies(column: Column, values: Array) -> bool:
    """A missing number is filled in, but a missing category stays a state of its own."""
    return len(np.unique(values if column.levels else values[~np.isnan(values)])) > 1


def _append(sheet: Sheet, test: Sheet, test_path: Path) -> None:
    """Add the test file's rows, matching columns by name where both files name them."""
    if sheet.format == test.format == libsvm.FORMAT:
        by_name = dict(zip(test.names, test.columns, strict=True))
        # A feature that the training file never has could get no weight anyway.
        matched = [by_name.get(name, np.zeros(len(test.lines))) for name in sheet.names]
    elif libsvm.FORMAT in (sheet.format, test.format):
        raise InputError(f"{test_path}: a LIBSVM file pairs only with another; save both files in one format")
    elif sheet.has_header and test.has_header and sheet.names != test.names:
        if odd := sorted(set(sheet.names) ^ set(test.names)):
            raise InputError(
                f"{test_path}: column {odd[0]!r} is in only one of the two files; give both the same columns"
            )
        matched = [test.columns[test.find(name, "--test")] for name in sheet.names]
    elif len(sheet.names) != len(test.names):
        raise InputError(
            f"{test_path}: {len(test.names)} columns where the training file has {len(sheet.names)}; give both the same"
        )
    else:
        matched = test.columns
    sheet.columns = [np.concatenate(pair) for pair in zip(sheet.columns, matched, strict=True)]
    sheet.notes += [f"{test_path.name}: {note}" for note in test.notes]


def _refuse_unseen_labels(cells: Cells, labels: IntArray, training_rows: int) -> None:
    unseen = ~np.isin(labels, labels[:training_rows])
    if unseen.any():
        raise cells.refuse(unseen, "is a label that the training file lacks; spell both files' labels alike")


def _check_encoded_size(table: Table) -> None:
    inputs = [len(column.levels or [0]) for column in table.columns]
    if inputs and max(inputs) > 1:
        widest = table.columns[int(np.argmax(inputs))].name
        try:
            check_shape(len(table), sum(inputs), f"{widest!r} alone has {max(inputs):,} categories, so --ignore it")
        except InputError as error:
            raise InputError(f"{table.name}: one-hot coding gives {error}") from error
