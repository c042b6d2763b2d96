"""A target of any size, in units that a learner can work with."""

from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import FloatArray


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
