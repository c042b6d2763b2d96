"""A target of any size, in units that a learner can work with; and the bounds that no answer passes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mlpbench.core.arrays import FloatArray

Bounds: TypeAlias = tuple[float | None, float | None]
NO_BOUNDS: Bounds = (None, None)

LEAST_SHARE, FEWEST_ROWS = 0.05, 10


def magnitude_of(values: FloatArray) -> float:
    """Dividing by a power of two loses nothing, and keeps the squares of huge and tiny values in range."""
    return float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1])) if values.any() else 1.0


def root_mean_square(values: FloatArray) -> float:
    magnitude = magnitude_of(values)
    return magnitude * float(np.sqrt(np.mean(np.square(values / magnitude))))


@dataclass(frozen=True)
class TargetScale:
    mean: float
    deviation: float

    @classmethod
    def of(cls, y: FloatArray) -> "TargetScale":
        magnitude = magnitude_of(y)
        mean = magnitude * float(np.mean(y / magnitude))
        return cls(mean, root_mean_square(y - mean) or magnitude)

    def standardised(self, y: FloatArray) -> FloatArray:
        """Rounded, so that the target's unit does not show even in the last bits, which could tip a tree's split."""
        return np.asarray((y - self.mean) / self.deviation).round(9)

    def in_units(self, outputs: FloatArray) -> FloatArray:
        return np.asarray(outputs.astype(np.float64) * self.deviation + self.mean)


def bounds_of(y: FloatArray) -> Bounds:
    needed = max(LEAST_SHARE * len(y), FEWEST_ROWS)
    floor, ceiling = (float(end) if (y == end).sum() >= needed else None for end in (y.min(), y.max()))
    return floor, ceiling


def within(bounds: Bounds, values: FloatArray) -> FloatArray:
    return values if bounds == NO_BOUNDS else np.clip(values, *bounds)
