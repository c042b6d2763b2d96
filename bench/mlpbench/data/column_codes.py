"""The ways to turn one column's values into inputs [row, input]. Their fields are part of the model format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.times import DAY

# A value this many deviations from the training rows saturates every unit already; float32 must hold it.
MAX_DEVIATIONS = 1e6
YEAR = 365.2425 * DAY


class Code(Protocol):
    @property
    def width(self) -> int: ...

    def apply(self, column: FloatArray) -> FloatArray: ...


@dataclass(frozen=True, eq=False)
class ColumnCode:
    """A scaled number, or a scaled flag for each category."""

    levels: FloatArray | None  # one input for each of these, or None to keep the number
    fill: float
    magnitude: float
    mean: FloatArray
    deviation: FloatArray

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)

    def apply(self, column: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            scaled = (expand(column, self.levels, self.fill) / self.magnitude - self.mean) / self.deviation
        return np.asarray(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))


@dataclass(frozen=True, eq=False)
class Lookup:
    """A row of inputs for each category."""

    inputs: Array  # [category + 1, input]; the last row is for a missing cell

    @property
    def width(self) -> int:
        return int(self.inputs.shape[1])

    def apply(self, column: FloatArray) -> FloatArray:
        return np.asarray(self.inputs[np.where(column < len(self.inputs), column, -1).astype(np.int64)])


@dataclass(frozen=True, eq=False)
class Derived:
    """A number that is made from the column, such as the hour of a date."""

    quantity: str  # in QUANTITIES
    code: Code

    @property
    def width(self) -> int:
        return self.code.width

    def apply(self, column: FloatArray) -> FloatArray:
        return self.code.apply(QUANTITIES[self.quantity](column))


@dataclass(frozen=True, eq=False)
class SideBySide:
    """With no codes, the column gives no input."""

    codes: tuple[Code, ...]

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    def apply(self, column: FloatArray) -> FloatArray:
        return np.hstack([np.empty((len(column), 0)), *(code.apply(column) for code in self.codes)])


def expand(column: FloatArray, levels: FloatArray | None, fill: float) -> FloatArray:
    """[row, input]. A missing or unseen level sets none of its column's inputs."""
    if levels is None:
        return np.where(np.isnan(column), fill, column)[:, None]
    return np.asarray(column[:, None] == levels, np.float64)


def _wave(period: float, shift: float) -> Callable[[FloatArray], FloatArray]:
    """Two waves a quarter apart join a cycle's ends. They are triangles, for a sine's last bits depend on the CPU."""
    return lambda seconds: np.abs((seconds + shift * period) % period / period - 0.5)


def _day_of_month(seconds: FloatArray) -> FloatArray:
    days = (np.nan_to_num(seconds) // DAY).astype("datetime64[D]")
    return np.where(np.isnan(seconds), np.nan, (days - days.astype("datetime64[M]")).astype(np.float64))


QUANTITIES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "is missing": lambda values: np.isnan(values).astype(np.float64),
    "time of year": lambda seconds: seconds % YEAR,
    "winter": _wave(YEAR, 0),
    "autumn": _wave(YEAR, 0.25),
    "day of month": _day_of_month,
    "weekday": lambda seconds: seconds // DAY % 7,
    "time of day": lambda seconds: seconds % DAY,
    "night": _wave(DAY, 0),
    "evening": _wave(DAY, 0.25),
}
