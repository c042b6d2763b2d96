"""What each column of a sheet is for, the values of those that only shape the splits, and a row of totals."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import some
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.recognition import recognise, settled
from mlpbench.data.columns.schema import ColumnValues
from mlpbench.data.columns.values import values_of
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet
from mlpbench.data.table import Table

MOST_UNUSED_COLUMNS = 20  # that are searched for a date or an entity

FEWEST_SUMMANDS = 5  # other than 0; fewer can add up by chance
MOST_ROWS_AFTER = 3
ROUNDING = 1e-4


@dataclass(frozen=True)
class Roles:
    """What the columns are for, by position."""

    features: list[int]
    ignored: list[int]
    target: int | None = None
    group: int | None = None
    text: frozenset[int] = frozenset()  # categories, whatever they look like
    kept: frozenset[int] = frozenset()  # used, whatever they look like


def roles_of(sheet: Sheet, options: ReadOptions) -> Roles:
    target = sheet.find(options.target, "--target") if options.target is not None else sheet.target % len(sheet.names)
    named = {sheet.find(name, "--ignore") for name in options.ignore}
    if target in named:
        raise InputError(f"--ignore names the target {sheet.names[target]!r}; choose the class column with --target")
    group = sheet.find(options.group, "--group") if options.group is not None else None
    if group == target:
        raise InputError(f"--group names the target {sheet.names[target]!r}; name the column that rows share")
    if group is not None:
        named.add(group)
    kept = frozenset(sheet.find(name, "--keep") for name in options.keep)
    ignored = sorted((named | (sheet.unused - kept)) - {target})
    features = sorted(set(range(len(sheet.names))) - {target, *ignored})
    if not features:
        raise InputError(f"{sheet.origin}: no feature column beside the target; check --ignore and --delimiter")
    return Roles(features, ignored, target, group, frozenset(sheet.find(name, "--text") for name in options.text), kept)


def time_column(sheet: Sheet, roles: Roles, options: ReadOptions, table: Table) -> ColumnValues | None:
    """The one that --time names."""
    if options.time is None:
        return None
    index = sheet.find(options.time, "--time")
    if index == roles.target:
        raise InputError(f"--time names the target {sheet.names[index]!r}; name the column of each row's time")
    cells = replace(Cells.of(sheet, index, options), is_declared_text=False)
    try:
        return _read(cells, sheet, table)
    except InputError as error:
        raise InputError(f"--time {options.time} cannot be put in order: {error}") from error


def unused_columns(sheet: Sheet, roles: Roles, options: ReadOptions, table: Table) -> Iterator[ColumnValues]:
    """Leaving a date or a person out does not make the rows independent. These columns may raise no question."""
    for index in roles.ignored[:MOST_UNUSED_COLUMNS]:
        with suppress(InputError):
            yield _read(Cells.of(sheet, index, options), sheet, table)


def _read(cells: Cells, sheet: Sheet, table: Table) -> ColumnValues:
    column = settled(recognise(cells, sheet), cells, table.columns, sheet)
    values = values_of(column, cells, [])
    return ColumnValues(
        column,
        values if len(values) == len(table) else values[np.isin(sheet.row_numbers, np.asarray(table.row_numbers))],
    )


def refuse_totals(table: Table, sheet: Sheet, target: str) -> None:
    """In the training file or the test file. Learnt from, such a row would rule every error."""
    numbers = [one for one in table.by_column if one.column.kind == "number"]
    first_test = len(table) - sheet.test_rows
    for rows in (range(first_test), range(first_test, len(table))):
        # It may stand first, or be followed by a few more summaries, such as the mean.
        for ordered in (rows[::-1], *(rows[: len(rows) - after] for after in range(MOST_ROWS_AFTER + 1))):
            if len(ordered) <= FEWEST_SUMMANDS:
                continue
            part = slice(ordered.start, None if ordered.stop < 0 else ordered.stop, ordered.step)
            sums = [one.name for one in numbers if _ends_in_its_sum(one.values[part])]
            of_target = [target] if table.y is not None and _ends_in_its_sum(table.y[part]) else []
            if of_target or (sums and 2 * len(sums) >= min(len(numbers), 4)):
                raise InputError(
                    f"{sheet.place_of(ordered[-1])} is a row of totals: it holds the sum of the others in "
                    f"{some([*sums, *of_target])}; remove it, with any other row that is a summary"
                )


def _ends_in_its_sum(values: FloatArray) -> bool:
    last, others = abs(values[-1]), values[:-1]
    # Values around zero can add up to one of their kind by chance, so it must be the largest.
    if (np.abs(others[:100]) >= last).any() or not last > max(np.fmax.reduce(others), -np.fmin.reduce(others)):
        return False
    others = np.nan_to_num(others) / last
    return bool(np.count_nonzero(others) >= FEWEST_SUMMANDS and abs(others.sum() - np.sign(values[-1])) <= ROUNDING)
