"""Features to net inputs: imputation, one-hot coding and standardising, fitted on training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.data.variation import varies

# A value this many deviations from the training rows saturates every unit already; float32 must hold it.
MAX_DEVIATIONS = 1e6


@dataclass(frozen=True, eq=False)
class ColumnCode:
    levels: FloatArray | None  # one input for each of these, or None to keep the number
    fill: float
    magnitude: float
    mean: FloatArray
    deviation: FloatArray

    def apply(self, column: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            scaled = (_expand(column, self.levels, self.fill) / self.magnitude - self.mean) / self.deviation
        return np.asarray(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))


_ColumnCode = ColumnCode  # its name in released pickles


@dataclass(frozen=True, eq=False)
class Encoder:
    codes: tuple[ColumnCode, ...]
    scale: float = 1.0

    @classmethod
    def fit(
        cls, values: FloatArray, one_hot: Sequence[bool], standardise: bool = True, scale: float = 1.0
    ) -> "Encoder":
        pairs = zip(values.T, one_hot, strict=True)
        return cls(tuple(_fit_column(column, is_text, standardise) for column, is_text in pairs), scale)

    @property
    def column_of_input(self) -> IntArray:
        widths = [1 if code.levels is None else len(code.levels) for code in self.codes]
        return np.repeat(np.arange(len(widths)), widths)

    def __call__(self, values: FloatArray) -> FloatArray:
        parts = zip(self.codes, values.T, strict=True)
        return np.vstack([(code.apply(column).T * self.scale).astype(np.float32) for code, column in parts]).T.copy()


def _fit_column(column: FloatArray, one_hot: bool, standardise: bool) -> ColumnCode:
    known = column[~np.isnan(column)]
    levels = np.unique(known) if one_hot and len(known) else None
    # Dividing by a power of two loses nothing, and keeps the squares of huge and tiny values in range.
    magnitude = 1.0 if one_hot or not known.any() else float(np.ldexp(0.5, np.frexp(np.abs(known).max())[1]))
    fill = float(np.median(known / magnitude)) * magnitude if len(known) else 0.0
    if not standardise:
        return ColumnCode(levels, fill, 1.0, np.zeros(1), np.ones(1))
    inputs = _expand(column, levels, fill) / magnitude
    # A constant input becomes 0 on every row: training says nothing about its other values.
    is_constant = np.ptp(inputs, axis=0) == 0 if levels is not None else not varies(known)
    deviation = np.where(is_constant, np.inf, inputs.std(axis=0))
    return ColumnCode(levels, fill, magnitude, inputs.mean(axis=0), deviation)


def _expand(column: FloatArray, levels: FloatArray | None, fill: float) -> FloatArray:
    """[row, input]. A missing or unseen level sets none of its column's inputs."""
    if levels is None:
        return np.where(np.isnan(column), fill, column)[:, None]
    return np.asarray(column[:, None] == levels, np.float64)
