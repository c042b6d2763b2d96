"""A clear trend in a date. It is taken out before the members learn, for they would level off where it goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_exp, portable_log
from mlpbench.core.arrays import FloatArray
from mlpbench.core.target_scale import TargetScale

FEWEST_ROWS, FEWEST_DATES = 20, 5
SAMPLED_ROWS, MOST_INPUTS = 5000, 100
PENALTY = 0.003  # for each row, on the other inputs alone; so where a cycle could stand in for the trend, it does not
LARGEST_INPUT = 5.0  # in deviations

# A trend is clear if a line explains this share of the variance between that many periods, and the later half of them
# still has this share of its slope. A step or a plateau fails that.
PERIODS, EXPLAINED, LASTING = 8, 0.85, 0.25

HORIZON = 2  # it goes on for that many times the training rows' span, so that an absurd date gives no absurd answer
DIGITS = 3  # the last bits of a CPU's solver are far below these


@dataclass(frozen=True)
class Trend:
    """Its fields are part of the model format."""

    input: int
    first: float  # the training rows' range of that input
    last: float
    rise: float  # over that range, in the target's units or in its log
    is_exponential: bool

    def removed(self, y: FloatArray, x: FloatArray) -> FloatArray:
        return y / portable_exp(self._at(x)) if self.is_exponential else y - self._at(x)

    def restored(self, answers: FloatArray, x: FloatArray) -> FloatArray:
        return answers * portable_exp(self._at(x)) if self.is_exponential else answers + self._at(x)

    def _at(self, x: FloatArray) -> FloatArray:
        way = (x[:, self.input].astype(np.float64) - self.first) / (self.last - self.first)
        horizon = HORIZON / 4 if self.is_exponential else HORIZON
        return np.asarray(self.rise * (way.clip(-horizon, 1 + horizon) - 0.5))


def find_trend(
    x: FloatArray, y: FloatArray, weights: FloatArray, dates: Sequence[int], is_exponential: bool
) -> Trend | None:
    """In the first of the inputs `dates` that has one."""
    if not dates or len(y) < FEWEST_ROWS:
        return None
    if is_exponential:
        y = y / y.max()
        y = portable_log(y + (0 if y.min() else np.median(y[y > 0]) / 2))
    scale, sample = TargetScale.of(y), slice(None, None, 1 + len(y) // SAMPLED_ROWS)
    for date in dates:
        first, last = float(x[:, date].min()), float(x[:, date].max())
        if len(np.unique(x[sample, date])) < FEWEST_DATES:
            continue
        way = (x[sample, date].astype(np.float64) - first) / (last - first)
        rise, partial = _fit(way, np.delete(x[sample], date, axis=1), scale.standardised(y[sample]), weights[sample])
        if _is_clear(way, partial, weights[sample], rise):
            return Trend(date, first, last, round(rise, DIGITS) * scale.deviation, is_exponential)
    return None


def _fit(way: FloatArray, others: FloatArray, y: FloatArray, weights: FloatArray) -> tuple[float, FloatArray]:
    """By ridge regression: the slope along `way`, and what the other inputs leave of `y`."""
    others = others[:, np.ptp(others, axis=0) > 0].astype(np.float64)
    others = ((others - others.mean(axis=0)) / others.std(axis=0)).clip(-LARGEST_INPUT, LARGEST_INPUT)
    others = others[:, np.argsort(-np.abs(y @ others).round(DIGITS), kind="stable")[:MOST_INPUTS]]
    design = np.column_stack([way, np.ones(len(y)), others])
    weighted, penalties = design.T * weights, np.r_[1e-9, 1e-9, np.full(others.shape[1], 1 + PENALTY * weights.sum())]
    slopes = np.linalg.solve(weighted @ design + np.diag(penalties), weighted @ y)
    return float(slopes[0]), y - others @ slopes[2:]


def _is_clear(way: FloatArray, y: FloatArray, weights: FloatArray, rise: float) -> bool:
    distinct, ranks = np.unique(way, return_inverse=True)
    period = ranks * min(PERIODS, len(distinct)) // len(distinct)
    when, level = (np.bincount(period, weights * values) / np.bincount(period, weights) for values in (way, y))
    if abs(rise) < 10.0**-DIGITS or not np.ptp(level):
        return False
    later_rise = np.polyfit(when[len(when) // 2 :], level[len(when) // 2 :], 1)[0]
    return bool(np.corrcoef(when, level)[0, 1] ** 2 >= EXPLAINED and later_rise / rise >= LASTING)
