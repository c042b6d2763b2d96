"""A sheet of training rows, from a file or a frame, to a table, its schema, and an account of how it was read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array, IntArray
from mlpbench.core.errors import InputError, Problems
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION
from mlpbench.core.wording import as_text, counted, some
from mlpbench.data.columns import target as target_column
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.recognition import as_categories, recognise, settled, shown_mark, thousands_warning
from mlpbench.data.columns.schema import Column, Schema, unused_name
from mlpbench.data.columns.values import values_of
from mlpbench.data.dependence.names import names_a_time, names_an_entity
from mlpbench.data.dependence.splitting import with_splitting
from mlpbench.data.formats.options import LAYOUT_OPTIONS, ReadOptions
from mlpbench.data.formats.reader import append_test_rows, read_sheet
from mlpbench.data.formats.sheet import FRAME, Sheet
from mlpbench.data.reading import Reading
from mlpbench.data.roles import Roles, refuse_totals, roles_of, time_column, unused_columns
from mlpbench.data.table import Table
from mlpbench.data.warnings.labels import is_target_name
from mlpbench.data.warnings.new_rows import training_frame_warnings, with_usual_values


@dataclass(frozen=True, eq=False)
class Features:
    columns: tuple[Column, ...]
    values: list[Array]  # by column
    warnings: list[str]
    y: Array | None = None
    target_decimal: str | None = None


def read_file(path: Path, test_path: Path | None, options: ReadOptions) -> Reading:
    sheet = read_sheet(path, options)
    if test_path:
        append_test_rows(sheet, read_sheet(test_path, options))
    roles, problems, warnings = roles_of(sheet, options), Problems(), [*sheet.notes, *_unused_options(sheet, options)]
    assert roles.target is not None
    if options.drop_unlabelled:
        warnings += _drop_unlabelled(sheet, Cells.of(sheet, roles.target, options))
    task, of_target = CLASSIFICATION, Problems()
    with of_target.noted(), _with_target_hint(sheet, roles, options):
        target = target_column.relabelled(Cells.of(sheet, roles.target, options), options.relabel)
        is_text = roles.target in roles.text or target.is_declared_text
        task = target_column.task_of(target, is_text, _numbers_of(sheet, roles, options))
        classes, labels = (
            _read_labels(target, is_text, sheet) if task is CLASSIFICATION else ((), np.zeros(len(sheet.lines), int))
        )
    features = _read_features(sheet, roles, options, problems, target if task is REGRESSION else None)
    with of_target.noted():
        groups = None if roles.group is None else _read_groups(Cells.of(sheet, roles.group, options), sheet)
    problems.raise_any(of_target)

    whole = Table(
        as_text(path.name),
        features.columns,
        np.array(features.values).T,
        classes,
        labels,
        sheet.is_test if test_path else None,
        groups,
        row_numbers=sheet.row_numbers,
        y=features.y,
    )
    refuse_totals(whole, sheet, target.name)
    reading = _reading_of(_without_small_classes(whole, options), sheet, roles, options, features.target_decimal)
    warnings += reading.with_warnings().warnings
    warnings += [*(target_column.number_label_warnings(target, classes, labels) if classes else ()), *features.warnings]
    if dropped := len(whole) - len(reading.whole):
        warnings.append(f"--drop-classes-under left out {counted(dropped, 'row')}.")
    if not options.task and (hint := _target_hint(sheet, roles, options, reading)):
        warnings.append(f"The target is {target.name!r}, the last column{hint}.")
    return replace(reading, warnings=warnings)


def read_frame(
    name: str,
    X: Any,
    classes: tuple[str, ...],
    labels: IntArray,
    options: ReadOptions | None = None,
    target: object = None,
    **more: Any,
) -> Reading:
    """`target` is the labels' name, if they have one. `more` holds the table's `groups`, `weights` or `y`."""
    from mlpbench.data.frames import sheet_of  # pandas is slow to import, and the papers' commands do not need it

    sheet, options, problems = sheet_of(X, name), options or ReadOptions(), Problems()
    roles = Roles([index for index in range(len(sheet.names)) if index not in sheet.unused], sorted(sheet.unused))
    features = _read_features(sheet, roles, options, problems)
    problems.raise_any()
    values = np.array(features.values).reshape(len(features.columns), len(labels)).T
    whole = Table(name, features.columns, values, classes, labels, **more)
    refuse_totals(whole, sheet, "y")
    reading = _reading_of(whole, sheet, roles, options)
    unnamed = "class" if classes else "target"
    target = unused_name(target.strip() if isinstance(target, str) and target else unnamed, sheet.names)
    schema = replace(reading.schema, target=target, names=(*sheet.names, target))
    warnings = [*sheet.notes, *reading.with_warnings().warnings, *features.warnings]
    return replace(reading, schema=schema, warnings=warnings)


def _read_features(
    sheet: Sheet, roles: Roles, options: ReadOptions, problems: Problems, y: Cells | None = None
) -> Features:
    """Those that raise no question, and a target of `y`. The others' questions are added to `problems`."""
    found: list[tuple[Column, Cells]] = []
    for index in roles.features:
        cells = Cells.of(sheet, index, options)
        with problems.noted():
            is_number = index in sheet.declared_numbers
            found.append((as_categories(cells) if index in roles.text else recognise(cells, sheet, is_number), cells))
    if y:
        with problems.noted():
            found.append((recognise(y := replace(y, is_declared_text=False), sheet, is_target=True), y))
    telling = list({(column.decimal, column.date_order): column for column, _ in found}.values())
    columns, values, warnings = [], [], []
    if sheet.delimiter and not shown_mark(telling):
        unsure = (cells for one, cells in found if one.kind == "number" and not one.decimal)
        warnings += [thousands_warning(cells) for cells in unsure if cells.as_numbers.is_ambiguous.any()][:1]
    while found:
        column, cells = found.pop(0)  # so that each column's readings leave the memory in turn
        with problems.noted():
            column = settled(column, cells, telling, sheet)
            values.append(values_of(column, cells, warnings))
            has_points = column.decimal == "," and any(
                "." in one for one in cells.spellings_in(cells.as_numbers.is_ambiguous)
            )
            is_large = bool((np.abs(values[-1]) >= 100).any())
            column = replace(column, reaches_hundreds=is_large, has_thousands_points=has_points)
            columns.append(with_usual_values(column, values[-1][~sheet.is_test]))
            if sheet.format == FRAME:
                warnings += training_frame_warnings(column, cells, values[-1])
    if not y or problems:
        return Features(tuple(columns), values, warnings)
    with problems.noted():
        if np.isnan(values[-1]).any():
            raise y.refuse(np.isnan(values[-1]), "is a missing label; spell it for --missing as the file does")
        target_column.check_regression_target(values[-1][~sheet.is_test], f"the target {y.name!r}")
    return Features(tuple(columns[:-1]), values[:-1], warnings, values[-1], columns[-1].decimal)


