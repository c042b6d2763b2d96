"""Trained nets' answers for many rows. A row's cost does not grow with the number of ramps.

Every sum is exact, so taking its terms in another order gives the bits of `TwoLayerNets.scores`.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mlpbench.auto_committee.arithmetic import on_grid
from mlpbench.auto_committee.nets import TwoLayerNets, View
from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.minibatch import prediction
from mlpbench.kernels.minibatch.gate import ACTIVATION_GRID

CACHED_ROWS = 512


class CompiledNets:
    """Those that share a view."""

    def __init__(self, view: View, nets: Sequence[TwoLayerNets]) -> None:
        self._plain = plain = view.plain_count
        starts = np.r_[plain + np.flatnonzero(np.diff(view.sources[plain:], prepend=-1)), len(view.sources)]
        origins, spans, centres = (part.astype(np.float64) for part in (view.origins, view.spans, view.centres))
        sources, is_ramp = view.sources.astype(np.int64), view.is_ramp.astype(np.int64)
        self._view = prediction.ViewParts(sources, origins, spans, is_ramp, centres, starts.astype(np.int64))
        self._nets = [
            (self._others(first[:-1]), [_weights_and_biases(layer) for layer in (first, second, last)])
            for some in nets
            for first, second, last in zip(some.first, some.second, some.last, strict=True)
        ]

    def add_scores(self, x: FloatArray, scores: FloatArray) -> None:
        if not 0 <= self._view.sources.min() <= self._view.sources.max() < x.shape[1]:
            raise IndexError("the nets need more inputs")
        runs = len(self._view.run_starts) - 1
        for start in range(0, len(x), CACHED_ROWS):
            by_input = np.ascontiguousarray(x[start : start + CACHED_ROWS].T, np.float32)
            rows = by_input.shape[1]
            plain = np.empty((self._plain, rows))
            ramps = np.empty((runs, rows), np.int64)
            heights = np.empty((runs, rows))
            prediction.see(by_input, self._view, plain, ramps, heights)
            for others, ((first, first_biases), (second, second_biases), (last, last_biases)) in self._nets:
                lower = plain.T @ first[: self._plain]
                prediction.add_ramps(ramps, heights, others, first, lower)
                prediction.activate(lower, first_biases)
                upper = lower @ second
                prediction.activate(upper, second_biases)
                scores[start : start + rows] += upper @ last + last_biases

    def _others(self, weights: FloatArray) -> FloatArray:
        """For each ramp, the sum of those before it in its run at their tops, and of those after it at their feet."""
        if len(weights) != len(self._view.sources):
            raise ValueError("the nets do not fit their view")
        feet, tops = (
            on_grid((height - self._view.centres).astype(np.float32), ACTIVATION_GRID)[:, None]
            * weights.astype(np.float64)
            for height in (0, 1)
        )
        others = np.zeros(weights.shape)
        for start, end in pairwise(self._view.run_starts):
            run = slice(start, end)
            others[run] = tops[run].cumsum(axis=0) - tops[run] + feet[run].sum(axis=0) - feet[run].cumsum(axis=0)
        return others


def _weights_and_biases(layer: FloatArray) -> tuple[FloatArray, FloatArray]:
    return np.ascontiguousarray(layer[:-1], np.float64), np.ascontiguousarray(layer[-1], np.float32)
