"""X, y and groups from Python, as the table that their file would give."""

from typing import Any

import numpy as np
import pandas as pd

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.task_types import REGRESSION
from mlpbench.data.columns.target import check_regression_target, look_continuous
from mlpbench.data.formats.limits import MAX_CLASSES, MIN_CLASS_ROWS, check_shape
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.frames import as_frame
from mlpbench.data.reading import Reading
from mlpbench.data.training_rows import read_frame


def read_arrays(name: str, X: Any, y: Any, groups: Any, options: ReadOptions) -> Reading:
    """Classes are numbered in order of first appearance, as in a file."""
    frame = as_frame(X)
    if np.ndim(y) != 1 or len(y) != len(frame):
        raise InputError(f"{name}: y must hold one label for each of X's {len(frame):,} rows")
    check_shape(*frame.shape)
    labels, classes = pd.factorize(np.asarray(y, object))
    if (labels < 0).any():
        raise InputError(f"{name}: the label of row {np.argmax(labels < 0)} is missing")
    more: dict[str, Any] = {} if groups is None else {"groups": _numbered_groups(name, groups, len(frame))}
    values = np.asarray(pd.to_numeric(pd.Series(classes, dtype=object), errors="coerce"), np.float64)
    if options.task == REGRESSION.name or (options.task is None and _is_continuous(values, labels)):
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


def _is_continuous(values: FloatArray, labels: IntArray) -> bool:
    """As in a file, but whatever could be trained on as classes stays classes."""
    counts = np.bincount(labels)
    could_be_classes = len(counts) <= MAX_CLASSES and 2 * counts[counts < MIN_CLASS_ROWS].sum() <= len(labels)
    return not could_be_classes and look_continuous(values[~np.isnan(values)], len(labels))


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
