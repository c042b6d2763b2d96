"""A floor or a ceiling that many targets sit on, as marks do on 100. No answer passes it."""

from typing import TypeAlias

import numpy as np

from mlpbench.core.arrays import FloatArray

Bounds: TypeAlias = tuple[float | None, float | None]
NO_BOUNDS: Bounds = (None, None)

LEAST_SHARE, FEWEST_ROWS = 0.05, 10


def bounds_of(y: FloatArray) -> Bounds:
    needed = max(LEAST_SHARE * len(y), FEWEST_ROWS)
    floor, ceiling = (float(end) if (y == end).sum() >= needed else None for end in (y.min(), y.max()))
    return floor, ceiling


def within(bounds: Bounds, values: FloatArray) -> FloatArray:
    return values if bounds == NO_BOUNDS else np.clip(values, *bounds)
