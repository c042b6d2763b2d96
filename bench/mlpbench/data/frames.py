"""Arrays and DataFrames to the table that a file with the same content gives, and back."""

from typing import Any

import numpy as np
import pandas as pd

from mlpbench.arrays import FloatArray
from mlpbench.data.dataset import Column, Table
from mlpbench.data.files.limits import MAX_CLASSES, check_shape
from mlpbench.errors import InputError


def table_from_arrays(name: str, X: Any, y: Any) -> Table:
    """Categories and classes are numbered in order of first appearance, as in a file."""
    frame = as_frame(X)
    if np.ndim(y) != 1 or len(y) != len(frame):
        raise InputError(f"{name}: y must hold one label for each of X's {len(frame):,} rows")
    check_shape(*frame.shape)
    labels, classes = pd.factorize(np.asarray(y, object))
    if (labels < 0).any():
        raise InputError(f"{name}: the label of row {np.argmax(labels < 0)} is missing")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{name}: y must have 2 to {MAX_CLASSES} classes, not {len(classes):,}")
    columns = columns_of(frame)
    return Table(name, columns, values_of(frame, columns), tuple(map(str, classes)), labels.astype(np.int64))


def as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise InputError("X must be a DataFrame, or a dense array with a row for each sample")
    return pd.DataFrame(X).infer_objects()


def columns_of(frame: pd.DataFrame) -> tuple[Column, ...]:
    """Whatever is not of a numeric type is text."""
    columns = []
    for name, cells in frame.items():
        is_numeric = pd.api.types.is_numeric_dtype(cells)
        levels = None if is_numeric else tuple(cells.dropna().astype(str).unique())
        columns.append(Column(str(name), levels))
    return tuple(columns)


def values_of(frame: pd.DataFrame, columns: tuple[Column, ...]) -> FloatArray:
    """[row, column]. A category that its column does not list counts as missing."""
    values = np.empty((len(columns), len(frame)))
    for column, (_, cells), out in zip(columns, frame.items(), values, strict=True):
        if column.levels is None:
            out[:] = _numbers(column.name, cells)
        else:
            places = pd.Index(column.levels).get_indexer(cells.astype(str))
            out[:] = np.where((places < 0) | cells.isna(), np.nan, places)
    return values.T


def frame_of(columns: tuple[Column, ...], values: FloatArray) -> pd.DataFrame:
    """Text columns are categorical."""
    series = []
    for column, cells in zip(columns, values.T, strict=True):
        if column.levels is not None:
            cells = pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), column.levels)
        series.append(pd.Series(cells, name=column.name))
    return pd.concat(series, axis=1)


def _numbers(name: str, cells: pd.Series) -> FloatArray:
    try:
        numbers: FloatArray = pd.to_numeric(cells).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} must hold numbers: {error}") from error
    if np.isinf(numbers).any():
        raise InputError(f"column {name!r} is infinite in row {np.argmax(np.isinf(numbers))}")
    return numbers
