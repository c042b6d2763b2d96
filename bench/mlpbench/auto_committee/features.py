"""A view for the nets: each number scaled, and beside that as ramps between its quantiles."""

from itertools import pairwise

import numpy as np

from mlpbench.auto_committee.net_training import padded
from mlpbench.auto_committee.tree_training import bins_of
from mlpbench.auto_committee.views import ALWAYS_ZERO, Input, View, view_of
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.minibatch.input_layer import Inputs

CENTRING_ROWS = 500
UNSCALED_RAMPS = 4  # more than these are scaled down, so that a column weighs the same however finely it is cut


def fit_view(x: FloatArray, ramps: int) -> View:
    """Every input is centred. One with two values is a flag, and a constant one is left out."""
    plain: list[Input] = []
    ramped: list[Input] = []
    for source, (cells, low, high) in enumerate(zip(x.T, x.min(axis=0).tolist(), x.max(axis=0).tolist(), strict=True)):
        if low == high:
            continue
        if ((cells == low) | (cells == high)).all():
            plain.append(Input(source, low, high - low, is_ramp=1))
            continue
        column = np.sort(cells)
        lower, median, upper = _quantiles(column, 4)[1:4]
        plain.append(Input(source, median, (upper - lower) or (high - low) / 2, is_ramp=0))
        edges = np.unique(_quantiles(column, ramps)) if ramps else np.empty(0)
        if len(edges) > 2:
            ramped += [Input(source, low, high - low, is_ramp=1) for low, high in pairwise(edges.tolist())]
    view = view_of([*(plain or [ALWAYS_ZERO]), *ramped])
    sample = x[:: 1 + len(x) // CENTRING_ROWS]
    return View(view.sources, view.origins, view.spans, view.is_ramp, view(sample).mean(axis=0, dtype=np.float64))


def _quantiles(ordered: FloatArray, parts: int) -> FloatArray:
    return np.asarray(ordered[(2 * np.arange(parts + 1) * (len(ordered) - 1) + parts) // (2 * parts)], np.float64)


def kernel_inputs(view: View, x: FloatArray, column_of_input: IntArray) -> Inputs:
    """What the view makes of the rows, with each column's ramps as one number."""
    plain = view.plain_count
    sources, firsts, counts = np.unique(view.sources[plain:], return_index=True, return_counts=True)
    places = np.empty((len(x), len(sources)), np.float32)
    for number, (source, first, count) in enumerate(zip(sources, firsts + plain, counts, strict=True)):
        origins, spans = view.origins[first : first + count], view.spans[first : first + count]
        ramp = bins_of(origins[1:], x[:, source])
        places[:, number] = (ramp + (x[:, source] - origins.take(ramp)) / spans.take(ramp)).clip(0, count - 1e-4)

    def with_padding(by_input: Array) -> Array:
        return np.insert(by_input, [plain] * (padded(plain) - plain), 0)

    scales = np.r_[np.ones(plain), np.repeat(np.sqrt(UNSCALED_RAMPS / counts.clip(UNSCALED_RAMPS)), counts)]
    squares = np.square(view(x[:: 1 + len(x) // 200]) * scales)
    return Inputs(
        plain=view.part(slice(plain))(x),
        places=places,
        first_ramps=(padded(plain) + np.r_[0, np.cumsum(counts)]).astype(np.int32),
        columns=with_padding(column_of_input[view.sources]).astype(np.int32),
        scales=with_padding(scales).astype(np.float32),
        centres=with_padding(view.centres).astype(np.float32),
        squared_length=max(float(squares.mean(axis=0).sum()), 1e-2),
    )
