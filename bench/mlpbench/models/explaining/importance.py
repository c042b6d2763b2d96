"""Permutation importance: how much a loss rises when a column takes its values from other rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.seeds import Seed

SHUFFLES = 5
MOST_MEASURED, FIRST_BLOCKS, PARTS = 200, 50, 4  # blocks of columns, so that the time grows only with the width
UNUSUAL_SHARE = 0.1  # of a sample's size, which is added for unusual rows


class Sample(NamedTuple):
    rows: IntArray  # those that were drawn evenly come first
    weights: FloatArray  # with which they stand for all the rows


def sample_of(targets: Array, size: int, seed: Seed) -> Sample:
    """A rare class or a few extreme values can hold most of the loss, so the sample is sure to have some.

    `targets` are class numbers [row], or numbers or probabilities [row, output].
    """
    shuffled, extra = seed.permutation(len(targets)), int(UNUSUAL_SHARE * size)
    strata = targets
    if targets.ndim > 1:
        distances = np.abs(targets - np.median(targets, axis=0)).sum(axis=1)
        strata = np.zeros(len(targets), np.int64)
        strata[np.argsort(-distances, kind="stable")[:extra]] = 1
    counts, rows = np.bincount(strata), [shuffled[:size]]
    least = 2 * extra // np.count_nonzero(counts) + 1
    for stratum, drawn in enumerate(np.bincount(strata[rows[0]], minlength=len(counts)).tolist()):
        rows.append(shuffled[strata[shuffled] == stratum][drawn:least])
    sampled = strata[np.concatenate(rows)]
    return Sample(np.concatenate(rows), counts[sampled] / np.bincount(sampled)[sampled])


def importances_of(
    values: FloatArray, donors: FloatArray, loss: Callable[[FloatArray], float], seed: Seed
) -> FloatArray:
    """[column, shuffle]. Of very many columns, those in a block that matters little share its importance."""
    unshuffled, shuffled = loss(values), values.copy()
    orders = [np.resize(seed.child(number).permutation(len(donors)), len(values)) for number in range(SHUFFLES)]

    def measured(block: IntArray) -> tuple[FloatArray, IntArray]:
        losses = []
        for order in orders:
            shuffled[:, block] = donors[:, block][order]
            losses.append(loss(shuffled))
        shuffled[:, block] = values[:, block]
        return np.array(losses) - unshuffled, block

    columns = np.arange(values.shape[1])
    blocks = list(
        map(measured, np.array_split(columns, FIRST_BLOCKS if len(columns) > MOST_MEASURED else len(columns)))
    )
    for _ in range((MOST_MEASURED - FIRST_BLOCKS) // PARTS):
        blocks.sort(key=lambda one: (len(one[1]) > 1, one[0].mean()))
        if len(block := blocks[-1][1]) > 1:
            blocks[-1:] = map(measured, np.array_split(block, min(PARTS, len(block))))
    rises = np.empty((len(columns), SHUFFLES))
    for rise, block in blocks:
        rises[block] = rise / len(block)
    return rises
