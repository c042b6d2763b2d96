"""Rows that repeat. A learner that has seen a row's duplicate is tested on its memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.data.table import Table

MIN_ROWS, FEWEST_DUPLICATES = 20, 10
FEWEST_PATTERNS = 10  # of features; fewer could not be split

# Discrete features repeat by chance, and more so if they are correlated. So only this much more than chance gives is
# suspect, unless chance gives next to none.
EXCESS_SHARE, SMALL_EXCESS, NEXT_TO_NONE = 0.15, 0.05, 0.005

# Patterns that each have this many rows, and often differ in their target, are separate cases and no copies.
ROWS_OF_A_COMMON_PATTERN, DISAGREEING_SHARE = 8, 0.1

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def duplicate_groups(table: Table) -> IntArray:
    """One number for all the rows with the same features, in order of first appearance."""
    _, first_rows, place_of = np.unique(_row_keys(table.values.T), return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first_rows))[place_of], np.int64)


def share_of_copies(table: Table) -> float:
    """The share of rows that have a copy; or 0 if there are too few rows, copies or originals for a split to mind."""
    share = _share_beyond_chance(table)
    return share if share and _is_enough_to_split(table, share) else 0.0


def keeps_copies_together(table: Table) -> bool:
    """Whether a method's own folds should: as the table's splits do, and also if the copies are too few for those."""
    if table.has_found_groups:
        return True
    share = _share_beyond_chance(table)
    return share > 0 and not _is_enough_to_split(table, share)


def _share_beyond_chance(table: Table) -> float:
    """Of the rows that repeat, if that is clearly more than chance gives. Otherwise 0: they are separate cases."""
    features, targets = _row_keys(table.values.T), _MIXER * _row_keys([table.targets.astype(np.float64)])
    if (share := _share_of_duplicates(features + targets)) <= SMALL_EXCESS:
        return 0.0
    patterns = len(np.unique(features))
    disagree = len(np.unique(features + targets)) - patterns >= DISAGREEING_SHARE * patterns
    if disagree and len(table) >= ROWS_OF_A_COMMON_PATTERN * patterns:
        return 0.0
    shuffled = (values[Seed(number).permutation(len(table))] for number, values in enumerate(table.values.T))
    by_chance = _share_of_duplicates(_row_keys(shuffled) + targets)
    return share if share - by_chance > (SMALL_EXCESS if by_chance <= NEXT_TO_NONE else EXCESS_SHARE) else 0.0


def _is_enough_to_split(table: Table, share: float) -> bool:
    has_rows = len(table) >= MIN_ROWS and share * len(table) >= FEWEST_DUPLICATES
    return has_rows and int(duplicate_groups(table).max()) + 1 >= FEWEST_PATTERNS


def repeats_training(table: Table) -> BoolArray:
    """For each of the fixed test rows, whether a training row has the same features."""
    assert table.is_test is not None
    keys = _row_keys(table.values.T)
    return np.isin(keys[table.is_test], keys[~table.is_test])


def duplicate_warnings(table: Table) -> Iterator[str]:
    if table.is_test is not None and 2 * (seen := repeats_training(table)).sum() > len(seen):
        yield (
            f"{seen.sum():,} of the {len(seen):,} test rows are in the training file too; "
            "if they are copies, the scores are too high."
        )


def _row_keys(columns: Iterable[FloatArray]) -> Array:
    """A hash of each row. It takes a column at a time, so a large table is not copied."""
    keys = np.zeros(1, np.uint64)
    for values in columns:
        keys = keys + np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64) + _MIXER
        for _ in range(2):
            keys = (keys ^ (keys >> np.uint64(32))) * _MIXER
    return keys


def _share_of_duplicates(keys: Array) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(keys))
