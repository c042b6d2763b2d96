"""The single-net trainer: backpropagation of the squared error in one net, with EDR's scans and cross-stopping."""

from typing import NamedTuple

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks, error_rates, tiles
from mlpbench.kernels.online.blocks import BLOCK, slot
from mlpbench.kernels.online.single_net_layers import (
    PackedNet,
    begin_block,
    copy_weights,
    end_block,
    fetch_ahead,
    first_bias_of,
    output_weights_of,
    learn_band,
    learn_biases,
    mean_square_weight,
    output_sums,
)
from mlpbench.kernels.online.stopping import RUNNING, end_epoch
from mlpbench.kernels.simd.across import total, total_in_every_lane
from mlpbench.kernels.simd.activations import TANH, activate, slope, tanh
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, scalar, splat, store


class Problem(NamedTuple):
    """What a net learns from, and how it is judged."""

    x: FloatArray
    labels: IntArray
    validation_x: FloatArray
    validation_labels: IntArray
    targets: FloatArray  # [class, chunk, WIDTH]
    rate: float
    patience: int
    stop_on_error_rate: bool
    tally: error_rates.Tally  # empty without that
    scans: int  # EDR's R; 1 is plain backpropagation
    row_errors: FloatArray  # working space, as long as the longer of the training and the validation rows
    scan_rows: IntArray  # working space, [row]
    curves: FloatArray  # [epoch, 2]: training and validation error, or empty


@inline
def _learn_sample(net: PackedNet, problem: Problem, order: IntArray, start: int, k: int) -> Vector:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots.

    Returns the squared errors that it met.
    """
    slots, bands, squares = net.slots, len(net.is_unit), splat(0.0)
    targets, label, rate = problem.targets, problem.labels[order[start + k]], problem.rate
    for band in range(bands):
        z = blocks.corrected_late(slots, band, k, net.dots)
        store(slots, slot(band, k), activate(net.hidden_unit, z) * load(net.is_unit, (band,)))
    for chunk in range(len(net.logits)):
        output = activate(net.output_unit, output_sums(net, k, chunk))
        error, is_output = load(targets, (label, chunk)) - output, load(net.is_output, (chunk,))
        squares = fma(error * is_output, error, squares)
        learn_biases(net, chunk, error * (splat(rate) * is_output) * slope(net.output_unit, output))
    # The deltas take long to arrive, and these two do not need them.
    fetch_ahead(problem.x, problem.labels, order, start + k)
    if 0 < k < BLOCK - 1:
        blocks.correct_early(slots, k + 1, net.dots)
    for band in range(bands):
        activation = load(slots, slot(band, k))
        store(slots, slot(band, k), learn_band(net, band, activation) * slope(net.hidden_unit, activation))
    return squares


@inline
def _learn_small_block(net: PackedNet, problem: Problem, order: IntArray, start: int, squares: Vector) -> Vector:
    """`_learn_sample` for a whole block, where the net has one output and one band of tanh units.

    Such a net does little but wait for the last sample's step, so all that leads to the next stays in registers.
    """
    slots, at, bias_at = net.slots, (0, output_weights_of(net, 0)), (0, first_bias_of(net))
    weights, bias = load(net.weights, at), splat(scalar(net.weights, (*bias_at, 0)))
    z, is_output = load(slots, slot(0, 0)), load(net.is_output, (0,))
    for k in range(min(BLOCK, len(order) - start)):
        target = splat(scalar(problem.targets, (problem.labels[order[start + k]], 0, 0)))
        activation = tanh(z)  # which leaves the padding at zero
        output = activate(net.output_unit, total_in_every_lane(activation * weights) + bias)
        error = target - output
        delta = error * splat(problem.rate) * slope(net.output_unit, output)
        step = delta * weights * slope(TANH, activation)
        weights, bias, squares = fma(delta, activation, weights), bias + delta, squares + error * is_output * error
        store(slots, slot(0, k), step)
        if k + 1 < BLOCK:
            blocks.correct_early(slots, k + 1, net.dots)
            z = fma(step, splat(scalar(net.dots, (0, k + 1, k))), load(slots, slot(0, k + 1)))
        fetch_ahead(problem.x, problem.labels, order, start + k)
    store(net.weights, at, weights)
    store(net.weights, bias_at, bias * is_output)
    return squares


@inline
def _scan(net: PackedNet, problem: Problem, order: IntArray) -> float:
    """Learn from the rows in `order`, one update a row. Returns the sum of the squared errors that it met."""
    squares = splat(0.0)
    for start in range(0, len(order), BLOCK):
        count = min(BLOCK, len(order) - start)
        begin_block(net, problem.x, order, start)
        if net.outputs == len(net.is_unit) == 1 and net.hidden_unit == TANH:
            squares = _learn_small_block(net, problem, order, start, squares)
        else:
            for k in range(count):
                squares = squares + _learn_sample(net, problem, order, start, k)
        blocks.skip_from(net.slots, count)
        end_block(net)
    return float(total(squares))


@inline
def _mean_squared_error(
    net: PackedNet, problem: Problem, x: FloatArray, labels: IntArray, scratch: tiles.TileScratch
) -> float:
    """Leaves each row's own in `problem.row_errors`."""
    errors = 0.0
    for start in range(0, len(x), WIDTH):
        tiles.forward(net, x, start, scratch)
        store(scratch.errors, (0,), tiles.squared_errors(net, problem.targets, labels, start, scratch))
        for row in range(start, min(start + WIDTH, len(x))):
            problem.row_errors[row] = scalar(scratch.errors, (0, row - start))
            errors += problem.row_errors[row]
    return errors / len(x)