def _numbers_of(sheet: Sheet, roles: Roles, options: ReadOptions) -> Iterator[Array]:
    for index in roles.features:
        if not (found := Cells.of(sheet, index, options).as_numbers).is_word.any():
            yield found.by_mark[(found.marks or ["."])[0]]


def _reading_of(
    whole: Table, sheet: Sheet, roles: Roles, options: ReadOptions, target_decimal: str | None = None
) -> Reading:
    schema = Schema(
        columns=whole.columns,
        target="" if roles.target is None else sheet.names[roles.target],
        names=tuple(sheet.names),
        has_header=sheet.has_header,
        delimiter=sheet.delimiter or ",",
        encoding=options.encoding,
        missing=options.missing,
        not_missing=options.not_missing,
        relabel=options.relabel,
        positions=tuple(roles.features),
        target_decimal=target_decimal,
    )
    insisted = [number for number, index in enumerate(roles.features) if index in roles.text | roles.kept]
    reading = Reading.of(whole, sheet.format, schema, insisted)
    columns = [*whole.by_column, *unused_columns(sheet, roles, options, whole)]
    group = None if roles.group is None else sheet.names[roles.group]
    table, splitting = with_splitting(reading.table, columns, options, time_column(sheet, roles, options, whole), group)
    return replace(reading, table=table, splitting=splitting, ignored=[sheet.names[index] for index in roles.ignored])


