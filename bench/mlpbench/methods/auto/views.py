"""The ways in which members see the inputs. Each takes no notice of an input's own scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray, IntArray

RAMPS = 12
SOFT_LIMIT = 3.0  # in interquartile ranges


@dataclass(frozen=True, eq=False)
class View:
    """Input i of a member is made from `(x[source[i]] - origin[i]) / span[i]`."""

    sources: IntArray
    origins: FloatArray
    spans: FloatArray
    is_ramp: IntArray  # 1 where it is then cut to [0, 1]; 0 where it is softly limited
    centres: FloatArray  # taken off at the end

    def __call__(self, x: FloatArray) -> FloatArray:
        seen = np.empty((len(x), len(self.sources)), np.float32)
        chunk_rows = max(1, 2**18 // len(self.sources))  # to stay in the cache
        for first in range(0, len(x), chunk_rows):
            scaled = (x[first : first + chunk_rows, self.sources] - self.origins) / self.spans
            limited = scaled.clip(0, 1)
            if not self.is_ramp.all():
                limited = np.where(self.is_ramp, limited, scaled / np.sqrt(1 + (scaled / SOFT_LIMIT) ** 2))
            seen[first : first + chunk_rows] = limited - self.centres
        return seen


class Input(NamedTuple):
    """One input of a `View`."""

    source: int
    origin: float
    span: float
    is_ramp: int
    centre: float = 0.0


# With no input that varies, the nets still learn the classes' shares from their biases.
ALWAYS_ZERO = Input(source=0, origin=0.0, span=np.inf, is_ramp=1)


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
    views = {"scaled": _view(scaled or [ALWAYS_ZERO])}
    return views if ramps == scaled else views | {"ramps": _view(ramps)}


def _view(inputs: list[Input]) -> View:
    sources, origins, spans, is_ramp, centres = map(np.array, zip(*inputs, strict=True))
    return View(sources, origins, spans, is_ramp, centres)
