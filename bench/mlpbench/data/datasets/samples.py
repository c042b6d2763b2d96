"""The named datasets as arrays for a user's own code."""

from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.folds import TEST_SHARE, hold_out
from mlpbench.core.seeds import Seed
from mlpbench.data.datasets.load import load
from mlpbench.data.table import SCALINGS, Digits


@dataclass(frozen=True, eq=False)
class Samples:
    """All rows of a dataset, with its test rows marked.

    Attributes
    ----------
    name : str
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)
    is_test : ndarray of bool
        The papers' test rows; for digits, the hard test; for a suite's set, one fixed fifth.
    feature_names : list of str
    X_train, y_train, X_test, y_test : ndarray
        The two sides of `is_test`.

    Examples
    --------
    >>> data = load_dataset("ripley")
    >>> len(data.X), len(data.X_train), len(data.X_test)
    (1250, 250, 1000)
    """

    name: str
    X: FloatArray
    y: Array
    is_test: BoolArray
    feature_names: list[str]

    @property
    def X_train(self) -> FloatArray:
        return self.X[~self.is_test]

    @property
    def y_train(self) -> Array:
        return self.y[~self.is_test]

    @property
    def X_test(self) -> FloatArray:
        return self.X[self.is_test]

    @property
    def y_test(self) -> Array:
        return self.y[self.is_test]


def load_dataset(name: str, scaling: str = "distorting") -> Samples:
    """A bundled or fetched dataset as arrays.

    Parameters
    ----------
    name : str
        One that ``mlpbench datasets`` lists.
    scaling : {"distorting", "non_distorting"}, default="distorting"
        Which 8×8 images of the digits.

    Returns
    -------
    Samples
        Numbers are unscaled, with NaN where one is missing. Text is one-hot.

    Examples
    --------
    >>> load_dataset("tictactoe").feature_names[:2], load_dataset("uci/sonar").X.shape
    (['top_left=b', 'top_left=o'], (208, 60))
    """
    if scaling not in SCALINGS:
        raise InputError(f"scaling must be one of {', '.join(SCALINGS)}, not {scaling!r}")
    data = load(name)
    if isinstance(data, Digits):
        x, pixels = data.inputs(scaling, np.arange(len(data))), [f"pixel_{index}" for index in range(64)]
        return Samples(data.name, x, data.labels.astype(np.int64), data.is_hard.copy(), pixels)
    inputs, names = [], []
    for column, values in zip(data.columns, data.values.T, strict=True):
        if column.levels is None:
            inputs.append(values)
            names.append(column.name)
        else:
            inputs += [values == place for place in range(len(column.levels))]
            names += [f"{column.name}={level}" for level in column.levels]
    is_test = hold_out(data.labels, TEST_SHARE, Seed(0).child("test")) if data.is_test is None else data.is_test.copy()
    x = np.column_stack(inputs).astype(np.float64)
    return Samples(data.name, x, data.named_targets, is_test, names)
