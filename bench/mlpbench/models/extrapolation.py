"""The errors on rows that are unlike all training rows: later ones, and those of a new person, shop or machine."""

from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import FloatArray

COVERAGES = np.array([0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99, 1])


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
        cls, column: int | None, values: FloatArray, errors: FloatArray, distances: FloatArray, cases: int
    ) -> "Extrapolation":
        """`values` are the training rows'. The errors come from that many independent cases."""
        low, high = (0.0, 1.0) if column is None else (np.nanmin(values[:, column]), np.nanmax(values[:, column]))
        sizes, roots, growth = np.abs(errors), np.sqrt(np.nan_to_num(distances).clip(0) / (high - low or 1)), 0.0
        if np.ptp(roots) and (slope := np.cov(roots, sizes)[0, 1] / roots.var(ddof=1)) > 0:
            nearest = max(sizes.mean() - slope * roots.mean(), 1)  # no less than the usual error, which is the unit
            growth = max(sizes.mean() / nearest - 1, 0) / roots.mean()
        quantiles = np.quantile(sizes / (1 + growth * roots), (COVERAGES * (cases + 1) / cases).clip(max=1))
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
