"""Arrays and DataFrames to the table that a file with the same content gives, and back."""

from typing import Any

import numpy as np
import pandas as pd

from mlpbench.arrays import FloatArray
from mlpbench.data.files.limits import MAX_CLASSES, check_shape
from mlpbench.data.files.numbers import parse
from mlpbench.data.table import Column, Table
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


def with_commonest_levels(frame: pd.DataFrame, columns: tuple[Column, ...], most: int) -> tuple[Column, ...]:
    """Each text column with at most that many categories, sorted so that the order of the rows cannot matter."""
    kept = []
    for column, (_, cells) in zip(columns, frame.items(), strict=True):
        if column.levels is not None:
            counts = cells.dropna().astype(str).value_counts().sort_index().sort_values(ascending=False, kind="stable")
            column = Column(column.name, tuple(sorted(counts.index[:most])))
        kept.append(column)
    return tuple(kept)


def values_of(frame: pd.DataFrame, columns: tuple[Column, ...]) -> FloatArray:
    """[row, column]. A category that its column does not list counts as missing."""
    values = np.empty((len(columns), len(frame)))
    for column, (_, cells), out in zip(columns, frame.items(), values, strict=True):
        if column.levels is None:
            out[:] = _numbers(column.name, cells)
        else:
            out[:] = _places(column.levels, cells)
    return values.T


def frame_of(columns: tuple[Column, ...], values: FloatArray) -> pd.DataFrame:
    """Text columns are categorical."""
    series = []
    for column, cells in zip(columns, values.T, strict=True):
        if column.levels is not None:
            cells = pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), column.levels)
        series.append(pd.Series(cells, name=column.name))
    return pd.concat(series, axis=1)


def _places(levels: tuple[str, ...], cells: pd.Series) -> FloatArray:
    """A file's categories 1 and TRUE reach pandas as 1.0 and True, so cells that are no text also match by value."""
    codes, distinct = pd.factorize(cells.astype(str).where(cells.notna()))
    by_spelling = {level: place for place, level in enumerate(levels)}
    by_value = {}
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.infer_dtype(cells) == "boolean":
        by_value = {_plain_value(level): place for level, place in by_spelling.items()}
    places = [by_spelling.get(cell, by_value.get(_plain_value(cell), np.nan)) for cell in distinct]
    return np.asarray(np.array([*places, np.nan], np.float64)[codes])  # a missing cell's code is -1


def _plain_value(text: str) -> float | str:
    value = parse(text, ".")
    return text.casefold() if value is None else value


def _numbers(name: str, cells: pd.Series) -> FloatArray:
    try:
        numbers: FloatArray = pd.to_numeric(cells).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} must hold numbers: {error}") from error
    if np.isinf(numbers).any():
        raise InputError(f"column {name!r} is infinite in row {np.argmax(np.isinf(numbers))}")
    return numbers