def _drop_unlabelled(sheet: Sheet, target: Cells) -> list[str]:
    is_labelled = ~target.missing_rows
    if is_labelled.all():
        return []
    if not np.isin(sheet.is_test, sheet.is_test[is_labelled]).all():
        raise InputError(f"--drop-unlabelled leaves a file with no rows, for its {target.name!r} is empty")
    sheet.keep_rows(is_labelled)
    return [f"--drop-unlabelled left out {counted(int((~is_labelled).sum()), 'row')}."]


@contextmanager
def _with_target_hint(sheet: Sheet, roles: Roles, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        hint = "" if options.task == REGRESSION.name else _target_hint(sheet, roles, options, None)
        raise InputError(f"{error}{hint}") from error


def _read_labels(target: Cells, is_text: bool, sheet: Sheet) -> tuple[tuple[str, ...], IntArray]:
    classes, labels = target_column.read_classes(target, is_text)
    if (is_unseen := ~np.isin(labels, labels[~sheet.is_test])).any():
        others = f", like {some(more)}" if (more := target.spellings_in(is_unseen)[1:]) else ""
        raise target.refuse(
            is_unseen,
            f"is a label that the training file lacks{others}; if it is spelled otherwise there, "
            "pass --relabel OLD=NEW",
        )
    return classes, labels


def _target_hint(sheet: Sheet, roles: Roles, options: ReadOptions, reading: Reading | None) -> str:
    """The end of a sentence, or nothing. There is no `reading` if the target was refused."""
    if options.target is not None or sheet.target != -1 or roles.target is None:
        return ""
    names = target_column.likelier_targets(
        sheet, roles.target, roles.features, bool(reading and not reading.obstacles())
    )
    if reading and not reading.obstacles():
        names = [name for name in names if is_target_name(name) or _could_be_meant(name, reading)]
    return f"; {' or '.join(map(repr, names))} looks more like a class, and --target chooses it" if names else ""


def _could_be_meant(name: str, reading: Reading) -> bool:
    """As the class. A header over a continuous target is no slip, and nobody predicts a row's day or its shop."""
    if reading.schema.has_header and not reading.table.classes:
        return False
    is_a_time = names_a_time(name) or any(column.time for column in reading.whole.columns if column.name == name)
    entity = reading.splitting.entity
    return not (is_a_time or names_an_entity(name) or (entity and entity.column == name))


def _without_small_classes(table: Table, options: ReadOptions) -> Table:
    if options.drop_classes_under and not table.classes:
        raise InputError("--drop-classes-under is for classes, and the task is regression; drop it, or see --task")
    if options.drop_classes_under:
        table = table.without_classes_under(options.drop_classes_under)
        if len(table.classes) < 2 or (table.is_test is not None and not table.is_test.any()):
            raise InputError(f"--drop-classes-under {options.drop_classes_under} leaves too little; lower it")
    return table


def _read_groups(cells: Cells, sheet: Sheet) -> IntArray:
    codes = cells.distinct.codes
    if (is_missing := cells.missing_rows).any():
        raise cells.refuse(is_missing, "is a missing group; give each row one, or name a real one with --not-missing")
    if (is_shared := np.isin(codes, codes[~sheet.is_test]) & sheet.is_test).any():
        raise cells.refuse(is_shared, "is a group of the training file too; keep each group in one file")
    return codes


def _unused_options(sheet: Sheet, options: ReadOptions) -> list[str]:
    return [
        f"--{name.replace('_', '-')} does nothing for a file of this format ({sheet.format})."
        for name in LAYOUT_OPTIONS
        if name not in sheet.options_used and getattr(options, name) != ReadOptions.model_fields[name].default
    ]
