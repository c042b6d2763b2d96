"""Stratified splits."""

import numpy as np

from mlpbench.arrays import BoolArray, IntArray
from mlpbench.seeds import Seed


def hold_out(labels: IntArray, share: float, seed: Seed) -> BoolArray:
    """Mark that share of each class: at least one row, but never a class's last."""
    held = np.zeros(len(labels), bool)
    shuffled = seed.permutation(len(labels))
    for label in np.unique(labels):
        rows = shuffled[labels[shuffled] == label]
        held[rows[: min(max(1, round(share * len(rows))), len(rows) - 1)]] = True
    return held
