"""A shortcut for new rows in which no cell needs a second thought. It gives what the whole reader would."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.data.columns.schema import Column, Schema
from mlpbench.data.columns.values import digest_of
from mlpbench.data.warnings.new_rows import BLANKED_BY_PANDAS

FEW_CELLS = 4000  # past this, a column at a time is quicker
LARGEST = 2.0**53


class _NotPlainError(Exception):
    pass


def plain_values(X: Any, schema: Schema, in_order: bool) -> FloatArray | None:
    """Of an array or a pandas frame with just the training table's features, in their order. Otherwise None."""
    is_frame = hasattr(X, "iloc") and hasattr(X, "columns")
    if not (is_frame or type(X) is np.ndarray) or X.ndim != 2 or not X.size:
        return None
    features = [name for name in schema.names if name != schema.target]
    if X.shape[1] != len(features) or schema.missing or (is_frame and not in_order and X.columns.tolist() != features):
        return None
    if not is_frame and X.dtype.kind not in "biufO":
        return None
    if not is_frame and X.size > FEW_CELLS:  # an array has no categories to gain on
        return None
    try:
        readers = _readers(schema, features)
        if X.size > FEW_CELLS:
            values = np.array([_column(X.iloc[:, at], read) for at, read in readers]).reshape(-1, len(X)).T
        else:
            rows = (X.to_numpy(object) if is_frame else X).tolist()
            values = np.array([[read(row[at]) for at, read in readers] for row in rows], np.float64)
    except _NotPlainError:
        return None
    return None if np.isnan(values).all(axis=1).any() else values


def _readers(schema: Schema, features: list[str]) -> list[tuple[int, Callable[[object], float]]]:
    places = {name: at for at, name in enumerate(features)}
    if len(places) < len(features) or schema.decimal != ".":
        raise _NotPlainError
    return [(places[column.name], _reader(column)) for column in schema.columns]


def _reader(column: Column) -> Callable[[object], float]:
    if column.time or column.is_percent or column.has_thousands_points or column.decimal == ",":
        raise _NotPlainError
    return _number if column.levels is None else partial(_category, column)


def _column(cells: Any, read: Callable[[object], float]) -> FloatArray:
    """Of a pandas Series. Each distinct category is read once."""
    if read is _number:
        if cells.dtype.kind not in "biuf":
            raise _NotPlainError
        numbers: FloatArray = cells.to_numpy(np.float64, na_value=np.nan)
        if (np.abs(numbers) >= LARGEST).any():
            raise _NotPlainError
        return numbers
    if cells.dtype == object and set(map(type, cells.dropna())) - {str}:  # 1 and True would count as one
        raise _NotPlainError
    codes, distinct = cells.factorize()
    return np.asarray(np.array([*map(read, distinct.tolist()), read(None) if codes.min() < 0 else np.nan])[codes])


def _number(cell: Any) -> float:
    if type(cell) not in (float, int, bool) or abs(cell) > LARGEST:
        raise _NotPlainError
    return cell  # type: ignore[no-any-return]


def _category(column: Column, cell: object) -> float:
    levels, stored = column.levels or (), digest_of if column.has_digests else str
    if cell is None or (type(cell) is float and math.isnan(cell)):
        if any(stored(spelling) in levels for spelling in ("", *BLANKED_BY_PANDAS)):
            raise _NotPlainError
        return math.nan
    spelling = repr(cell).removesuffix(".0") if type(cell) in (float, int, bool) else cell
    if type(spelling) is not str or (spelling := stored(spelling)) not in levels:
        raise _NotPlainError
    return levels.index(spelling)
