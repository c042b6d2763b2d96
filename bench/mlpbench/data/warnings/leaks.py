"""Columns that all but give the target away. Only its owner knows whether such a column is at hand for new rows."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.ranks import rank_correlation, ranks_of
from mlpbench.core.target_scale import TargetScale
from mlpbench.core.wording import column_label, listed
from mlpbench.data.columns.schema import ColumnValues
from mlpbench.data.columns.times import DAY
from mlpbench.data.dependence.entities import Entity
from mlpbench.data.dependence.names import names_an_earlier_value
from mlpbench.data.table import Table

MIN_ROWS = 10  # in all, or for each of a column's values; fewer can look like anything
SAMPLED_ROWS = 3000
MOST_WARNINGS = 5
FEW_CLASSES, LARGE_CLASS = 4, 0.1  # among more, blanks give little away unless they single out one with this share

# The share of the trivial answer's errors, or of the target's variance, that one column may leave. A column with no
# more values than there are classes may leave more, for it can hardly be anything but a copy.
LEFT_BY_RANGES, LEFT_BY_VALUES, LEFT_BY_A_COPY, LEFT_VARIANCE = 0.04, 0.02, 0.07, 0.02

# In a slow series, any recent value all but gives the next. A leak leaves far less than the previous row's target.
LEFT_OF_A_STEP = 0.25

MOST_COLUMNS = 24  # the triples grow with its cube
SCREENED_ROWS, FEWEST_ROWS = 12, 20
TOLERANCE, MATCHING_SHARE = 0.03, 0.9  # of the target's deviation; of the rows
LARGEST = 1e150  # so that no sum overflows


def leak_warnings(table: Table, entity: Entity | None, skipped: Collection[str]) -> Iterator[str]:
    rows = np.arange(len(table))[table.training_rows]
    if len(rows) < MIN_ROWS:
        return
    sample = np.sort(rows[Seed(0).permutation(len(rows))[:SAMPLED_ROWS]])
    targets = table.targets[sample]
    if not np.ptp(targets):
        return
    left_variance = min(LEFT_VARIANCE, LEFT_OF_A_STEP * _variance_of_steps(table.targets[rows], entity))
    columns = [
        ColumnValues(column, values[sample])
        for column, values in table.by_column
        if column.name not in skipped and not (entity and column.name == entity.column)
    ]
    leaks = {one.name: how for one in columns if (how := _how_it_leaks(one, targets, left_variance))}
    for name, how in list(leaks.items())[:MOST_WARNINGS]:
        yield (
            f"Column {column_label(name)} all but gives the target away{how}, so it may leak it. If it is not known "
            "until the target is, leave it out with --ignore."
        )
    if table.y is not None and (parts := summands([one for one in columns if one.name not in leaks], targets)):
        yield (
            f"The target is the sum or difference of columns {listed(map(column_label, parts))}, so they may leak it. "
            "If they are not known until the target is, leave them out with --ignore."
        )


def _how_it_leaks(one: ColumnValues, targets: Array, left_variance: float) -> str | None:
    is_blank = np.isnan(one.values)
    if _blanks_tell(is_blank, targets):
        return " by where it is blank"
    values, known_targets = one.values[~is_blank], targets[~is_blank]
    if len(values) < max(MIN_ROWS, len(targets) / 2) or not (np.ptp(values) and np.ptp(known_targets)):
        return None
    if targets.dtype.kind == "i":
        return " on its own" if _tells_the_class(one, values, known_targets) else None
    is_trend = one.column.kind == "date" and abs(rank_correlation(values, np.arange(len(values)))) > 0.98
    if is_trend or names_an_earlier_value(one.name):
        return None
    return " on its own" if _tells_the_number(one, values, known_targets, left_variance) else None


def _blanks_tell(is_blank: BoolArray, targets: Array) -> bool:
    """It is blank for just some classes, or just where an amount, such as a claim's, is at its commonest."""
    fewer = min(int(is_blank.sum()), int((~is_blank).sum()))
    if fewer < MIN_ROWS:
        return False
    _, labels, counts = np.unique(targets, return_inverse=True, return_counts=True)
    if targets.dtype.kind != "i":
        labels = (labels == counts.argmax()).astype(np.int64)
    blank_classes = np.bincount(labels, is_blank) > np.bincount(labels) / 2
    singles_one_out = min(blank_classes.sum(), (~blank_classes).sum()) == 1 and fewer >= LARGE_CLASS * len(labels)
    is_telling = singles_one_out or len(blank_classes) <= FEW_CLASSES
    return bool(is_telling and (blank_classes[labels] != is_blank).sum() <= LEFT_BY_RANGES * fewer)


