"""A user's file, and perhaps a test file, to a table with an account of how it was read."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mlpbench.arrays import IntArray
from mlpbench.data.files import libsvm
from mlpbench.data.files.features import (
    Cells,
    is_missing,
    read_feature,
    settle_decimal_marks,
    shown_mark,
    thousands_warnings,
)
from mlpbench.data.files.formats import read_sheet
from mlpbench.data.files.options import LAYOUT_OPTIONS, ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.data.files.suspicions.twins import twin_groups
from mlpbench.data.files.target import likelier_targets, merge_warnings, read_target, relabelled
from mlpbench.data.reading import Reading
from mlpbench.data.table import Table
from mlpbench.errors import InputError
from mlpbench.wording import as_text, counted


@dataclass(frozen=True)
class Roles:
    """What each column is for, by position."""

    target: int
    group: int | None
    ignored: list[int]
    features: list[int]
    text: set[int]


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

    roles = _roles(sheet, options, path)
    features = [read_feature(cells(index), index in roles.text, options) for index in roles.features]
    target = relabelled(cells(roles.target), options.relabel)
    try:
        classes, labels = read_target(target, roles.target in roles.text, options)
    except InputError as error:
        raise InputError(f"{error}{_target_hint(sheet, roles, options, is_usable=False)}") from error
    _refuse_unseen_labels(target, labels, rows)
    # Semicolons come from countries that write thousands with a point.
    values = settle_decimal_marks(features, None if sheet.format.startswith("semicolon") else ".")
    whole = Table(
        as_text(path.name),
        tuple(feature.column for feature in features),
        np.array(values).T,
        classes,
        labels,
        np.arange(len(labels)) >= rows if test_path else None,
        None if roles.group is None else _read_groups(cells(roles.group), options, rows),
    )
    reading = Reading.of(_with_chosen_rows(whole, options), sheet.format).with_suspicions()
    warnings = [*sheet.notes, *_unused_options(sheet, options), *reading.warnings]
    warnings += merge_warnings(target, classes, labels)
    if sheet.delimiter:
        warnings += thousands_warnings(features)
    if dropped := len(whole) - len(reading.whole):
        warnings.append(f"--drop-classes-under left out {counted(dropped, 'row')}.")
    if hint := _target_hint(sheet, roles, options, is_usable=not reading.obstacles()):
        warnings.append(f"The target is {target.name!r}, the last column{hint}.")
    return replace(
        reading,
        has_header=sheet.has_header,
        names=tuple(sheet.names),
        delimiter=sheet.delimiter,
        decimal=options.decimal or (shown_mark(features) if sheet.delimiter else None) or ".",
        target=target.name,
        ignored=[sheet.names[index] for index in roles.ignored],
        warnings=warnings,
    )


def _roles(sheet: Sheet, options: ReadOptions, path: Path) -> Roles:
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
    features = sorted(set(range(len(sheet.names))) - {target, *ignored})
    if not features:
        raise InputError(f"{path}: no feature column beside the target; check --ignore and --delimiter")
    text = sheet.declared_text | {sheet.find(name, "--text") for name in options.text}
    return Roles(target, group, ignored, features, text)


def _target_hint(sheet: Sheet, roles: Roles, options: ReadOptions, is_usable: bool) -> str:
    """The end of a sentence, or nothing."""
    if options.target is not None or sheet.target != -1:
        return ""
    names = likelier_targets(sheet, roles.target, roles.features, is_usable)
    return f"; {' or '.join(map(repr, names))} looks more like a class, and --target chooses it" if names else ""


def _with_chosen_rows(table: Table, options: ReadOptions) -> Table:
    if options.drop_classes_under:
        table = table.without_classes_under(options.drop_classes_under)
        if len(table.classes) < 2 or (table.is_test is not None and not table.is_test.any()):
            raise InputError(f"--drop-classes-under {options.drop_classes_under} leaves too little; lower it")
    if options.keep_twins_together:
        if table.groups is not None or table.is_test is not None:
            raise InputError(
                "--keep-twins-together makes the splits itself, so it goes with neither --group nor --test"
            )
        table = replace(table, groups=twin_groups(table))
    return table


def _read_groups(cells: Cells, options: ReadOptions, training_rows: int) -> IntArray:
    spellings, codes = cells.distinct()
    missing = np.array([is_missing(spelling, cells.missing_markers, options) for spelling in spellings])[codes]
    if missing.any():
        raise cells.refuse(missing, "is a missing group; give each row one, or name a real one with --not-missing")
    is_shared = np.isin(codes, codes[:training_rows]) & (np.arange(len(codes)) >= training_rows)
    if is_shared.any():
        raise cells.refuse(is_shared, "is a group of the training file too; keep each group in one file")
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
    sheet.notes += [f"{as_text(test_path.name)}: {note}" for note in test.notes]


def _refuse_unseen_labels(cells: Cells, labels: IntArray, training_rows: int) -> None:
    unseen = ~np.isin(labels, labels[:training_rows])
    if unseen.any():
        raise cells.refuse(
            unseen, "is a label that the training file lacks; if it is spelled otherwise there, pass --relabel OLD=NEW"
        )
