"""The named datasets as arrays for a user's own code."""

from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, BoolArray, FloatArray
from mlpbench.data.dataset import SCALINGS, Digits
from mlpbench.data.encoding import Encoder
from mlpbench.data.load import load
from mlpbench.errors import InputError


@dataclass(frozen=True, eq=False)
class Samples:
    """All rows, with the papers' test rows marked. For digits those are the hard test."""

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
    """Unscaled numeric features, Tic-tac-toe's one-hot. `scaling` picks the digits' 8×8 images."""
    if scaling not in SCALINGS:
        raise InputError(f"scaling must be one of {', '.join(SCALINGS)}, not {scaling!r}")
    data = load(name)
    if isinstance(data, Digits):
        x, pixels = data.inputs(scaling, np.arange(len(data))), [f"pixel_{index}" for index in range(64)]
        return Samples(data.name, x, data.labels.astype(np.int64), data.is_hard.copy(), pixels)
    assert data.is_test is not None
    one_hot = [column.levels is not None for column in data.columns]
    x = Encoder.fit(data.values, one_hot, standardise=False)(data.values) if any(one_hot) else data.values
    names = [
        f"{column.name}={level}" if level else column.name for column in data.columns for level in column.levels or [""]
    ]
    return Samples(data.name, x.astype(np.float64), np.array(data.classes)[data.labels], data.is_test.copy(), names)
