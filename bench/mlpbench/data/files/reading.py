"""A user's file, and perhaps a test file, to a table with an account of how it was read."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mlpbench.arrays import IntArray
from mlpbench.data.dataset import Table
from mlpbench.data.files import libsvm
from mlpbench.data.files.features import Cells, is_missing, read_feature, settle_decimal_marks
from mlpbench.data.files.formats import read_sheet
from mlpbench.data.files.options import LAYOUT_OPTIONS, ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.data.files.suspicions import (
    label_warnings,
    merge_warnings,
    table_warnings,
    target_warnings,
)
from mlpbench.data.files.target import read_target
from mlpbench.data.reading import Reading
from mlpbench.errors import InputError


def read_file(path: Path, test_path: Path | None, options: ReadOptions) -> Reading:
    sheet = read_sheet(path, options)
    rows = len(sheet.lines)
    places = [(path, sheet.lines)]
    if test_path:
        test = read_sheet(test_path, options)
        _append(sheet, test, test_path)
        places.append((test_path, test.lines))

    def cells(index: int) -> Cells:
        return Cells(
            sheet.names[index], sheet.columns[index], lambda row: _place(places, row), index in sheet.declared_text
        )

    target = sheet.find(options.target, "--target") if options.target is not None else sheet.target % len(sheet.names)
    named = {sheet.find(name, "--ignore") for name in options.ignore}
    if target in named:
        raise InputError(f"--ignore names the target {sheet.names[target]!r}; choose the class column with --target")
    group = sheet.find(options.group, "--group") if options.group is not None else None
    if group == target:
        raise InputError(f"--group names the target {sheet.names[target]!r}; name the column that rows share")
    if group is not None:
        named.add(group)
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
    whole = Table(
        path.name,
        tuple(feature.column for feature in features),
        np.array(values).T,
        classes,
        labels,
        np.arange(len(labels)) >= rows if test_path else None,
        None if group is None else _read_groups(cells(group), options),
    )
    reading = Reading.of(whole, sheet.format)
    warnings = [*sheet.notes, *_unused_options(sheet, options), *table_warnings(whole, reading.table)]
    warnings += merge_warnings(cells(target), classes, labels)
    if options.target is None:
        warnings += target_warnings(sheet.names[target], [column.name for column in whole.columns])
    return replace(
        reading,
        has_header=sheet.has_header,
        target=sheet.names[target],
        ignored=[sheet.names[index] for index in ignored],
        warnings=[*warnings, *label_warnings(classes, np.bincount(labels))],
    )


def _read_groups(cells: Cells, options: ReadOptions) -> IntArray:
    spellings, codes = cells.distinct()
    missing = np.array([is_missing(spelling, cells.missing_markers, options) for spelling in spellings])[codes]
    if missing.any():
        raise cells.refuse(missing, "is a missing group; give each row one, or name a real one with --not-missing")
    return codes.astype(np.int64)


def _unused_options(sheet: Sheet, options: ReadOptions) -> list[str]:
    return [
        f"--{name.replace('_', '-')} does nothing for a file of this format ({sheet.format})."
        for name in LAYOUT_OPTIONS
        if name not in sheet.options_used and getattr(options, name) != ReadOptions.model_fields[name].default
    ]


def _place(places: list[tuple[Path, list[int]]], row: int) -> str:
    """The file and line of a row, where the files' rows follow each other."""
    for path, lines in places:
        if row < len(lines):
            return f"{path}: line {lines[row]}"
        row -= len(lines)
    raise IndexError(row)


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
    sheet.options_used = (*sheet.options_used, *test.options_used)
    sheet.notes += [f"{test_path.name}: {note}" for note in test.notes]


def _refuse_unseen_labels(cells: Cells, labels: IntArray, training_rows: int) -> None:
    unseen = ~np.isin(labels, labels[:training_rows])
    if unseen.any():
        raise cells.refuse(unseen, "is a label that the training file lacks; spell both files' labels alike")
