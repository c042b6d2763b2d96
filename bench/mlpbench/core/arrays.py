"""Array types, and the form in which the kernels take rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mlpbench.core.errors import InputError

Array: TypeAlias = NDArray[Any]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]


def as_inputs(x: FloatArray, inputs: int | None = None) -> FloatArray:
    """`x` as the kernels take it: finite, float32, contiguous and writable."""
    with np.errstate(over="ignore"):
        x = np.require(x, np.float32, ["C", "W", "A", "E"])
    if x.ndim != 2 or inputs not in (None, x.shape[1]):
        raise InputError(f"expected a table of {inputs or 'some'} inputs a row, got shape {x.shape}")
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise InputError(f"input {column} of row {row} is NaN, infinite or too large for float32")
    return x
