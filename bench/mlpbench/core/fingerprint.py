"""Telling whether code, data or rows are the same."""

import hashlib
import sys
from functools import cache
from pathlib import Path

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray

PACKAGE = Path(__file__).parent.parent
ROWS_AT_ONCE = 8192  # so that they stay in the cache


@cache
def code_fingerprint(subpackage: str = "") -> str:
    """Hash of the source of a subpackage, or of the whole package."""
    digest = hashlib.sha256()
    for path in sorted((PACKAGE / subpackage).rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]


def installed_libraries() -> str:
    """Hash of the name and version of each, which the names of their metadata folders hold."""
    names = sorted(path.name for folder in sys.path for path in Path(folder).glob("*.*-info"))
    return hashlib.sha256(ascii(names).encode()).hexdigest()[:16]


def data_fingerprint(*arrays: Array) -> str:
    """Hash of the arrays' shapes and values, whatever file they were stored in."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def rows_fingerprint(values: FloatArray) -> str:
    """Hash of all the rows together, whatever their order and their numbers' last digits. It gives no row away."""
    hashes = np.zeros(len(values), np.uint64)
    for first in range(0, len(values), ROWS_AT_ONCE):
        rows, its = values[first : first + ROWS_AT_ONCE], hashes[first : first + ROWS_AT_ONCE]
        with np.errstate(over="ignore"):
            rounded = np.nan_to_num(rows.astype(np.float32), nan=np.pi) + np.float32(0)  # which makes -0 into 0
        for column in rounded.view(np.uint32).T:
            its[:] = (its + column) * np.uint64(0x9E3779B97F4A7C15)
            its ^= its >> np.uint64(29)
    return data_fingerprint(np.sort(hashes))


def distinct_rows(table: Array) -> tuple[IntArray, IntArray]:
    """Where each distinct row first stands, and each row's place among them. Their order is that of their bytes."""
    if not table.shape[1]:
        return np.zeros(1, np.int64), np.zeros(len(table), np.int64)
    without_minus_zero = np.add(table, 0, order="C")
    as_bytes = without_minus_zero.view(f"V{table.shape[1] * table.itemsize}").ravel()
    # As `np.unique` does it, which would copy the table four more times.
    order = np.argsort(as_bytes, kind="stable")
    is_first, place_of = np.ones(len(table), bool), np.empty(len(table), np.int64)
    for first in range(1, len(table), ROWS_AT_ONCE):
        ordered = as_bytes[order[first - 1 : first + ROWS_AT_ONCE]]
        is_first[first : first + ROWS_AT_ONCE] = ordered[1:] != ordered[:-1]
    place_of[order] = np.cumsum(is_first) - 1
    return order[is_first], place_of
