"""The minibatch trainer's first layer: plain inputs by a matrix product, and ramps by looking up running sums.

A column's ramps are 1 up to the one that its value stands on, and 0 after it. Their weighted sum therefore lies
between two *knots*, running sums of the weights, and a row's cost does not grow with the number of ramps.

The first layer's weights have a row for each plain input, padded to a multiple of four, and then for each ramp. A
*table* has the same first rows, and then each column's knots: one more than its ramps.
"""

from typing import NamedTuple

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.across import total
from mlpbench.kernels.simd.vector import WIDTH, fma, load, prefetch, scalar, single, splat, store, unsigned, whole

SWAP_PATTERNS, PATTERN_STEP = 4096, 1237


class Inputs(NamedTuple):
    plain: FloatArray  # [row, plain input]
    places: FloatArray  # [row, ramped column]: how many ramps the value has climbed, just short of them all
    first_ramps: IntArray  # [ramped column + 1]: rows of the weights
    columns: IntArray  # [row of the weights]: the table's column, whose gain it takes
    scales: FloatArray  # [row of the weights]
    centres: FloatArray  # [row of the weights]: what is taken off a ramp
    squared_length: float  # of a row's inputs, on average


class Minibatch(NamedTuple):
    plain: FloatArray  # [row, padded plain input]
    knots: IntArray  # [row, ramped column]: the lower one's row of the table
    fractions: FloatArray  # [row, ramped column]: of the way to the next


@inline
def gather(inputs: Inputs, rows: IntArray, batch: Minibatch) -> None:
    for i in range(len(rows)):
        row = unsigned(rows[i])
        for j in range(inputs.plain.shape[1]):
            batch.plain[i, j] = scalar(inputs.plain, (row, j))
        for column in range(inputs.places.shape[1]):
            _place(inputs, row, column, batch, i)


@inline
def fetch_ahead(values: FloatArray, rows: IntArray) -> None:
    """A long table's rows are not in the cache."""
    for row in rows:
        for j in range(0, values.shape[1] + WIDTH - 1, WIDTH):
            prefetch(values, (row, j))


@inline
def swap(inputs: Inputs, rows: IntArray, is_swapped: Array, step: int, batch: Minibatch) -> None:
    """Give some of each row's columns the values of the next row. `is_swapped` is a long random pattern."""
    for i in range(len(rows)):
        row, donor = unsigned(rows[i]), unsigned(rows[i - 1])
        pattern = is_swapped[(step * len(rows) + i) * PATTERN_STEP % SWAP_PATTERNS :]
        for j in range(inputs.plain.shape[1]):
            batch.plain[i, j] = scalar(inputs.plain, (donor if pattern[unsigned(inputs.columns[j])] else row, j))
        for column in range(inputs.places.shape[1]):
            of_table = unsigned(inputs.columns[unsigned(inputs.first_ramps[column])])
            _place(inputs, donor if pattern[of_table] else row, column, batch, i)


@inline
def _place(inputs: Inputs, row: int, column: int, batch: Minibatch, i: int) -> None:
    place = scalar(inputs.places, (row, column))
    climbed = whole(place)
    batch.knots[i, column] = inputs.first_ramps[column] + column + climbed
    batch.fractions[i, column] = place - single(climbed)


@inline
def fill_table(inputs: Inputs, first: FloatArray, gains: FloatArray, biases: FloatArray, table: FloatArray) -> None:
    """With the gains and scales applied. Its last row is the bias, less what the ramps' centres take off."""
    for band in range(first.shape[1]):
        for j in range(inputs.first_ramps[0]):
            store(table, (j, band), load(first, (j, band)) * splat(_factor(inputs, gains, j)))
        bias = load(biases, (0, band))
        for column in range(len(inputs.first_ramps) - 1):
            start, running = inputs.first_ramps[column], splat(0.0)
            factor = splat(_factor(inputs, gains, start))
            store(table, (start + column, band), running)
            for j in range(start, inputs.first_ramps[column + 1]):
                weight = load(first, (j, band)) * factor
                running, bias = running + weight, fma(splat(scalar(inputs.centres, (j,))), -weight, bias)
                store(table, (j + column + 1, band), running)
        store(table, (len(table) - 1, band), bias)


@inline
def _factor(inputs: Inputs, gains: FloatArray, j: int) -> float:
    return scalar(gains, (inputs.columns[unsigned(j)],)) * scalar(inputs.scales, (j,))  # type: ignore[no-any-return]


@inline
def add_ramps(batch: Minibatch, table: FloatArray, sums: FloatArray) -> None:
    for i in range(len(sums)):
        for band in range(0, sums.shape[1], 2):
            low, high = load(sums, (i, band)), load(sums, (i, band + 1))
            for column in range(batch.knots.shape[1]):
                knot, fraction = batch.knots[i, column], splat(batch.fractions[i, column])
                under, over = load(table, (knot, band)), load(table, (knot, band + 1))
                low = low + fma(fraction, load(table, (knot + 1, band)) - under, under)
                high = high + fma(fraction, load(table, (knot + 1, band + 1)) - over, over)
            store(sums, (i, band), low)
            store(sums, (i, band + 1), high)


@inline
def blame_knots(batch: Minibatch, blames: FloatArray, table: FloatArray) -> None:
    """Add onto the gradient's `table`."""
    for i in range(len(blames)):
        for band in range(0, blames.shape[1], 2):
            low, high = load(blames, (i, band)), load(blames, (i, band + 1))
            for column in range(batch.knots.shape[1]):
                knot, fraction = batch.knots[i, column], splat(batch.fractions[i, column])
                rest = splat(1.0) - fraction
                store(table, (knot, band), fma(rest, low, load(table, (knot, band))))
                store(table, (knot, band + 1), fma(rest, high, load(table, (knot, band + 1))))
                store(table, (knot + 1, band), fma(fraction, low, load(table, (knot + 1, band))))
                store(table, (knot + 1, band + 1), fma(fraction, high, load(table, (knot + 1, band + 1))))


@inline
def blame_weights(
    inputs: Inputs,
    first: FloatArray,
    gains: FloatArray,
    table: FloatArray,
    of_biases: FloatArray,
    of_first: FloatArray,
    of_gains: FloatArray,
) -> None:
    """From the gradient's `table` to the gradient of the weights and gains. It clears the knots for the next batch."""
    zero = splat(0.0)
    for column in range(len(of_gains)):
        of_gains[column] = 0
    for j in range(inputs.first_ramps[0]):
        factor, sums = splat(_factor(inputs, gains, j)), zero
        for band in range(first.shape[1]):
            blame = load(table, (j, band))
            sums = fma(blame, load(first, (j, band)), sums)
            store(of_first, (j, band), blame * factor)
        of_gains[inputs.columns[j]] += total(sums) * inputs.scales[j]
    for column in range(len(inputs.first_ramps) - 1):
        start, sums = inputs.first_ramps[column], zero
        factor = splat(_factor(inputs, gains, start))
        for band in range(first.shape[1]):
            above, of_bias = zero, -load(of_biases, (0, band))
            for j in range(inputs.first_ramps[column + 1] - 1, start - 1, -1):
                above = above + load(table, (j + column + 1, band))
                store(table, (j + column + 1, band), zero)
                blame = fma(splat(scalar(inputs.centres, (j,))), of_bias, above)
                sums = fma(blame, load(first, (j, band)), sums)
                store(of_first, (j, band), blame * factor)
            store(table, (start + column, band), zero)
        of_gains[inputs.columns[start]] += total(sums) * inputs.scales[start]
