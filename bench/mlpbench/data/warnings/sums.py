"""Finds two or three columns that add up to the target, each with either sign."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.stats.ranks import ranks_of
from mlpbench.core.target_scale import TargetScale
from mlpbench.data.columns.schema import ColumnValues
from mlpbench.data.columns.times import DAY

MOST_COLUMNS = 24  # the triples grow with its cube
SCREENED_ROWS, FEWEST_ROWS = 12, 20
TOLERANCE, MATCHING_SHARE = 0.03, 0.9  # of the target's deviation; of the rows
LARGEST = 1e150  # so that no sum overflows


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
    values, tolerance, y = (
        np.nan_to_num(values).clip(-LARGEST, LARGEST),
        TOLERANCE * TargetScale.of(y).deviation,
        y[rows],
    )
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
