"""The minibatch trainer: nets of two hidden layers, a gain for each of the table's columns, and AdamW.

Hidden units lie in the lanes, so a layer's activations are [row, band, WIDTH]. Scores have one row in each lane.
"""

from typing import NamedTuple

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.minibatch import input_layer
from mlpbench.kernels.minibatch.gate import GATE_REACH
from mlpbench.kernels.minibatch.input_layer import Inputs, Minibatch
from mlpbench.kernels.minibatch.products import multiply, transpose
from mlpbench.kernels.simd.across import QUAD, four_totals, lane_numbers
from mlpbench.kernels.simd.activations import put_probabilities, tweedie_terms
from mlpbench.kernels.simd.vector import (
    CACHED_ROWS,
    WIDTH,
    fma,
    load,
    rough_inverse_root,
    single,
    splat,
    store,
    unsigned,
    where_above,
)

MOMENTUM, MEMORY = 0.9, 0.98  # how much Adam keeps of the gradient, and of its square
# Added at every step, so that an idle weight's two means never turn denormal, which is very slow.
MEAN_FLOOR, SQUARE_FLOOR = 1e-14, 2e-16


class Weights(NamedTuple):
    """The others are views of `whole`, in this order. A gradient has the same form."""

    whole: FloatArray  # [vector, WIDTH]
    first: FloatArray  # [input, band, WIDTH]
    second: FloatArray  # [unit, band, WIDTH]
    last: FloatArray  # [padded output, band, WIDTH]
    biases: FloatArray  # [layer, band, WIDTH]
    output_biases: FloatArray  # [output]
    gains: FloatArray  # [column], padded
    square: FloatArray  # `second` again, as [unit, unit]


class Pass(NamedTuple):
    """What the forward pass leaves."""

    table: FloatArray
    lower: FloatArray  # activations
    upper: FloatArray
    lower_slopes: FloatArray  # later, the blame of each unit's sum
    upper_slopes: FloatArray
    scores: FloatArray  # [output, vector of rows, WIDTH]


class Learning(NamedTuple):
    targets: FloatArray  # [row, output]
    row_weights: FloatArray  # [row]
    has_classes: bool
    power: float  # of the Tweedie loss, or 0
    is_swapped: Array  # empty for no swaps
    errors: FloatArray  # [padded output, row of a batch]
    spare: FloatArray  # as activations
    turned: FloatArray  # [band, unit, WIDTH]: the second layer, transposed
    table: FloatArray  # of the gradient
    means: FloatArray  # Adam's two, and the running mean of the weights, each as `Weights.whole`
    squares: FloatArray
    smoothed: FloatArray


class StepSchedule(NamedTuple):
    """One value for each step."""

    steps: FloatArray  # the learning rate, with Adam's correction
    kept_weights: FloatArray  # what decay leaves
    kept_gains: FloatArray
    follows: FloatArray  # how far the running mean moves to the weights; mostly 0


@inline
def _activate(sums: FloatArray, biases: FloatArray, bias_row: int, slopes: FloatArray) -> None:
    zero, one, steepness = splat(0.0), splat(1.0), splat(0.5 / GATE_REACH)
    for band in range(sums.shape[1]):
        bias = load(biases, (bias_row, band))
        for i in range(len(sums)):
            z = load(sums, (i, band)) + bias
            way = fma(z, steepness, splat(0.5))
            way = where_above(way, one, one, where_above(zero, way, zero, way))
            gate = way * way * fma(way, splat(-2.0), splat(3.0))
            store(sums, (i, band), z * gate)
            store(slopes, (i, band), fma(z * splat(3 / GATE_REACH), fma(-way, way, way), gate))


