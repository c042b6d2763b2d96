"""The target's trend in time. It is taken out before the members learn, for they can only level off."""

from dataclasses import dataclass

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_exp, portable_log
from mlpbench.core.arrays import FloatArray
from mlpbench.core.target_scale import TargetScale

SAMPLED_ROWS, MOST_INPUTS = 5000, 100
PENALTY = 0.003  # for each row, on the other inputs alone
LARGEST_INPUT = 5.0  # in deviations
RECENT = 0.25  # of the training rows' span
HORIZON = 2  # it goes on for that many times their span, so that an absurd date gives no absurd answer
DIGITS = 3  # the last bits of a CPU's solver are far below these


@dataclass(frozen=True)
class Trend:
    """Its fields are part of the model format."""

    input: int
    first: float  # the training rows' range of that input
    last: float
    rise: float  # over that range, in the target's units or in its log
    is_exponential: bool
    later_rise: float | None = None  # past it, over as long again; with None, `rise` goes on at both ends

    def removed(self, y: FloatArray, x: FloatArray) -> FloatArray:
        return y / portable_exp(self._at(x)) if self.is_exponential else y - self._at(x)

    def restored(self, answers: FloatArray, x: FloatArray) -> FloatArray:
        return answers * portable_exp(self._at(x)) if self.is_exponential else answers + self._at(x)

    def for_members(self, x: FloatArray) -> FloatArray:
        """With no time outside the training rows' range, so that nothing goes on but what was tested."""
        if self.later_rise is None:
            return x
        x = x.copy()
        x[:, self.input] = x[:, self.input].clip(self.first, self.last)
        return x

    def way(self, x: FloatArray) -> FloatArray:
        """0 at the first training row, and 1 at the last."""
        return np.asarray((x[:, self.input].astype(np.float64) - self.first) / (self.last - self.first))

    def _at(self, x: FloatArray) -> FloatArray:
        horizon = HORIZON / 4 if self.is_exponential else HORIZON
        way = self.way(x).clip(-horizon, 1 + horizon)
        if self.later_rise is None:
            return np.asarray(self.rise * (way - 0.5))
        return np.asarray(self.rise * (way.clip(0, 1) - 0.5) + self.later_rise * (way - 1).clip(0))


def fit_trend(
    x: FloatArray, y: FloatArray, weights: FloatArray, time: int, is_exponential: bool, share: float
) -> Trend | None:
    """Along the input `time`. That share goes on of the slope which both the whole span and its recent part show."""
    first, last = float(x[:, time].min()), float(x[:, time].max())
    if first == last:
        return None
    if is_exponential:
        y = y / y.max()
        y = portable_log(y + (0 if y.min() else np.median(y[y > 0]) / 2))
    scale, rows = TargetScale.of(y), slice(None, None, 1 + len(y) // SAMPLED_ROWS)
    x, y, weights = x[rows], scale.standardised(y[rows]), weights[rows]
    way = (x[:, time].astype(np.float64) - first) / (last - first)
    unexplained = _left_by_others(way, y, weights, np.delete(x, time, axis=1))

    def rise_of(values: FloatArray, start: float = 0) -> float:
        its = weights * (way >= start)
        centred = way - np.average(way, weights=its)
        return round(float((its * centred) @ values / ((its * centred) @ centred + 1e-12)), DIGITS) * scale.deviation

    # Beside an input that follows the time, a slope can appear that the target does not have.
    rise = _shared(rise_of(unexplained), rise_of(y))
    recent_rise = rise_of(unexplained, min(1 - RECENT, np.unique(way)[-2:][0]))
    return Trend(time, first, last, rise, is_exponential, share * _shared(rise, recent_rise))


def _shared(one: float, other: float) -> float:
    """The smaller of two slopes, or 0 if they point different ways."""
    return float(np.median([one, other, 0]))


def _left_by_others(way: FloatArray, y: FloatArray, weights: FloatArray, others: FloatArray) -> FloatArray:
    """What the other inputs, such as the season, leave of `y` in a ridge regression on them and on `way`."""
    others = others[:, np.ptp(others, axis=0) > 0].astype(np.float64)
    others = ((others - others.mean(axis=0)) / others.std(axis=0)).clip(-LARGEST_INPUT, LARGEST_INPUT)
    others = others[:, np.argsort(-np.abs(y @ others).round(DIGITS), kind="stable")[:MOST_INPUTS]]
    design = np.column_stack([way, np.ones(len(y)), others])
    weighted, penalties = design.T * weights, np.r_[1e-9, 1e-9, np.full(others.shape[1], 1 + PENALTY * weights.sum())]
    return np.asarray(y - others @ np.linalg.solve(weighted @ design + np.diag(penalties), weighted @ y)[2:])
