"""The ways to turn one column's values into inputs [row, input]. Their fields are part of the model format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.data.columns.times import DAY

# A value this many deviations from the training rows saturates every unit already; float32 must hold it.
MAX_DEVIATIONS = 1e6
ROWS_AT_ONCE = 2048
YEAR = 365.2425 * DAY


class ColumnEncoder(Protocol):
    @property
    def width(self) -> int: ...

    def apply(self, column: FloatArray) -> FloatArray: ...


@dataclass(frozen=True, eq=False)
class ScaledColumn:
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
        return scaled(expand(column, self.levels, self.fill), self.fill, self.magnitude, self.mean, self.deviation)


@dataclass(frozen=True, eq=False)
class Lookup:
    """A row of inputs for each category."""

    inputs: Array  # [category, input]; then a row for an unseen one, unless it counts as missing; and last, for missing

    @property
    def width(self) -> int:
        return int(self.inputs.shape[1])

    def apply(self, column: FloatArray) -> FloatArray:
        return np.asarray(self.inputs[np.where(column < len(self.inputs), column, -1).astype(np.int64)])


@dataclass(frozen=True, eq=False)
class Derived:
    """A number that is made from the column, such as the hour of a date."""

    quantity: str  # in QUANTITIES
    code: ColumnEncoder

    @property
    def width(self) -> int:
        return self.code.width

    def apply(self, column: FloatArray) -> FloatArray:
        return self.code.apply(QUANTITIES[self.quantity](column))


@dataclass(frozen=True, eq=False)
class SideBySide:
    """With no codes, the column gives no input."""

    codes: tuple[ColumnEncoder, ...]

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    def apply(self, column: FloatArray) -> FloatArray:
        return np.hstack([np.empty((len(column), 0)), *(code.apply(column) for code in self.codes)])


class EncodingPlan:
    """Applies every column's code. The scaled numbers go together, which for a few rows is many times as quick."""

    def __init__(self, codes: Sequence[ColumnEncoder]) -> None:
        self._columns, self._others, numbers, start = len(codes), [], [], 0
        for column, code in enumerate(codes):
            for part in code.codes if isinstance(code, SideBySide) else (code,):
                if isinstance(part, ScaledColumn) and part.levels is None:
                    numbers.append((column, start, part.fill, part.magnitude, part.mean[0], part.deviation[0]))
                else:
                    self._others.append((column, slice(start, start + part.width), part))
                start += part.width
        # With no input at all, a net still learns the classes' shares from its biases.
        self.width = max(start, 1)
        sources, places, *self._scaling = np.array(numbers, np.float64).reshape(-1, 6).T
        self._sources, self._places = sources.astype(np.intp), places.astype(np.intp)

    def inputs_of(self, values: FloatArray, scale: float) -> FloatArray:
        if values.shape[1] != self._columns:
            raise ValueError(f"expected {self._columns} columns, not {values.shape[1]}")
        x = np.zeros((len(values), self.width), np.float32)
        for first in range(0, len(values), ROWS_AT_ONCE):
            rows, inputs = values[first : first + ROWS_AT_ONCE], x[first : first + ROWS_AT_ONCE]
            inputs[:, self._places] = scaled(rows[:, self._sources], *self._scaling) * scale
            for column, places, code in self._others:
                inputs[:, places] = code.apply(rows[:, column]) * scale
        return x


def scaled(numbers: FloatArray, fill: Any, magnitude: Any, mean: Any, deviation: Any) -> FloatArray:
    with np.errstate(over="ignore"):
        deviations = (np.where(np.isnan(numbers), fill, numbers) / magnitude - mean) / deviation
    return np.asarray(deviations.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))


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


def _order_of_magnitude(values: FloatArray) -> FloatArray:
    """A signed logarithm that is linear between powers of two, and so the same on every CPU. The smallest is near 0."""
    fractions, powers = np.frexp(np.abs(values))
    return np.asarray(np.sign(values) * (powers + 2 * fractions + 1074))


QUANTITIES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "is missing": lambda values: np.isnan(values).astype(np.float64),
    "order of magnitude": _order_of_magnitude,
    "time of year": lambda seconds: seconds % YEAR,
    "winter": _wave(YEAR, 0),
    "autumn": _wave(YEAR, 0.25),
    "day of month": _day_of_month,
    "weekday": lambda seconds: seconds // DAY % 7,
    "time of day": lambda seconds: seconds % DAY,
    "night": _wave(DAY, 0),
    "evening": _wave(DAY, 0.25),
}
