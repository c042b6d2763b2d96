"""Arrays and DataFrames as the sheet of cells that a file with the same content gives, and back."""

import re
from typing import Any

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.data.columns.schema import Column, unused_name
from mlpbench.data.formats.layout import are_row_names
from mlpbench.data.formats.sheet import FRAME, Sheet, cell_text
from mlpbench.data.table import Table

EXACT_IN_A_FLOAT = 2**53  # longer codes are kept as text


def is_frame(X: Any) -> bool:
    if narwhals.dependencies.is_polars_lazyframe(X):
        raise InputError("a LazyFrame has no rows yet; pass what its `collect()` gives")
    return isinstance(X, pd.DataFrame) or narwhals.dependencies.is_into_dataframe(X)


def as_frame(X: Any) -> pd.DataFrame:
    """From pandas, polars, Arrow, an array or a list of rows."""
    if isinstance(X, pd.DataFrame):
        return X
    if is_frame(X):
        other = narwhals.from_native(X, eager_only=True)
        return pd.DataFrame({name: _as_series(other[name]) for name in other.columns})
    if np.ndim(X) != 2:
        raise InputError("X must be a DataFrame, or a dense array with a row for each sample")
    return pd.DataFrame(X)


def for_scikit_learn(given: Any) -> Any:
    """A frame or a series of another library as one of pandas, for NumPy cannot take all their types."""
    if narwhals.dependencies.is_polars_series(given):
        return _as_series(narwhals.from_native(given, series_only=True)).infer_objects().rename(given.name)
    return as_frame(given) if is_frame(given) else given


def sheet_of(X: Any, name: str = "X") -> Sheet:
    frame = as_frame(X)
    has_header = frame.columns.tolist() != list(range(frame.shape[1]))
    titles = [str(title).strip() if has_header else "" for title in frame.columns]
    series = [one for _, one in frame.items()]
    sheet = Sheet(
        FRAME,
        [title or f"column {index}" for index, title in enumerate(titles)],
        [_as_cells(one) for one in series],
        range(len(frame)),
        has_header,
        declared_text={index for index, one in enumerate(series) if isinstance(one.dtype, pd.CategoricalDtype)},
        origin=name,
    )
    # What pandas and polars make of the unnamed first column that a file's reader ignores.
    if has_header and re.fullmatch("(Unnamed: 0)?", titles[0]) and are_row_names(list(map(str, series[0]))):
        sheet.ignore_row_names()
    return sheet


def frame_of(columns: tuple[Column, ...], values: FloatArray) -> pd.DataFrame:
    """Each column in pandas' type for its kind."""
    series = [_typed(column, cells).rename(column.name) for column, cells in zip(columns, values.T, strict=True)]
    return pd.concat(series, axis=1)


def raw_frames(table: Table, training_rows: IntArray, test_rows: IntArray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For a learner that handles categories and missing cells itself. Times are seconds, as few take anything else."""
    names: list[str] = []
    for column in table.columns:
        names.append(unused_name(re.sub(r'[][{}<>":,]', "_", column.name), names))  # which tree libraries refuse
    columns = tuple(Column(name, column.levels) for name, column in zip(names, table.columns, strict=True))
    training, test = frame_of(columns, table.values[training_rows]), frame_of(columns, table.values[test_rows])
    for name in training.select_dtypes("category"):  # only training rows may name a category
        known = sorted(training[name].dropna().unique())
        training[name], test[name] = training[name].cat.set_categories(known), test[name].cat.set_categories(known)
    return training, test


def _typed(column: Column, values: FloatArray) -> pd.Series:
    if column.levels is not None:
        return pd.Series(pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), column.levels))
    if not column.time:
        return pd.Series(values)
    microseconds = (values * 1e6).round().astype("timedelta64[us]")
    if column.time == "duration":
        return pd.Series(microseconds)
    moments = pd.Series(np.datetime64(0, "us") + microseconds)
    return moments.dt.time if column.time == "time" else moments


def _as_series(column: Any) -> pd.Series:
    if column.dtype in (narwhals.Int128, narwhals.UInt128):  # which NumPy lacks
        return pd.Series(column.to_list(), dtype=object)
    if column.dtype.is_integer() and column.null_count():
        return pd.Series(pd.array(column.to_list()))
    if column.dtype.is_numeric() and column.dtype != narwhals.Decimal:
        return pd.Series(column.to_numpy())
    is_categorical = column.dtype in (narwhals.Categorical, narwhals.Enum)
    return pd.Series(column.to_list(), dtype="category" if is_categorical else object)


def _as_cells(series: pd.Series) -> Array:
    """Plain numbers stay numbers. All else is written as a file would hold it."""
    series = series.infer_objects() if series.dtype == object else series
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return np.asarray(series)
    if series.dtype.kind in "biuf" and not (series.dtype.kind in "iu" and (series.abs() > EXACT_IN_A_FLOAT).any()):
        return np.asarray(series.to_numpy(np.float64, na_value=np.nan))
    if series.dtype == object:  # which may hold what cannot be hashed
        cells = zip(series.tolist(), series.isna().tolist(), strict=True)
        return np.array(["" if is_missing else cell_text(cell) for cell, is_missing in cells], StringDType())
    codes, distinct = pd.factorize(series)
    return np.asarray(np.array([*map(cell_text, distinct.tolist()), ""], StringDType())[codes])  # missing is -1
