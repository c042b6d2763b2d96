"""Conformal prediction intervals, from a model's errors on rows that it did not learn from.

Errors are measured in units of the usual error at that prediction, so intervals widen where errors were larger. Their
quantiles are taken apart for low to high predictions, since errors lean to other sides at the two ends.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlpbench.auto_committee.log_scale import has_long_tail
from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.target_scale import NO_BOUNDS, Bounds, bounds_of, within

COVERAGES = np.array([0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99, 1])

MOST_SCALES, MOST_BINS, ROWS_IN_A_BIN = 20, 10, 199  # that many rows bear a coverage of 99%
LEAST_SCALE = 0.01  # of the mean error

# The shares of errors below and above an interval for which a quantile is kept.
TAILS = np.array([0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.015, 0.02, *np.arange(1, 21) / 40])


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """For the rows outside the training rows' range of one column. Its fields are part of the model format.

    Only the size of the errors counts, for the side that they fell on says nothing of the final model's.
    """

    column: int | None  # None if the model does not see it, so that any row may be outside
    low: float
    high: float
    growth: float  # of the errors, at a distance of that range; they grow with its root, as a random walk does
    quantiles: FloatArray  # of the errors at no distance, by COVERAGES

    @classmethod
    def fit(
        cls, column: int | None, values: FloatArray, errors: FloatArray, distances: FloatArray, cases: float
    ) -> "Extrapolation":
        """`values` are the training rows'. The errors are worth that many independent cases."""
        from scipy.special import ndtri, stdtrit  # `predict` should not wait for SciPy

        low, high = (0.0, 1.0) if column is None else (np.nanmin(values[:, column]), np.nanmax(values[:, column]))
        sizes, roots, growth = np.abs(errors), np.sqrt(np.nan_to_num(distances).clip(0) / (high - low or 1)), 0.0
        if np.ptp(roots) and (slope := np.cov(roots, sizes)[0, 1] / roots.var(ddof=1)) > 0:
            nearest = max(sizes.mean() - slope * roots.mean(), 1)  # no less than the usual error, which is the unit
            growth = max(sizes.mean() / nearest - 1, 0) / roots.mean()
        # Few cases show the errors' size only roughly, for which Student's t allows.
        levels = (1 + COVERAGES.clip(COVERAGES[1], COVERAGES[-2])) / 2
        quantiles = np.quantile(sizes / (1 + growth * roots), COVERAGES) * stdtrit(cases, levels) / ndtri(levels)
        return cls(column, float(low), float(high), float(growth), quantiles)

    def reach(self, values: FloatArray, coverage: float) -> FloatArray:
        """How far each row's interval must go to either side, in units of the usual error."""
        quantile = np.interp(coverage, COVERAGES, self.quantiles)
        if self.column is None:
            return np.full(len(values), quantile)
        cells = values[:, self.column]
        outside = np.maximum(cells - self.high, self.low - cells)
        distances = np.nan_to_num(outside / (self.high - self.low or 1)).clip(0)
        return np.where(outside <= 0, 0, quantile * (1 + self.growth * np.sqrt(distances)))


