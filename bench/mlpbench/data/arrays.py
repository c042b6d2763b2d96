"""X, y and groups from Python, as the table that their file would give."""

from typing import Any

import numpy as np
import pandas as pd

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.task_types import REGRESSION
from mlpbench.data.columns.counts import are_amounts
from mlpbench.data.columns.target import check_regression_target, look_continuous
from mlpbench.data.formats.limits import MAX_CLASSES, check_shape
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.frames import as_frame, for_scikit_learn
from mlpbench.data.reading import Reading
from mlpbench.data.training_rows import read_frame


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
    if options.task == REGRESSION.name or (options.task is None and _holds_amounts(y, values[labels], frame)):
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


def _holds_amounts(y: Any, values: FloatArray, frame: pd.DataFrame) -> bool:
    """By the rule for files. `values` are NaN where `y` has words."""
    is_word = np.isnan(values)
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) or 2 * is_word.sum() > len(values):
        return False
    if look_continuous(values[~is_word], len(values)):
        return not is_word.any() or len(np.unique(values)) > min(MAX_CLASSES, len(values) // 2)
    columns = (cells.to_numpy(np.float64, na_value=np.nan) for _, cells in frame.select_dtypes("number").items())
    return not is_word.any() and are_amounts(str(getattr(y, "name", None) or "y"), values, columns)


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
