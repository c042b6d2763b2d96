"""A positive target with a long tail, such as a price or a count, is learnt as the log of its mean."""

from dataclasses import dataclass

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_exp, portable_log, portable_power
from mlpbench.core.arrays import FloatArray
from mlpbench.core.target_scale import TargetScale

# Of the Tweedie loss. At 1 it is Poisson's, and at 2 the gamma's, which counts every error in proportion.
POWER = 1.5

LEAST_VARIATION, LEAST_SKEWNESS = 0.7, 1.2  # the deviation over the mean; and the third standardised moment
HIGHEST_ANSWER = 4  # times the highest training target
MOST_CORRECTION = 1.25


def has_long_tail(y: FloatArray) -> bool:
    if y.min() < 0 or len(np.unique(y)) < 3:
        return False
    scale = TargetScale.of(y)
    standardised = scale.standardised(y)
    skewness = np.mean(standardised * standardised * standardised)
    return bool(scale.deviation >= LEAST_VARIATION * scale.mean and skewness >= LEAST_SKEWNESS)


@dataclass(frozen=True)
class LogScale:
    """Its fields are part of the model format."""

    unit: float  # the answer for a score of 0
    highest_score: float

    @classmethod
    def of(cls, y: FloatArray) -> "LogScale":
        """In this unit a row's curvature is about 1, as under the squared error, so the members' settings suit both."""
        mean = TargetScale.of(y).mean
        typical = portable_power(np.mean(portable_power(y / mean, 2 - POWER), keepdims=True), 1 / (2 - POWER))
        unit = mean * float(typical.astype(np.float32)[0])
        return cls(unit, float(portable_log(HIGHEST_ANSWER * (y.max(keepdims=True) / unit))[0]))

    def in_units(self, outputs: FloatArray) -> FloatArray:
        return self.unit * portable_exp(np.minimum(outputs, self.highest_score))

    def keeping_the_total(self, scores: FloatArray, y: FloatArray, weights: FloatArray) -> "LogScale":
        """A mean of logs falls short of the mean. `scores` are out of fold."""
        ratio = (weights * (y / self.unit)).sum() / (weights * (self.in_units(scores) / self.unit)).sum()
        return LogScale(
            self.unit * round(float(np.clip(ratio, 1 / MOST_CORRECTION, MOST_CORRECTION)), 3), self.highest_score
        )
