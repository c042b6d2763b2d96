"""Many rows through trained nets: all but the matrix products, with the bits of `auto_committee/nets.py`."""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.minibatch.gate import ACTIVATION_GRID, GATE_REACH, LARGEST_ACTIVATION, SOFT_LIMIT
from mlpbench.kernels.simd.vector import single, unsigned


class ViewParts(NamedTuple):
    """A view's arrays. Its first inputs are plain ones, and the others are runs of ramps that follow one another."""

    sources: IntArray
    origins: FloatArray
    spans: FloatArray
    is_ramp: IntArray
    centres: FloatArray
    run_starts: IntArray  # [run + 1]


@inline
def _on_grid(limited: float, centre: float) -> float:
    return np.float64(np.rint(single(limited - centre) * single(1 / ACTIVATION_GRID))) * ACTIVATION_GRID


@kernel
def see(x: FloatArray, view: ViewParts, plain: FloatArray, ramps: IntArray, heights: FloatArray) -> None:
    """For `x` [input, row]: the plain inputs, and for each run the ramp that a row stands on and that ramp's value."""
    rows = x.shape[1]
    for j in range(len(plain)):
        cells, origin, span, centre = x[view.sources[j]], view.origins[j], view.spans[j], view.centres[j]
        if view.is_ramp[j]:
            for row in range(rows):
                plain[j, row] = _on_grid(min(max((cells[row] - origin) / span, 0.0), 1.0), centre)
            continue
        for row in range(rows):
            scaled = (cells[row] - origin) / span
            plain[j, row] = _on_grid(scaled / np.sqrt(1 + (scaled / SOFT_LIMIT) * (scaled / SOFT_LIMIT)), centre)
    for run in range(len(ramps)):
        start, at = view.run_starts[run], ramps[run]
        cells = x[view.sources[start]]
        for row in range(rows):
            at[row] = start
        for j in range(start + 1, view.run_starts[run + 1]):
            origin = view.origins[j]
            for row in range(rows):
                at[row] += cells[row] >= origin
        for row in range(rows):
            j = unsigned(at[row])
            climbed = min(max((cells[row] - view.origins[j]) / view.spans[j], 0.0), 1.0)
            heights[run, row] = _on_grid(climbed, view.centres[j])


@kernel
def add_ramps(ramps: IntArray, heights: FloatArray, others: FloatArray, weights: FloatArray, sums: FloatArray) -> None:
    """Onto `sums` [row, unit]. `others` [ramp, unit] is what the rest of its run adds while a row stands on a ramp."""
    for row in range(len(sums)):
        for run in range(len(ramps)):
            j, height = unsigned(ramps[run, row]), heights[run, row]
            for unit in range(sums.shape[1]):
                sums[row, unit] += others[j, unit] + height * weights[j, unit]


@kernel
def activate(sums: FloatArray, biases: FloatArray) -> None:
    """In place."""
    for row in range(len(sums)):
        for unit in range(sums.shape[1]):
            z = min(single(sums[row, unit]) + biases[unit], single(LARGEST_ACTIVATION))
            way = min(max(z * single(0.5 / GATE_REACH) + single(0.5), single(0)), single(1))
            opened = z * way * way * (way * single(-2 / ACTIVATION_GRID) + single(3 / ACTIVATION_GRID))
            sums[row, unit] = np.rint(opened) * single(ACTIVATION_GRID)
