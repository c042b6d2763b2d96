"""Columns that would mislead a learner."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.target_scale import TargetScale
from mlpbench.core.wording import column_label, counted
from mlpbench.data.columns.identifiers import HINTS_AT_ID, hold_amounts
from mlpbench.data.columns.schema import Column
from mlpbench.data.table import Table
from mlpbench.data.warnings.labels import plain_spelling

MIN_ROWS = 10  # fewer can look like anything
MANY_LEVELS = 50
MUCH_UNSEEN = 0.2  # of the test rows

# How far a value must lie from its column's other values, in multiples of their spread. 999 and its like need less.
FAR, FAR_FOR_NINES = 200, 8


def column_warnings(table: Table) -> Iterator[str]:
    training_rows = table.training_rows
    for column, values in zip(table.columns, table.values.T, strict=True):
        if column.is_indicator:
            if not all(other.is_indicator for other in table.columns):
                yield (
                    f"Column {column_label(column.name)} has one number and blanks. auto_committee learns from the "
                    "blanks; for the other methods, pass it to --text."
                )
        elif not column.time:
            yield from _warnings_of(column, values[training_rows], table.targets[training_rows])
    yield from _outlier_warnings(table)
    yield from _unseen_warnings(table)


def _warnings_of(column: Column, values: FloatArray, labels: Array) -> Iterator[str]:
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    if len(values) < MIN_ROWS:
        return
    distinct = np.unique(values)
    spellings: dict[str, str] = {}
    for level in column.levels or ():
        if (first := spellings.setdefault(plain_spelling(level), level)) != level:
            yield f"Column {column_label(column.name)} has both {first!r} and {level!r}, which count as two categories."
            break
    remedy = "leave it out with --ignore"
    if len(distinct) == len(values) if column.levels else _numbers_the_rows(column.name, values, len(distinct)):
        yield f"Column {column_label(column.name)} looks like a row identifier; {remedy}."
    elif (
        _gives_away(column, values, distinct, labels)
        if labels.dtype.kind == "i"
        else _is_rescaled(column, values, labels)
    ):
        yield f"Column {column_label(column.name)} alone gives the label in every row, so it may leak it; {remedy}."
    elif column.levels and len(distinct) > min(MANY_LEVELS, len(values) // 2) and hold_amounts(column.levels):
        yield (
            f"Column {column_label(column.name)} is read as text with {len(distinct):,} categories, such as "
            f"{column.levels[0][:20]!r}; if those are amounts, write them as plain numbers."
        )


def _numbers_the_rows(name: str, values: FloatArray, distinct: int) -> bool:
    """Counting up or down, with gaps, shuffled, or starting again where tables were joined."""
    if (values != values.round()).any():
        return False
    steps = np.diff(values)
    counts_by_one = max((steps == 1).mean(), (steps == -1).mean()) >= 0.9
    if counts_by_one or (HINTS_AT_ID.search(name) and 2 * distinct >= len(values) > 2 * MIN_ROWS):
        return True
    is_ordered = (steps > 0).all() or (steps < 0).all()
    # Measurements drawn from so few whole numbers would repeat.
    is_dense = np.ptp(values) == len(values) - 1 or np.ptp(values) < len(values) ** 2 / 16
    return distinct == len(values) and bool(is_ordered or is_dense or HINTS_AT_ID.search(name))


def _gives_away(column: Column, values: FloatArray, distinct: FloatArray, labels: IntArray) -> bool:
    """Each of a few values has one class, or each class has a range of the numbers to itself."""
    classes = np.flatnonzero(np.bincount(labels))
    if len(classes) < 2:
        return False
    if len(distinct) <= max(len(classes), len(labels) // MIN_ROWS):
        codes, label_of = np.searchsorted(distinct, values), np.zeros(len(distinct), labels.dtype)
        label_of[codes] = labels
        return bool((label_of[codes] == labels).all())
    ranges = sorted((its.min(), its.max()) for its in (values[labels == label] for label in classes))
    return column.levels is None and all(lower[1] < upper[0] for lower, upper in pairwise(ranges))


def _is_rescaled(column: Column, values: FloatArray, y: FloatArray) -> bool:
    """Whether the column is the target in another unit."""
    ours, theirs = (TargetScale.of(one).standardised(one) for one in (values, y))
    return column.levels is None and abs(float(np.mean(ours * theirs))) > 1 - 1e-7


def _outlier_warnings(table: Table) -> Iterator[str]:
    """One for each value. Beside it, scaling leaves all of a column's other values nearly the same."""
    columns_of: dict[float, list[str]] = {}
    for column, values in zip(table.columns, table.values.T, strict=True):
        for value in () if column.kind != "number" else _far_ends(values):
            columns_of.setdefault(value, []).append(column.name)
    if table.y is not None and (table.y > 0).all() and np.isclose(2 * table.y[-1], table.y.sum(), 1e-4, 0):
        yield "The last row's target is the sum of all the others. If that row is a total, remove it."
    elif table.y is not None:
        for value in _far_ends(table.y):
            yield (
                f"The target's value {value:.15g} lies far from all its others, and will rule the errors; if it marks "
                f"a missing one, pass --missing {value:.15g} --drop-unlabelled."
            )
    for value, names in list(columns_of.items())[:5]:
        shown = f"{value:.15g}"
        places = ", ".join(map(column_label, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
        yield (
            f"The value {shown} lies far from all the others in {'columns' if len(names) > 1 else 'column'} {places}, "
            f"which can ruin the scaling; if it marks a missing cell, pass --missing {shown}."
        )


def _far_ends(values: FloatArray) -> list[float]:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 4:
        return []
    trimmed = max(1, len(distinct) // 10)
    low, high = float(distinct[trimmed]), float(distinct[-1 - trimmed])
    ends = []
    for end, distance in ((float(distinct[0]), low - distinct[0]), (float(distinct[-1]), distinct[-1] - high)):
        is_nines = re.fullmatch(r"-?9{2,}(\.9+)?", f"{end:.15g}")
        if distance / (FAR_FOR_NINES if is_nines else FAR) > high - low:
            ends.append(end)
    return ends


def _unseen_warnings(table: Table) -> Iterator[str]:
    if table.is_test is None:
        return
    for column, values in zip(table.columns, table.values.T, strict=True):
        if column.levels is not None:
            tested = values[table.is_test]
            unseen = tested[~np.isnan(tested) & ~np.isin(tested, values[~table.is_test])]
            if len(unseen) >= MUCH_UNSEEN * len(tested):
                yield (
                    f"In column {column_label(column.name)}, {len(unseen):,} of {counted(len(tested), 'test row')} "
                    f"hold categories that training lacks, such as {column.levels[int(unseen[0])][:20]!r}. They count "
                    "as missing; spell both files alike, or use --ignore."
                )
