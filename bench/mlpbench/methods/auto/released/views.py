"""Its two views."""

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.methods.auto.views import ALWAYS_ZERO, Input, View, view_of

RAMPS = 12


def fit_views(x: FloatArray) -> dict[str, View]:
    """`scaled`: numbers by their quartiles. `ramps`: each as ramps between its quantiles, which suits thresholds.

    An input with two values is 0 or 1 in both, and a constant one is left out. Without numbers the two are the same.
    """
    scaled: list[Input] = []
    ramps = scaled.copy()
    for source, column in enumerate(x.T):
        column = column.astype(np.float64)
        low, high = column.min(), column.max()
        if ((column == low) | (column == high)).all():
            flag = [Input(source, low, high - low, is_ramp=1)] if low < high else []
            scaled += flag
            ramps += flag
            continue
        quantiles = np.quantile(column, np.linspace(0, 1, RAMPS + 1))
        lower, median, upper = quantiles[[RAMPS // 4, RAMPS // 2, 3 * RAMPS // 4]]
        scaled.append(Input(source, median, (upper - lower) or (high - low) / 2, is_ramp=0))
        edges = np.unique(quantiles)
        for origin, span in zip(edges, np.diff(edges), strict=False):
            centre = float(((column - origin) / span).clip(0, 1).mean())
            ramps.append(Input(source, origin, span, is_ramp=1, centre=centre))
    views = {"scaled": view_of(scaled or [ALWAYS_ZERO])}
    return views if ramps == scaled else views | {"ramps": view_of(ramps)}
