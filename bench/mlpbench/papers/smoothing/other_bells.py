"""MLP_ST with other forms of λ, for the claim that the form matters little.

Each has the Gaussian's peak at μ, and falls to one half where the Gaussian does on either side.
"""

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.methods.smoothing.emphasized import TargetSmoothing, Values


def _half_widths_from_peak(error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
    distance = np.abs(error) - mu
    half_width = np.sqrt(np.log(2) * np.where(distance <= 0, alpha1, alpha2))
    return np.asarray(np.abs(distance) / half_width)


class TriangularSmoothing(TargetSmoothing):
    name = "triangle"

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return np.asarray(np.maximum(0, 1 - _half_widths_from_peak(error, mu, alpha1, alpha2) / 2))


class CauchySmoothing(TargetSmoothing):
    name = "cauchy"

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return 1 / (1 + _half_widths_from_peak(error, mu, alpha1, alpha2) ** 2)


OTHER_BELLS = (TriangularSmoothing(), CauchySmoothing())