@inline
def _train_epoch(net: PackedNet, problem: Problem, order: IntArray) -> float:
    """Scan 0 takes every row. EDR's scan k takes those whose error e > k·max(e)/R in `problem.row_errors`.

    Returns the mean squared error that scan 0 met.
    """
    worst = first_squares = 0.0
    if problem.scans > 1:
        for row in order:
            worst = max(worst, problem.row_errors[row])
    for k in range(problem.scans):
        count, threshold = 0, k * worst / problem.scans
        for row in order:
            problem.scan_rows[count] = row
            count += k == 0 or problem.row_errors[row] > threshold
        squares = _scan(net, problem, problem.scan_rows[:count])
        if k == 0:
            first_squares = squares
    return first_squares / len(order)


@inline
def _judge_epoch(net: PackedNet, problem: Problem, error: float, best: FloatArray, progress: Array) -> None:
    """Cross-stopping, given the validation error of the net as it stands."""
    if len(problem.curves):
        problem.curves[progress[0]["epochs"], 1] = error
    if end_epoch(progress, 0, error, mean_square_weight(net), problem.patience):
        copy_weights(net.weights, 0, best, 0)


@kernel
def train_epochs(
    net: PackedNet,
    problem: Problem,
    scratch: tiles.TileScratch,
    orders: IntArray,
    best: FloatArray,
    progress: Array,
) -> None:
    """Train on `orders` [epoch, row] until cross-stopping ends it. Changes `net`, `best` and `progress`.

    By the error rate, the epochs are judged after the last. They must fit the tally, and the patience that is left.
    """
    tally, earlier_epochs = problem.tally, progress[0]["epochs"]
    for epoch in range(len(orders)):
        if problem.scans > 1:
            _mean_squared_error(net, problem, problem.x, problem.labels, scratch)
        training_error = _train_epoch(net, problem, orders[epoch])
        if len(problem.curves):
            problem.curves[earlier_epochs + epoch, 0] = training_error
        if problem.stop_on_error_rate:
            copy_weights(net.weights, 0, tally.held, epoch)
            continue
        error = _mean_squared_error(net, problem, problem.validation_x, problem.validation_labels, scratch)
        _judge_epoch(net, problem, error, best, progress)
        if progress[0]["state"] != RUNNING:
            return
    if problem.stop_on_error_rate:
        error_rates.count(net, tally, len(orders), progress[0]["best_error"], len(problem.curves) > 0, scratch)
        for epoch in range(len(orders)):
            if progress[0]["state"] == RUNNING:
                copy_weights(tally.held, epoch, net.weights, 0)
                _judge_epoch(net, problem, tally.rates[epoch], best, progress)
