"""A single net's validation error rates after several epochs, each counted only until it cannot be the best.

Such a count ends early: a net's mistakes change little, and the rows that have had one are tried first. A best epoch
takes every row, so the newest is counted first, which leaves few others that seem best for a while.
"""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.online import tiles
from mlpbench.kernels.online.single_net_layers import PackedNet, copy_weights, mean_square_weight
from mlpbench.kernels.online.stopping import MAX_MEAN_SQUARE
from mlpbench.kernels.simd.vector import WIDTH, scalar, store

MOST_HELD = 16


class Tally(NamedTuple):
    x: FloatArray  # the validation rows, which are reordered
    labels: IntArray
    suspects: IntArray  # [1]: how many rows have ever been found wrong; they come first
    signs: FloatArray  # [class, chunk, WIDTH]: each class's codeword as ±1
    held: FloatArray  # [epoch, vector, WIDTH]: the weights after each epoch
    rates: FloatArray  # [epoch]


@inline
def count(
    net: PackedNet, tally: Tally, epochs: int, best_rate: float, in_full: bool, scratch: tiles.TileScratch
) -> None:
    """Fill `tally.rates`. The first of the lowest is exact if it is below `best_rate`. Overwrites the net's weights."""
    to_beat = best_rate
    for epoch in range(epochs - 1, -1, -1):
        copy_weights(tally.held, epoch, net.weights, 0)
        tally.rates[epoch] = _error_rate(net, tally, np.inf if in_full else to_beat, scratch)
        if mean_square_weight(net) < MAX_MEAN_SQUARE:
            # Half a mistake more, for a tie goes to the earlier epoch.
            to_beat = min(to_beat, tally.rates[epoch] + 0.5 / len(tally.x))
        else:
            to_beat = best_rate  # training ends at a divergence, so no epoch from here on counts


@inline
def _error_rate(net: PackedNet, tally: Tally, to_beat: float, scratch: tiles.TileScratch) -> float:
    """The count ends once it reaches `to_beat`."""
    x, mistakes = tally.x, 0
    for start in range(0, len(x), WIDTH):
        tiles.forward(net, x, start, scratch)
        store(scratch.errors, (0,), tiles.nearest_classes(net, tally.signs, scratch))
        for row in range(start, min(start + WIDTH, len(x))):
            if scalar(scratch.errors, (0, row - start)) != tally.labels[row]:
                mistakes += 1
                _note_suspect(tally, row)
        if mistakes / len(x) >= to_beat:
            break
    return mistakes / len(x)


@inline
def _note_suspect(tally: Tally, row: int) -> None:
    x, labels, place = tally.x, tally.labels, tally.suspects[0]
    if row >= place:
        labels[row], labels[place] = labels[place], labels[row]
        for j in range(x.shape[1]):
            x[row, j], x[place, j] = x[place, j], x[row, j]
        tally.suspects[0] += 1