@inline
def _forward(net: Weights, batch: Minibatch, state: Pass) -> None:
    """The table must be filled."""
    (rows, plain), hidden, bands = batch.plain.shape, len(net.second), net.second.shape[1]
    multiply(batch.plain, (plain, 1), state.table, (bands, 1), (rows, plain), state.lower)
    input_layer.add_ramps(batch, state.table, state.lower)
    _activate(state.lower, state.table, len(state.table) - 1, state.lower_slopes)
    multiply(state.lower, (hidden, 1), net.second, (bands, 1), (rows, hidden), state.upper)
    _activate(state.upper, net.biases, 1, state.upper_slopes)
    for output in range(len(state.scores)):
        for at in range(rows // WIDTH):
            scores = splat(0.0)
            for lane in range(0, WIDTH, QUAD):
                a = b = c = d = splat(0.0)
                for band in range(bands):
                    i, weights = at * WIDTH + lane, load(net.last, (output, band))
                    a = fma(load(state.upper, (i, band)), weights, a)
                    b = fma(load(state.upper, (i + 1, band)), weights, b)
                    c = fma(load(state.upper, (i + 2, band)), weights, c)
                    d = fma(load(state.upper, (i + 3, band)), weights, d)
                scores = where_above(splat(lane), lane_numbers(), scores, four_totals(a, b, c, d))
            store(state.scores, (output, at), scores + splat(net.output_biases[output]))


@inline
def _put_errors(rows: IntArray, state: Pass, learning: Learning, gradient: Weights) -> None:
    """The slope of the batch's mean loss in each score: of the cross-entropy, Tweedie's, or half the squared error."""
    scores = state.scores
    for at in range(scores.shape[1] if learning.has_classes else 0):
        put_probabilities(scores, at, scores)
    for at in range(scores.shape[1] if learning.power else 0):
        rising, falling = tweedie_terms(load(scores, (0, at)), learning.power)
        store(scores, (0, at), rising)
        store(learning.spare, (at, 0), falling)
    share = single(1 / len(rows))
    for output in range(len(scores)):
        of_bias = single(0)
        for i in range(len(rows)):
            row = unsigned(rows[i])
            factor = learning.spare[i // WIDTH, 0, i % WIDTH] if learning.power else single(1)
            miss = scores[output, i // WIDTH, i % WIDTH] - factor * learning.targets[row, output]
            learning.errors[output, i] = miss * (share * learning.row_weights[row])
            of_bias += learning.errors[output, i]
        gradient.output_biases[output] = of_bias


@inline
def _blame_sums(of_activations: FloatArray, slopes: FloatArray, of_biases: FloatArray, layer: int) -> None:
    """The blames take the place of the slopes."""
    for band in range(slopes.shape[1]):
        sums = splat(0.0)
        for i in range(len(slopes)):
            blame = load(of_activations, (i, band)) * load(slopes, (i, band))
            store(slopes, (i, band), blame)
            sums = sums + blame
        store(of_biases, (layer, band), sums)


@inline
def _backward(
    net: Weights, inputs: Inputs, batch: Minibatch, state: Pass, learning: Learning, gradient: Weights
) -> None:
    (rows, plain), hidden, by_row = batch.plain.shape, len(net.second), (net.second.shape[1], 1)
    multiply(learning.errors, (rows, 1), state.upper, by_row, (len(net.last), rows), gradient.last)
    multiply(learning.errors, (1, rows), net.last, by_row, (rows, len(state.scores)), learning.spare)
    _blame_sums(learning.spare, state.upper_slopes, gradient.biases, 1)
    multiply(state.lower, (1, hidden), state.upper_slopes, by_row, (hidden, rows), gradient.second)
    transpose(net.square, learning.turned)
    multiply(state.upper_slopes, (hidden, 1), learning.turned, (1, hidden), (rows, hidden), learning.spare)
    _blame_sums(learning.spare, state.lower_slopes, gradient.biases, 0)
    multiply(batch.plain, (1, plain), state.lower_slopes, by_row, (plain, rows), learning.table)
    input_layer.blame_knots(batch, state.lower_slopes, learning.table)
    input_layer.blame_weights(
        inputs, net.first, net.gains, learning.table, gradient.biases, gradient.first, gradient.gains
    )


@inline
def _adam(net: Weights, gradient: Weights, learning: Learning, start: int, stop: int, step: float, kept: float) -> None:
    for at in range(start, stop):
        slope = load(gradient.whole, (at,))
        mean = fma(load(learning.means, (at,)), splat(MOMENTUM), fma(slope, splat(1 - MOMENTUM), splat(MEAN_FLOOR)))
        square = fma(load(learning.squares, (at,)), splat(MEMORY), splat(SQUARE_FLOOR))
        square = fma(slope * splat(1 - MEMORY), slope, square)
        store(learning.means, (at,), mean)
        store(learning.squares, (at,), square)
        move = mean * rough_inverse_root(square) * splat(-step)
        store(net.whole, (at,), fma(load(net.whole, (at,)), splat(kept), move))


@inline
def _update(net: Weights, gradient: Weights, learning: Learning, schedule: StepSchedule, step: int) -> None:
    biases_from = (net.first.size + net.second.size + net.last.size) // WIDTH
    gains_from, size = len(net.whole) - len(net.gains) // WIDTH, schedule.steps[step]
    for start, stop, kept in (
        (0, biases_from, schedule.kept_weights[step]),
        (biases_from, gains_from, single(1)),
        (gains_from, len(net.whole), schedule.kept_gains[step]),
    ):
        _adam(net, gradient, learning, start, stop, size, kept)
    follow = schedule.follows[step]
    for at in range(len(net.whole) if follow else 0):
        smoothed = load(learning.smoothed, (at,))
        store(learning.smoothed, (at,), fma(load(net.whole, (at,)) - smoothed, splat(follow), smoothed))


@kernel
def train_batches(
    net: Weights,
    inputs: Inputs,
    batch: Minibatch,
    state: Pass,
    learning: Learning,
    gradient: Weights,
    schedule: StepSchedule,
    first_step: int,
    batches: IntArray,
) -> None:
    """Take a step for each of `batches` [step, row]. `gradient` is left as the last one had it."""
    for number in range(len(batches)):
        rows, step = batches[number], first_step + number
        if len(learning.is_swapped):
            input_layer.swap(inputs, rows, learning.is_swapped, step, batch)
        else:
            input_layer.gather(inputs, rows, batch)
        if number + 1 < len(batches) and len(inputs.plain) > CACHED_ROWS:
            for values in (inputs.plain, inputs.places, learning.targets):
                input_layer.fetch_ahead(values, batches[number + 1])
        input_layer.fill_table(inputs, net.first, net.gains, net.biases, state.table)
        _forward(net, batch, state)
        _put_errors(rows, state, learning, gradient)
        _backward(net, inputs, batch, state, learning, gradient)
        _update(net, gradient, learning, schedule, step)


@kernel
def score_batches(
    net: Weights, inputs: Inputs, batch: Minibatch, state: Pass, batches: IntArray, out: FloatArray
) -> None:
    """Fill `out` [batch, output, vector of rows, WIDTH]."""
    input_layer.fill_table(inputs, net.first, net.gains, net.biases, state.table)
    vectors = state.scores.size // WIDTH
    for number in range(len(batches)):
        input_layer.gather(inputs, batches[number], batch)
        _forward(net, batch, state)
        for at in range(vectors):
            store(out, (number * vectors + at,), load(state.scores, (at,)))
