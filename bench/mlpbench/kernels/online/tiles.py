"""Run a single net on a tile of WIDTH rows at once, one row in each lane.

No row waits for another and no lane holds padding, so this is quicker than the layout that learning needs. Every sum
is taken in that layout's order, so the bits are the same.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online.blocks import gather
from mlpbench.kernels.online.single_net_layers import PackedNet, first_bias_of, output_weights_of
from mlpbench.kernels.simd.across import HALF_WIDTH, QUAD
from mlpbench.kernels.simd.activations import activate
from mlpbench.kernels.simd.cpu import UNITS_PER_PASS
from mlpbench.kernels.simd.tuples import fma_each, repeated, splat_several, store_several
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, prefetch, scalar, splat, store, where_above, zeros

# Enough independent sums to keep the multiply-add units busy, and a divisor of a band.
SUMS = 4 * UNITS_PER_PASS


class TileScratch(NamedTuple):
    """Padding stays zero."""

    x: FloatArray  # [1, input, WIDTH]
    targets: FloatArray  # [1, chunk * WIDTH, WIDTH]
    activations: FloatArray  # [band * WIDTH, WIDTH]
    outputs: FloatArray  # [chunk * WIDTH, WIDTH]
    squares: FloatArray  # [WIDTH, WIDTH]
    errors: FloatArray  # [1, WIDTH]


def scratch_for(net: PackedNet) -> TileScratch:
    return TileScratch(
        x=zeros(1, net.block.shape[1]),
        targets=zeros(1, net.is_output.size),
        activations=zeros(net.is_unit.size),
        outputs=zeros(net.is_output.size),
        squares=zeros(WIDTH),
        errors=zeros(1),
    )


@inline
def _eight_rows(start: int, count: int) -> tuple[int, ...]:
    """Past the last of `count` rows, that one is repeated."""
    rows: tuple[int, ...] = repeated(start, HALF_WIDTH)
    for k in range(HALF_WIDTH):
        rows = tuple_setitem(rows, k, min(start + k, count - 1))
    return rows


@inline
def _flat(numbers: FloatArray, index: int) -> Vector:
    """One of the numbers, [.., .., WIDTH], in every lane."""
    return splat(scalar(numbers, (0, 0, index)))


@inline
def _dot(vectors: FloatArray, numbers: FloatArray, first: int, stride: int) -> Vector:
    """The vectors times the numbers from `first` on, added as `across.total` adds the lanes of a running sum."""
    even = odd = splat(0.0)
    for lane in (0, 2, 1, 3):
        z = repeated(splat(0.0), QUAD)
        for band in range(len(vectors) // WIDTH):
            for i in range(QUAD):
                number = _flat(numbers, (first + band * stride) * WIDTH + lane + QUAD * i)
                z = tuple_setitem(z, i, fma(load(vectors, (band * WIDTH + lane + QUAD * i,)), number, z[i]))
        quarter = (z[0] + z[2]) + (z[1] + z[3])
        even, odd = (even + quarter, odd) if lane % 2 == 0 else (even, odd + quarter)
    return even + odd


@inline
def forward(net: PackedNet, x: FloatArray, start: int, scratch: TileScratch) -> None:
    """Put the output sums of the rows from `start` on in `scratch.outputs`."""
    for lane in (0, HALF_WIDTH):
        gather(x, _eight_rows(start + lane, len(x)), scratch.x, lane)
    inputs, weights, activations = x.shape[1], net.weights, scratch.activations
    for first_unit in range(0, net.hidden, SUMS):
        first = first_unit // WIDTH * (inputs + 1) * WIDTH + first_unit % WIDTH
        sums = splat_several(weights, (0, 0, first + inputs * WIDTH), SUMS)
        for j in range(inputs):
            of_input = splat_several(weights, (0, 0, first + j * WIDTH), SUMS)
            sums = fma_each(load(scratch.x, (0, j)), of_input, sums)
        store_several(activations, (first_unit,), sums)
    for index in range(0, min(WIDTH, len(x) - start - WIDTH) * inputs, WIDTH):
        prefetch(x, (start + WIDTH, index))
    for unit in range(net.hidden):
        store(activations, (unit,), activate(net.hidden_unit, load(activations, (unit,))))
    for m in range(net.outputs):
        z = _dot(activations, weights, output_weights_of(net, 0) + m, net.outputs)
        store(scratch.outputs, (m,), z + _flat(weights, first_bias_of(net) * WIDTH + m))


@inline
def squared_errors(net: PackedNet, targets: FloatArray, labels: IntArray, start: int, scratch: TileScratch) -> Vector:
    """Of the outputs that `forward` left, against `targets` [class, chunk, WIDTH]."""
    for lane in range(min(WIDTH, len(labels) - start)):
        label = labels[start + lane]
        for m in range(net.outputs):
            scratch.targets[0, m, lane] = scalar(targets, (label, 0, m))
    squares = scratch.squares
    for lane in range(WIDTH):
        z = splat(0.0)
        for m in range(lane, net.outputs, WIDTH):
            error = load(scratch.targets, (0, m)) - activate(net.output_unit, load(scratch.outputs, (m,)))
            z = fma(error, error, z)
        store(squares, (lane,), z)
    for half in (8, 4, 2, 1):
        for lane in range(half):
            store(squares, (lane,), load(squares, (lane,)) + load(squares, (lane + half,)))
    return load(squares, (0,))


@inline
def nearest_classes(net: PackedNet, signs: FloatArray, scratch: TileScratch) -> Vector:
    """The class whose codeword has the largest dot product with the outputs that `forward` left."""
    outputs, middle = scratch.outputs, activate(net.output_unit, splat(0.0))
    for m in range(net.outputs):
        store(outputs, (m,), activate(net.output_unit, load(outputs, (m,))) - middle)
    nearest, largest = splat(0.0), splat(-np.inf)
    for label in range(len(signs)):
        product = _dot(outputs, signs, label * signs.shape[1], 1)
        nearest = where_above(product, largest, splat(label), nearest)
        largest = where_above(product, largest, product, largest)
    return nearest


@kernel
def predict(net: PackedNet, x: FloatArray, scratch: TileScratch, logits: FloatArray) -> None:
    """Fill `logits` [tile, output, WIDTH] with the output sums, before the output unit."""
    for tile in range(len(logits)):
        forward(net, x, tile * WIDTH, scratch)
        for m in range(net.outputs):
            store(logits, (tile, m), load(scratch.outputs, (m,)))
