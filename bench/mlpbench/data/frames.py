"""Arrays and DataFrames as the sheet and the table that a file with the same content gives, and back."""

import re
from typing import Any

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import REGRESSION
from mlpbench.data.columns.schema import Column, unused_name
from mlpbench.data.columns.target import are_quantities, check_regression_target, look_continuous
from mlpbench.data.formats.arrow_text import ArrowText
from mlpbench.data.formats.layout import are_row_names
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import FRAME, MAX_CLASSES, Sheet, cell_text, check_shape
from mlpbench.data.reading import Reading
from mlpbench.data.table import Table
from mlpbench.data.training_rows import read_frame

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


def _as_cells(series: pd.Series) -> Any:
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
    return ArrowText.of([*map(cell_text, distinct.tolist()), ""], codes % (len(distinct) + 1))  # missing is -1


def read_arrays(name: str, X: Any, y: Any, groups: Any, options: ReadOptions) -> Reading:
    """Classes are numbered in order of first appearance, as in a file."""
    frame, y, groups = as_frame(X), for_scikit_learn(y), for_scikit_learn(groups)
    if np.ndim(y) != 1 or len(y) != len(frame):
        raise InputError(f"{name}: y must hold one label for each of X's {len(frame):,} rows")
    check_shape(*frame.shape)
    refuse_missing_times(y, f"{name}: y")
    labels, classes = pd.factorize(np.asarray(y, object))
    if (labels < 0).any():
        raise InputError(f"{name}: the label of row {np.argmax(labels < 0)} is missing")
    more: dict[str, Any] = {} if groups is None else {"groups": _numbered_groups(name, groups, len(frame))}
    values = np.asarray(pd.to_numeric(pd.Series(classes, dtype=object), errors="coerce"), np.float64)
    if options.task == REGRESSION.name or (options.task is None and _holds_quantities(y, values[labels], frame)):
        numbers = _regression_target(name, values, classes, labels)
        return read_frame(name, frame, (), np.zeros(len(frame), int), options, y=numbers, **more)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{name}: y must have 2 to {MAX_CLASSES} classes, not {len(classes):,}")
    return read_frame(name, frame, tuple(map(str, classes)), labels.astype(np.int64), options, **more)


def time_options(time: object) -> dict[str, Any]:
    """Python's one argument, as the command line's two options."""
    if time is None or time is False:
        return {} if time is None else {"no_time": True}
    if time is True or not isinstance(time, str | int):
        raise InputError(f"time must be a column's name, None to look for one, or False, not {type(time).__name__}")
    return {"time": str(time)}


def refuse_missing_times(y: Any, name: str) -> None:
    """As a number, NaT is -9.2e18."""
    if (given := np.asarray(y)).dtype.kind in "mM" and np.isnat(given).any():
        raise InputError(f"{name} is missing (NaT) in row {np.argmax(np.isnat(given))}; leave such rows out")


def _holds_quantities(y: Any, values: FloatArray, frame: pd.DataFrame) -> bool:
    """By the rule for files. `values` are NaN where `y` has words."""
    is_word = np.isnan(values)
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) or 2 * is_word.sum() > len(values):
        return False
    if look_continuous(values[~is_word], len(values)):
        return not is_word.any() or len(np.unique(values)) > min(MAX_CLASSES, len(values) // 2)
    columns = (cells.to_numpy(np.float64, na_value=np.nan) for _, cells in frame.select_dtypes("number").items())
    return not is_word.any() and are_quantities(str(getattr(y, "name", None) or "y"), values, columns)


def _regression_target(name: str, values: FloatArray, spellings: Array, labels: IntArray) -> FloatArray:
    if not np.isfinite(values).all():
        row = int(np.argmax(~np.isfinite(values)[labels]))
        what = "text" if np.isnan(values[labels[row]]) else "infinite"
        raise InputError(f"{name}: y must hold finite numbers, and {spellings[labels[row]]!r} in row {row} is {what}")
    check_regression_target(values, f"{name}: y")
    return values[labels]


def _numbered_groups(name: str, groups: Any, rows: int) -> IntArray:
    numbers = pd.factorize(np.asarray(groups, object).ravel())[0]
    if len(numbers) != rows or (numbers < 0).any():
        raise InputError(f"{name}: groups must name a group for each of the {rows:,} rows")
    return np.asarray(numbers, np.int64)
