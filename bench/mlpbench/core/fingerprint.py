"""Hashes that tell whether two pieces of work used the same code and data."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from mlpbench.core.arrays import Array

PACKAGE = Path(__file__).parent.parent


@cache
def code_fingerprint(subpackage: str = "") -> str:
    """Hash of the source of a subpackage, or of the whole package."""
    digest = hashlib.sha256()
    for path in sorted((PACKAGE / subpackage).rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]


def data_fingerprint(*arrays: Array) -> str:
    """Hash of the arrays' shapes and values, whatever file they were stored in."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
