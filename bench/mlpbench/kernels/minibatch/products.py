"""Matrix products for the minibatch trainer. Each sum goes term by term, so the tile's size cannot change a bit.

A matrix of vectors is [row, band, WIDTH]. Its rows come in fours, and its bands in twos.
"""

from typing import Any

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.across import HALF_WIDTH, transpose_rows
from mlpbench.kernels.simd.cpu import UNITS_PER_PASS
from mlpbench.kernels.simd.tuples import Vectors, fma_each, repeated, store_several
from mlpbench.kernels.simd.vector import WIDTH, load, scalar, splat

TILE_ROWS = 4
# A tile's bands. With its rows, the narrow one has eight registers of sums. AVX-512 has room for twice as many.
NARROW, WIDE = UNITS_PER_PASS, UNITS_PER_PASS**2


@inline
def multiply(
    left: FloatArray,
    left_steps: tuple[int, int],
    right: FloatArray,
    right_steps: tuple[int, int],
    shape: tuple[int, int],
    out: FloatArray,
) -> None:
    """out[i, band] = the sum over k of left(i, k) · right(k, band), for (i, k) within `shape`.

    The steps say how far apart the neighbours in each index lie: numbers on the left, and vectors on the right.
    """
    if WIDE > NARROW and out.shape[1] % WIDE == 0:
        _by_tiles(repeated(splat(0.0), WIDE), left, left_steps, right, right_steps, shape, out)
    else:
        _by_tiles(repeated(splat(0.0), NARROW), left, left_steps, right, right_steps, shape, out)


@inline
def _by_tiles(zeros: Vectors, *product: Any) -> None:
    """`zeros` has a vector for each of a tile's bands."""
    left, (down, along), right, right_steps, (rows, terms), out = product
    for i in range(0, rows, TILE_ROWS):
        for band in range(0, out.shape[1], len(zeros)):
            first = second = third = fourth = zeros
            for k in range(terms):
                factors, at = zeros, i * down + k * along
                for more in range(len(zeros)):
                    factor = load(right, (k * right_steps[0] + (band + more) * right_steps[1],))
                    factors = tuple_setitem(factors, more, factor)
                first = fma_each(splat(scalar(left, (at,))), factors, first)
                second = fma_each(splat(scalar(left, (at + down,))), factors, second)
                third = fma_each(splat(scalar(left, (at + 2 * down,))), factors, third)
                fourth = fma_each(splat(scalar(left, (at + 3 * down,))), factors, fourth)
            store_several(out, (i, band), first)
            store_several(out, (i + 1, band), second)
            store_several(out, (i + 2, band), third)
            store_several(out, (i + 3, band), fourth)


@inline
def transpose(square: FloatArray, out: FloatArray) -> None:
    """Set out[band, j, lane] = square[band * WIDTH + lane, j]."""
    for row in range(0, len(square), HALF_WIDTH):
        rows = repeated(row, HALF_WIDTH)
        for k in range(HALF_WIDTH):
            rows = tuple_setitem(rows, k, row + k)
        for column in range(0, len(square), HALF_WIDTH):
            transpose_rows(square, rows, column, out, row // WIDTH * len(square) * WIDTH + row % WIDTH)