@dataclass(frozen=True, eq=False)
class Intervals:
    """Its fields are part of the model format."""

    scale_knots: FloatArray  # predictions, rising
    scales: FloatArray  # the mean absolute error around each
    grows: bool  # whether errors past the last knot grow in proportion
    bin_centres: FloatArray  # predictions, rising
    tails: FloatArray  # those that its rows are enough for
    quantiles: FloatArray  # [lower and upper, bin, tail], of scaled errors
    zero_shares: FloatArray | None  # [bin], of the targets; None if one was negative
    bounds: Bounds = NO_BOUNDS
    extrapolations: tuple[Extrapolation, ...] = ()

    @classmethod
    def fit(cls, y: FloatArray, predicted: FloatArray, training_y: FloatArray) -> "Intervals":
        order = np.lexsort((y, predicted))
        y, predicted, errors = y[order], predicted[order], (y - predicted)[order]
        parts = _even_parts(predicted, min(MOST_SCALES, math.isqrt(len(y)) // 3))
        knots = np.array([predicted[part].mean() for part in parts])
        scales = np.array([np.abs(errors[part]).mean() for part in parts])
        scales = scales.clip(LEAST_SCALE * np.abs(errors).mean() or np.finfo(float).tiny)
        grows = bool(has_long_tail(training_y) and knots[-1] > 0)
        errors = errors / _scale_at(predicted, knots, scales, grows)
        bins = _even_parts(predicted, min(MOST_BINS, len(y) // ROWS_IN_A_BIN))
        fewest = min(len(errors[part]) for part in bins)
        tails = TAILS[_rank(fewest, TAILS) >= 1]
        quantiles = [_conformal_quantiles(errors[part], tails) for part in bins]
        centres = np.array([np.median(predicted[part]) for part in bins])
        zero_shares = np.array([(y[part] == 0).mean() for part in bins]) if training_y.min() >= 0 else None
        return cls(
            knots, scales, grows, centres, tails, np.stack(quantiles, axis=1), zero_shares, bounds_of(training_y)
        )

    def usual_errors(self, predicted: FloatArray) -> FloatArray:
        return _scale_at(predicted, self.scale_knots, self.scales, self.grows)

    def around(self, predicted: FloatArray, values: FloatArray, coverage: float) -> FloatArray:
        """[row, lower and upper], for the rows of those values. An interval always holds its prediction."""
        tail = round((1 - coverage) / 2, 12)
        if not len(self.tails) or tail < self.tails[0]:
            most = 1 - 2 * self.tails[0] if len(self.tails) else 0
            raise InputError(
                f"the model's errors were measured on too few rows for a coverage of {coverage:g}; "
                f"ask for at most {most:g}, or train on more rows"
            )
        ends = self._ends(predicted, tail)
        if self.zero_shares is not None:
            # Where many targets are just 0, as claims are, an interval starts there, and all its misses lie above it.
            starts_at_zero = np.interp(predicted, self.bin_centres, self.zero_shares) > tail
            ends[starts_at_zero] = self._ends(predicted[starts_at_zero], 2 * tail) * [0, 1]
        for extrapolation in self.extrapolations:
            reach = extrapolation.reach(values, coverage) * self.usual_errors(predicted)
            ends = _holding(ends, predicted - reach, predicted + reach)
        if self.bounds != NO_BOUNDS:
            ends = _holding(within(self.bounds, ends), predicted, predicted)
        return ends if self.zero_shares is None else np.asarray(ends.clip(0) + 0)  # which makes -0 into 0

    def _ends(self, predicted: FloatArray, tail: float) -> FloatArray:
        by_bin = [[np.interp(tail, self.tails, its) for its in side] for side in self.quantiles]
        below, above = (np.interp(predicted, self.bin_centres, side) for side in by_bin)
        scales = self.usual_errors(predicted)
        return np.asarray(predicted[:, None] + scales[:, None] * np.column_stack([below.clip(max=0), above.clip(0)]))


def _holding(ends: FloatArray, lower: FloatArray, upper: FloatArray) -> FloatArray:
    return np.column_stack([np.minimum(ends[:, 0], lower), np.maximum(ends[:, 1], upper)])


def _even_parts(ordered: FloatArray, count: int) -> list[slice]:
    """About that many. Equal values stay in one part, and no part is much smaller than its share."""
    count, edges = max(count, 1), [0]
    for wanted in np.arange(1, count) * len(ordered) // count:
        edge = int(np.searchsorted(ordered, ordered[wanted]))
        if min(edge - edges[-1], len(ordered) - edge) >= 0.9 * (len(ordered) // count):
            edges.append(edge)
    return [slice(start, end) for start, end in zip(edges, [*edges[1:], len(ordered)], strict=True)]


def _scale_at(predicted: FloatArray, knots: FloatArray, scales: FloatArray, grows: bool) -> FloatArray:
    return np.asarray(np.interp(predicted, knots, scales) * ((predicted / knots[-1]).clip(1) if grows else 1))


def _rank(rows: int, tails: FloatArray) -> FloatArray:
    """A new error falls below the k-th smallest of n with a probability of k / (n + 1)."""
    return np.asarray((rows + 1) * tails).round(9)


def _conformal_quantiles(errors: FloatArray, tails: FloatArray) -> FloatArray:
    """Between two ranks it interpolates, for rounding outwards would cover too much in a small bin."""
    ordered, ranks = np.sort(errors), _rank(len(errors), tails)
    return np.array([np.interp(ranks - 1, np.arange(len(errors)), one) for one in (ordered, ordered[::-1])])
