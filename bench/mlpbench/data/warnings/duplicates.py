"""Rows that repeat. A learner that has seen a row's duplicate is tested on its memory."""

from collections.abc import Iterator

import numpy as np

from mlpbench.core.arrays import Array, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.data.table import Table

MIN_ROWS = 20

# Discrete features repeat by chance, so only this much more than chance gives is suspect.
EXCESS_SHARE = 0.15
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def duplicate_groups(table: Table) -> IntArray:
    """One number for all the rows with the same features."""
    import pandas as pd

    return np.asarray(pd.factorize(_row_keys(table))[0], np.int64)


def duplicate_warnings(table: Table) -> Iterator[str]:
    keys = _row_keys(table) + _target_keys(table)
    if table.is_test is not None:
        seen = np.isin(keys[table.is_test], keys[~table.is_test])
        if 2 * seen.sum() > len(seen):
            yield (
                f"{seen.sum():,} of the {len(seen):,} test rows are in the training file too; "
                "if they are copies, the scores are too high."
            )
    elif table.groups is None and len(table) >= MIN_ROWS and (share := _share_of_duplicates(keys)) > EXCESS_SHARE:
        by_chance = _share_of_duplicates(_row_keys(table, shuffled=True) + _target_keys(table))
        if share - by_chance > EXCESS_SHARE:
            yield (
                f"{share:.0%} of the rows have an identical twin. If they are copies, the scores are too high; "
                "--keep-twins-together keeps them on one side of every split."
            )


def _row_keys(table: Table, shuffled: bool = False) -> Array:
    """A hash of each row's features; if `shuffled`, of rows made by shuffling each column on its own."""
    import pandas as pd  # slow to import, and the papers' commands never come here

    keys = np.zeros(len(table), np.uint64)
    for number, values in enumerate(table.values.T):
        hashes = pd.util.hash_array(np.where(np.isnan(values), np.inf, values + 0.0))
        keys = keys * _MIXER + (hashes[Seed(number).permutation(len(table))] if shuffled else hashes)
    return keys


def _target_keys(table: Table) -> Array:
    return np.asarray(np.unique(table.targets, return_inverse=True)[1], np.uint64)


def _share_of_duplicates(keys: Array) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(keys))
