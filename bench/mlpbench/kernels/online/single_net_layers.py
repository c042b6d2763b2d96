"""One net with any number of outputs, vectorised across its hidden units: its layout, and the steps of learning.

A band is WIDTH hidden units, and a chunk is WIDTH outputs. The weights, [net, vector, WIDTH], are in order: each
band's input weights and bias, each band's weights to each output, the outputs' biases, and room for
`output_sums` to read past them. Padding stays zero.
"""

from typing import NamedTuple

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK, slot
from mlpbench.kernels.online.stopping import sum_of_squares
from mlpbench.kernels.simd.across import HALF_WIDTH, QUAD, four_totals, lane_numbers, total
from mlpbench.kernels.simd.tuples import fma_each, load_several, repeated
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, prefetch, scalar, splat, store, where_above


class PackedNet(NamedTuple):
    """A net and its working space. Of several nets, the functions here take the first."""

    weights: FloatArray
    is_unit: FloatArray  # [band, WIDTH]: 1 for a hidden unit, 0 for padding
    is_output: FloatArray  # [chunk, WIDTH]: the same for outputs
    hidden: int
    sizes: IntArray  # [net]: each one's `hidden`
    outputs: int
    hidden_unit: int
    output_unit: int
    slots: FloatArray  # [net * band, BLOCK, WIDTH]
    logits: FloatArray  # [chunk, WIDTH]
    block: FloatArray
    dots: FloatArray  # [net, BLOCK, WIDTH]


@inline
def one_of(nets: PackedNet, g: int) -> PackedNet:
    """Where there are several, each has one band."""
    space = nets.slots[g:], nets.logits, nets.block[g:], nets.dots[g:]
    return PackedNet(nets.weights[g:], nets.is_unit, nets.is_output, nets.sizes[g], *nets[4:8], *space)


@inline
def output_weights_of(net: PackedNet, band: int) -> int:
    """Where they start."""
    return int(len(net.is_unit) * net.block.shape[1] + band * net.outputs)


@inline
def first_bias_of(net: PackedNet) -> int:
    return output_weights_of(net, len(net.is_unit))


@inline
def copy_weights(source: FloatArray, row: int, target: FloatArray, target_row: int) -> None:
    """Both are [row, vector, WIDTH]."""
    for index in range(source.shape[1]):
        store(target, (target_row, index), load(source, (row, index)))


@inline
def mean_square_weight(net: PackedNet) -> float:
    weight_count = net.hidden * net.block.shape[1] + net.outputs * (net.hidden + 1)
    return float(total(sum_of_squares(net.weights, 0)) / weight_count)


@inline
def _whole_bands(net: PackedNet) -> int:
    """The last band is no whole one if its units fit half a vector."""
    return (net.hidden + HALF_WIDTH - 1) // WIDTH


@inline
def begin_block(net: PackedNet, x: FloatArray, order: IntArray, start: int) -> None:
    """Put the sums of the rows from `order[start]` on in the slots."""
    blocks.gather_in_order(x, order, start, net.block)
    # If the last band is a whole one, `forward` writes over this half of it.
    blocks.dots_and_half_forward(net.weights, len(net.is_unit) - 1, net.block, net.dots, net.slots)
    blocks.forward(net.weights, 0, 0, _whole_bands(net), net.block, net.slots, 0)


@inline
def fetch_ahead(x: FloatArray, labels: IntArray, order: IntArray, position: int) -> None:
    """Ask for the row that comes a block after `order[position]`."""
    row = order[min(position + BLOCK, len(order) - 1)]
    prefetch(labels, (row,))
    for j in range(0, x.shape[1] + 1, WIDTH):
        prefetch(x, (row, j))


@inline
def end_block(net: PackedNet) -> None:
    """Apply the steps in the slots."""
    whole = _whole_bands(net)
    blocks.update(net.weights, 0, 0, whole, net.block, net.slots, 0)
    if whole < len(net.is_unit):
        blocks.half_update(net.weights, whole, net.block, net.slots)


@inline
def output_sums(net: PackedNet, k: int, chunk: int) -> Vector:
    """From sample k's activations. The padding holds numbers that mean nothing."""
    sums = splat(0.0)
    for lane in range(0, min(WIDTH, net.outputs - chunk * WIDTH), QUAD):
        z = repeated(splat(0.0), QUAD)
        for band in range(len(net.is_unit)):
            weights = load_several(net.weights, (0, output_weights_of(net, band) + chunk * WIDTH + lane), QUAD)
            z = fma_each(load(net.slots, slot(band, k)), weights, z)
        sums = where_above(splat(lane), lane_numbers(), sums, four_totals(z[0], z[1], z[2], z[3]))
    return sums + load(net.weights, (0, first_bias_of(net) + chunk))


@inline
def learn_biases(net: PackedNet, chunk: int, delta: Vector) -> None:
    """Also keeps the deltas, in `net.logits`, for `learn_band`."""
    bias = (0, first_bias_of(net) + chunk)
    store(net.logits, (chunk,), delta)
    store(net.weights, bias, load(net.weights, bias) + delta)


@inline
def learn_band(net: PackedNet, band: int, activation: Vector) -> Vector:
    """Update a band's output weights. Returns its units' blame, by the weights as they were."""
    first, blame = output_weights_of(net, band), splat(0.0)
    for m in range(net.outputs):
        at = (0, first + m)
        delta, weight = splat(scalar(net.logits, (0, m))), load(net.weights, at)
        blame = fma(delta, weight, blame)
        store(net.weights, at, fma(delta, activation, weight))
    return blame
