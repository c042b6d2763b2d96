"""Rows that are exactly alike."""

import numpy as np

from mlpbench.core.arrays import Array, IntArray


def distinct_rows(table: Array) -> tuple[IntArray, IntArray]:
    """Where each distinct row first stands, and each row's place among them. Their order is that of their bytes."""
    if not table.shape[1]:
        return np.zeros(1, np.int64), np.zeros(len(table), np.int64)
    without_minus_zero = np.ascontiguousarray(table + 0)
    as_bytes = without_minus_zero.view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, first_rows, place_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first_rows, place_of