def _tells_the_class(one: ColumnValues, values: FloatArray, labels: IntArray) -> bool:
    """Each of a few values has one class, or each class has a range of the numbers to itself."""
    counts, (distinct, codes) = np.bincount(labels), np.unique(values, return_inverse=True)
    trivial_errors, classes = len(labels) - int(counts.max()), int(np.count_nonzero(counts))
    if len(distinct) <= max(classes, len(labels) // MIN_ROWS):
        left = LEFT_BY_A_COPY if len(distinct) <= classes else LEFT_BY_VALUES
        return bool(_errors_of_majorities(codes, labels) <= left * trivial_errors)
    # Most columns fail on the two largest classes already, which is far quicker to see.
    tries = (labels == np.argsort(counts)[-2:, None]).any(axis=0), np.ones(len(labels), bool)
    allowed = LEFT_BY_RANGES * trivial_errors
    return one.column.levels is None and all(_errors_of_ranges(codes[rows], labels[rows]) <= allowed for rows in tries)


def _errors_of_majorities(codes: IntArray, answers: IntArray) -> int:
    """Of giving each code its commonest answer."""
    width = answers.max() + 1
    counts = np.bincount(codes * width + answers, minlength=(codes.max() + 1) * width).reshape(-1, width)
    return len(codes) - int(counts.max(axis=1).sum())


def _errors_of_ranges(ranks: IntArray, labels: IntArray) -> int:
    """Of the best cuts between the classes, taken in the order of their medians."""
    right = np.zeros(ranks.max() + 2, np.int64)  # by cut: the most rows below it that the classes so far get right
    for number, its in enumerate(sorted((ranks[labels == label] for label in np.unique(labels)), key=np.median)):
        below = np.cumsum(np.bincount(its + 1, minlength=len(right)))
        right = below + (np.maximum.accumulate(right - below) if number else 0)
    return len(ranks) - int(right[-1])


def _tells_the_number(one: ColumnValues, values: FloatArray, y: FloatArray, left_variance: float) -> bool:
    """It is the target in another unit or on another scale, with little noise; or it is the target cut into bands."""
    y = TargetScale.of(y).standardised(y)
    if one.column.levels is None:
        by_ranks = rank_correlation(values, y) ** 2
        # One far row can make the plain correlation on its own.
        plain = np.mean(TargetScale.of(values).standardised(values) * y) ** 2 if by_ranks > 0.8 else 0
        return bool(1 - max(by_ranks, plain) <= left_variance + 1e-9)
    distinct, codes = np.unique(values, return_inverse=True)
    are_bands = np.count_nonzero(np.diff(codes[np.argsort(y, kind="stable")])) == len(distinct) - 1
    return bool(are_bands and 2 < len(distinct) <= len(y) // MIN_ROWS)


def _variance_of_steps(targets: Array, entity: Entity | None) -> float:
    """From one row's target to the next one's, within its entity, as a share of the target's. Sorting is no series."""
    y = TargetScale.of(targets).standardised(targets)
    steps = np.diff(y)
    if (steps >= 0).all() or (steps <= 0).all():
        return np.inf
    if entity:
        order = np.argsort(entity.groups, kind="stable")
        steps = np.diff(y[order])[np.diff(entity.groups[order]) == 0]
    return float(np.mean(steps**2))


def summands(columns: Sequence[ColumnValues], y: FloatArray) -> list[str]:
    """Their names, or none. Dates count in days, so a stay is its end minus its start."""
    distinct, counts = np.unique(y, return_counts=True)
    rows = y != distinct[counts.argmax()]  # where the target is mostly 0, so are many sums
    numbers = [one for one in columns if one.column.levels is None]
    if rows.sum() < FEWEST_ROWS or len(numbers) < 2:
        return []
    if len(numbers) > MOST_COLUMNS:
        numbers = _likeliest(numbers, y)
    values = np.array([one.values[rows] / (DAY if one.column.kind == "date" else 1) for one in numbers])
    values = np.nan_to_num(values).clip(-LARGEST, LARGEST)
    tolerance = TOLERANCE * TargetScale.of(y).deviation
    y = y[rows]
    screened = np.linspace(0, len(y) - 1, SCREENED_ROWS).astype(int)
    for size in range(2, min(3, len(numbers)) + 1):
        sets = np.array(list(combinations(range(len(numbers)), size)))
        parts = values[:, screened][sets]  # [set, part, row]
        for signs in map(np.array, product((1.0, -1.0), repeat=size)):
            matches = (np.abs(signs @ parts - y[screened]) <= tolerance).mean(axis=1)
            best = sets[matches.argmax()]
            if (np.abs(signs @ values[best] - y) <= tolerance).mean() >= MATCHING_SHARE:
                names = [numbers[at].name for at in best if np.ptp(values[at]) > 2 * tolerance]
                return names if len(names) > 1 else []  # one column alone is judged elsewhere
    return []


def _likeliest(numbers: Sequence[ColumnValues], y: FloatArray) -> list[ColumnValues]:
    """The dates, and those that go most with the target. In the table's order."""
    centred = ranks_of(y) - (len(y) + 1) / 2
    promise = [
        np.inf if one.column.time else abs(float(ranks_of(np.nan_to_num(one.values)) @ centred)) for one in numbers
    ]
    return [numbers[at] for at in np.sort(np.argsort(promise)[-MOST_COLUMNS:])]
