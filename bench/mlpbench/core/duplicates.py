"""Rows that are exactly alike."""

import numpy as np

from mlpbench.core.arrays import Array, IntArray


def distinct_rows(table: Array) -> tuple[IntArray, IntArray]:
    """Where each distinct row first stands, and each row's place among them. Their order is that of their bytes."""
    if not table.shape[1]:
        return np.zeros(1, np.int64), np.zeros(len(table), np.int64)
    without_minus_zero = np.add(table, 0, order="C")
    as_bytes = without_minus_zero.view(f"V{table.shape[1] * table.itemsize}").ravel()
    # As `np.unique` does it, which would copy the table three more times.
    order = np.argsort(as_bytes, kind="stable")
    ordered, place_of = as_bytes[order], np.empty(len(table), np.int64)
    is_first = np.append(True, ordered[1:] != ordered[:-1])[: len(table)]
    place_of[order] = np.cumsum(is_first) - 1
    return order[is_first], place_of
