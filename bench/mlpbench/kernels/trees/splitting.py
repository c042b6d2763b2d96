"""Where to split a leaf of a tree.

Inputs come as ranks below RANKS. Each tree sees them on a coarse grid of its own, shifted at random, which keeps
histograms small and lets sixteen inputs be searched at once. A sharp tree then seeks the exact rank near the best cut.

A histogram is [bin, two vectors for each sixteen inputs, WIDTH], and holds pairs: sums of slopes and of curvatures,
which are the loss's first and second derivatives: its gradients and Hessians.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.simd.vector import (
    FLOAT,
    INT,
    WIDTH,
    address_of,
    fma,
    intrinsic,
    load,
    prefetch,
    scalar,
    shuffle,
    single,
    splat,
    store,
    unsigned,
    vector,
    where_above,
    whole,
)

PAIR = ir.VectorType(FLOAT, 2)

RANKS = 1024
MOST_INPUTS = 32  # that one tree sees
ROWS_AHEAD = 12  # a long table's are not in the cache
SHARES = np.array([0, 1], np.float32)


@intrinsic
def add_pair(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Onto the pair at array[index], in one addition."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = address_of(context, builder, signature, args, PAIR)
        pair = builder.insert_element(builder.insert_element(PAIR(ir.Undefined), args[2], INT(0)), args[3], INT(1))
        builder.store(builder.fadd(builder.load(address, align=4), pair), address, align=4)

    return types.void(array, index, types.float32, types.float32), emit


@intrinsic
def unzip(_: Any, low: Any, high: Any) -> Any:
    """Two vectors of pairs as the vector of their first numbers and that of their second."""
    kind = types.UniTuple(vector, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = [shuffle(builder, args[0], args[1], range(odd, 2 * WIDTH, 2)) for odd in (0, 1)]
        return context.make_tuple(builder, kind, halves)

    return kind(vector, vector), emit


class Rules(NamedTuple):
    rate: float
    penalty: float  # added to a leaf's curvature
    least_curvature: float  # of a leaf
    coarseness: int  # a bin has 2 to this power of ranks
    is_sharp: bool
    jitter: float  # each input's gain shrinks by up to this share, at random
    most_depth: int
    sampled: int  # a row shapes a tree if its random byte is at most this


class TreeSample(NamedTuple):
    """What one tree sees."""

    ranks: Array  # [input, row] of uint16
    commonest: IntArray  # [input]: a rank
    is_flag: Array  # [input]: whether it has only two ranks, between which every cut is exact
    inputs: IntArray  # those that it may split on
    shifts: IntArray  # of their grids
    places: Array  # [row, 1 + input]: a count, and the pairs of its inputs that are not at their commonest rank
    slopes: FloatArray  # of each row's loss in the score that the tree is grown for
    curvatures: FloatArray


@inline
def is_negative(number: int) -> int:
    """1 or 0, in a form that the compiler will not turn into a branch, which would be mispredicted."""
    return whole(np.uint64(number) >> np.uint64(63))


@inline
def _place(sample: TreeSample, j: int, rank: int, coarseness: int, histogram: FloatArray) -> int:
    """The pair that a rank of the tree's input j is added onto."""
    return ((rank + sample.shifts[j]) >> (coarseness & 15)) * (histogram.shape[1] * WIDTH // 2) + j  # type: ignore[no-any-return]


@inline
def place_rows(sample: TreeSample, rows: IntArray, coarseness: int, histogram: FloatArray, uncommon: Array) -> None:
    """The rows must rise. `uncommon` is scratch for `_mark_uncommon`, and short, so that its rows stay in the cache."""
    first = -len(uncommon)
    for i in range(len(rows)):
        row, count = unsigned(rows[i]), 0
        if row >= first + len(uncommon):
            first = whole(row)
            _mark_uncommon(sample, first, uncommon)
        left = whole(uncommon[unsigned(row - first)])
        while left:
            j, count, left = unsigned(trailing_zeros(left)), count + 1, left & (left - 1)
            rank = whole(sample.ranks[unsigned(sample.inputs[j]), row])
            sample.places[row, unsigned(count)] = _place(sample, j, rank, coarseness, histogram)
        sample.places[row, 0] = count


@inline
def _mark_uncommon(sample: TreeSample, first: int, uncommon: Array) -> None:
    """For the rows from `first` on, a bit for each input that is not at its commonest rank. Among flags, few are."""
    for row in range(len(uncommon)):
        uncommon[row] = 0
    for j in range(len(sample.inputs)):
        ranks, bit = sample.ranks[sample.inputs[j]][first : first + len(uncommon)], unsigned(1 << j)
        commonest = np.uint16(sample.commonest[sample.inputs[j]])
        for row in range(len(ranks)):
            uncommon[row] |= bit if ranks[row] != commonest else unsigned(0)


@inline
def fill_histogram(
    sample: TreeSample, rows: IntArray, coarseness: int, histogram: FloatArray, sums: FloatArray
) -> None:
    """Each input's commonest rank gets what the others leave, which spares most of the work on flags."""
    for at in range(histogram.size // WIDTH):
        store(histogram, (at,), splat(0.0))
    all_slopes = all_curvatures = single(0)
    for i in range(len(rows)):
        row = unsigned(rows[i])
        prefetch(sample.places, (rows[unsigned(min(i + ROWS_AHEAD, len(rows) - 1))], 0))
        slope, curvature = scalar(sample.slopes, (row,)), scalar(sample.curvatures, (row,))
        all_slopes, all_curvatures = all_slopes + slope, all_curvatures + curvature
        for k in range(sample.places[row, 0]):
            add_pair(histogram, (sample.places[row, unsigned(k + 1)],), slope, curvature)
    for part in range(histogram.shape[1]):
        of_part = splat(0.0)
        for at in range(len(histogram)):
            of_part = of_part + load(histogram, (at, part))
        store(sums, (part,), of_part)
    for j in range(len(sample.inputs)):
        place = _place(sample, j, sample.commonest[sample.inputs[j]], coarseness, histogram)
        add_pair(histogram, (place,), all_slopes - scalar(sums, (2 * j,)), all_curvatures - scalar(sums, (2 * j + 1,)))


@inline
def subtract(histogram: FloatArray, part: FloatArray) -> None:
    for at in range(histogram.size // WIDTH):
        store(histogram, (at,), load(histogram, (at,)) - load(part, (at,)))


@inline
def best_split(
    sample: TreeSample, histogram: FloatArray, rules: Rules, noise: Array, best: FloatArray
) -> tuple[float, int, int]:
    """The gain, the input, and the highest rank that goes left. `best` is scratch: [2, vector of inputs, WIDTH]."""
    zero, penalty, least = splat(0.0), splat(rules.penalty), splat(rules.least_curvature)
    for sixteen in range(histogram.shape[1] // 2):
        low = high = zero
        for at in range(len(histogram)):
            low, high = low + load(histogram, (at, 2 * sixteen)), high + load(histogram, (at, 2 * sixteen + 1))
        slope, curvature = unzip(low, high)
        unsplit = slope * slope / (curvature + penalty)
        top, top_bin, left_slope, left_curvature = unsplit, zero, zero, zero
        for at in range(len(histogram) - 1):
            slopes, curvatures = unzip(load(histogram, (at, 2 * sixteen)), load(histogram, (at, 2 * sixteen + 1)))
            left_slope, left_curvature = left_slope + slopes, left_curvature + curvatures
            right_slope, right_curvature = slope - left_slope, curvature - left_curvature
            left, right = left_curvature + penalty, right_curvature + penalty
            worth = fma(left_slope * left_slope, right, right_slope * right_slope * left) / (left * right)
            smaller = where_above(left_curvature, right_curvature, right_curvature, left_curvature)
            worth = where_above(smaller, least, worth, zero)
            top_bin, top = where_above(worth, top, splat(at), top_bin), where_above(worth, top, worth, top)
        store(best, (0, sixteen), top - unsplit)
        store(best, (1, sixteen), top_bin)
    gain, chosen = 0.0, 0
    for j in range(len(sample.inputs)):
        its_gain = scalar(best, (j,)) * (1 - rules.jitter / 256 * noise[j])
        if its_gain > gain:
            gain, chosen = its_gain, j
    line = (whole(scalar(best, (1, 0, chosen))) + 1) << rules.coarseness
    return gain, sample.inputs[chosen], line - sample.shifts[chosen] - 1


@inline
def exact_cut(
    sample: TreeSample, rows: IntArray, chosen: int, line: int, rules: Rules, window: FloatArray, near: IntArray
) -> int:
    """The best rank within a bin of the line, and of equally good ones the middle. The last two are scratch."""
    lowest, last, count = line - (1 << rules.coarseness), len(window) - 1, 0
    slope = curvature = under_slope = under_curvature = single(0)
    for i in range(len(rows)):
        row = near[unsigned(count)] = unsigned(rows[i])
        at = whole(sample.ranks[unsigned(chosen), row]) - lowest
        count += is_negative(at - last) - is_negative(at - 1)
        its_slope, its_curvature = scalar(sample.slopes, (row,)), scalar(sample.curvatures, (row,))
        is_under = scalar(SHARES, (is_negative(at - 1),))
        slope, curvature = slope + its_slope, curvature + its_curvature
        under_slope, under_curvature = under_slope + is_under * its_slope, under_curvature + is_under * its_curvature
    for at in range(len(window)):
        window[at, 0] = window[at, 1] = 0
    add_pair(window, (0,), under_slope, under_curvature)
    for i in range(count):
        row = unsigned(near[i])
        at = whole(sample.ranks[unsigned(chosen), row]) - lowest
        add_pair(window, (at,), scalar(sample.slopes, (row,)), scalar(sample.curvatures, (row,)))
    left_slope = left_curvature = 0.0
    top, first, final = 0.0, line - lowest, line - lowest
    for at in range(last):
        left_slope, left_curvature = left_slope + window[at, 0], left_curvature + window[at, 1]
        right_slope, right_curvature = slope - left_slope, curvature - left_curvature
        if min(left_curvature, right_curvature) > rules.least_curvature:
            worth = left_slope * left_slope / (left_curvature + rules.penalty)
            worth += right_slope * right_slope / (right_curvature + rules.penalty)
            if worth > top:
                top, first = worth, at
            if worth == top:
                final = at
    return lowest + (first + final) // 2


@kernel
def search_sorted(edges: FloatArray, values: FloatArray, counts: IntArray) -> None:
    """Add to `counts` how many of the rising `edges` are below each value. With no branch, it outruns NumPy's."""
    size = len(edges)
    while size:
        step = max(size // 2, 1)
        for row in range(len(values)):
            counts[row] += step * (edges[unsigned(counts[row] + step - 1)] < values[row])
        size -= step
