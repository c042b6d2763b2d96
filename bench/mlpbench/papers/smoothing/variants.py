"""MLP_ST with another λ, for the claims that its form matters little and that certain rows matter.

Each other bell has the Gaussian's peak at μ, and falls to one half where the Gaussian does on either side.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.stats.verdicts import Assertion, Beats, Within
from mlpbench.methods.smoothing.emphasized import TargetSmoothing, Values, emphasis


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


# Ranges of the auxiliary net's |e|, which is 1 on its border. The paper draws no lines, so these are ours.
ROWS = {"easy": (0.0, 0.5), "border": (0.5, 1.5), "wrong": (1.0, np.inf), "far_wrong": (1.5, np.inf)}


class Overruled(TargetSmoothing):
    """MLP_ST with one λ for some rows. At 0 they follow the auxiliary net, and at 1 they keep their target."""

    def __init__(self, rows: str, kept: int) -> None:
        self.name = f"mlp_st_{rows}_rows_at_{kept}"
        self.low, self.high = ROWS[rows]
        self.kept = kept

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        is_overruled = (self.low <= np.abs(error)) & (np.abs(error) < self.high)
        return np.where(is_overruled, self.kept, emphasis(error, mu, alpha1, alpha2))


class Rival(NamedTuple):
    """What the published MLP_ST is set against."""

    method: Overruled
    words: str = ""
    assertion: Callable[[float], Assertion] = Beats


class RowReading(NamedTuple):
    key: str
    text: str
    rivals: tuple[Rival, ...]


ROW_READINGS = {
    "ripley": RowReading("wrong-rows-matter", "Rows with large errors help", (Rival(Overruled("far_wrong", 0)),)),
    "ionosphere": RowReading(
        "border-rows-matter", "Rows near the border are essential", (Rival(Overruled("border", 0)),)
    ),
    "tictactoe": RowReading(
        "easy-rows-matter-less",
        "Only the easy rows need less attention",
        (
            Rival(Overruled("easy", 1), "less for easy rows helps"),
            Rival(Overruled("wrong", 1), "wrong rows can keep all", Within.around_zero),
        ),
    ),
}
