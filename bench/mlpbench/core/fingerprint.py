"""Telling whether code, data or rows are the same."""

import hashlib
import sys
from functools import cache
from pathlib import Path

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray

PACKAGE = Path(__file__).parent.parent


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
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(values.astype(np.float32), nan=np.pi) + np.float32(0)  # which makes -0 into 0
    hashes = np.zeros(len(values), np.uint64)
    for column in rounded.view(np.uint32).T:
        hashes = (hashes + column) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return data_fingerprint(np.sort(hashes))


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
