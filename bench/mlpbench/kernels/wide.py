"""The wide trainer: one net with any number of outputs, vectorised across its hidden units.

A band is WIDTH hidden units, and a chunk is WIDTH outputs. The weights, [1, vector, WIDTH], are in order: each
band's input weights and bias, each output's weights band by band, then the outputs' biases. Padding stays zero.
"""

from typing import NamedTuple

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.kernels import blocks
from mlpbench.kernels.activations import activate, slope
from mlpbench.kernels.blocks import BLOCK, HALF, slot
from mlpbench.kernels.jit import inline, kernel
from mlpbench.kernels.stopping import RUNNING, end_epoch, note_errors, sum_of_squares
from mlpbench.kernels.vector import WIDTH, Vector, fma, load, prefetch, scalar, splat, store, total, with_lane


class Wide(NamedTuple):
    """A net and its working space."""

    weights: FloatArray
    is_unit: FloatArray  # [band, WIDTH]: 1 for a hidden unit, 0 for padding
    is_output: FloatArray  # [chunk, WIDTH]: the same for outputs
    outputs: int
    weight_count: int  # without the padding
    hidden_unit: int
    output_unit: int
    slots: FloatArray  # [band, BLOCK, WIDTH]
    logits: FloatArray  # [chunk, WIDTH]
    block: FloatArray
    dots: FloatArray  # [1, BLOCK, WIDTH]


class Problem(NamedTuple):
    """What a net learns from, and how it is judged."""

    x: FloatArray
    labels: IntArray
    validation_x: FloatArray
    validation_labels: IntArray
    targets: FloatArray  # [class, chunk, WIDTH]
    signs: FloatArray  # the same shape: each class's codeword as ±1
    rate: float
    patience: int
    stop_on_error_rate: bool
    scans: int  # EDR's R; 1 is plain backpropagation
    row_errors: FloatArray  # working space, as long as the longer of x and validation_x
    scan_rows: IntArray  # working space, [row]
    curves: FloatArray  # [epoch, 2] for `stopping.note_errors`, or empty


@inline
def first_output_of(net: Wide) -> int:
    return int(len(net.is_unit) * net.block.shape[1])


@inline
def fill_logits(net: Wide, k: int) -> None:
    """The output sums from sample k's activations."""
    bands, first_output = len(net.is_unit), first_output_of(net)
    for chunk in range(len(net.logits)):
        sums = splat(0.0)
        for lane in range(min(WIDTH, net.outputs - chunk * WIDTH)):
            first = first_output + (chunk * WIDTH + lane) * bands
            z = splat(0.0)
            for band in range(bands):
                z = fma(load(net.slots, slot(band, k)), load(net.weights, (0, first + band)), z)
            sums = with_lane(sums, lane, total(z))
        store(net.logits, (chunk,), sums + load(net.weights, (0, first_output + net.outputs * bands + chunk)))


@inline
def _learn_sample(net: Wide, k: int, targets: FloatArray, label: int, rate: float) -> Vector:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots.

    Returns the squared errors that it met.
    """
    weights, slots, bands, first_output = net.weights, net.slots, len(net.is_unit), first_output_of(net)
    if k == HALF:
        blocks.correct_second_half(slots, bands, net.dots)
    for band in range(bands):
        z = blocks.corrected_sum(slots, band, k, k % HALF, net.dots)
        store(slots, slot(band, k), activate(net.hidden_unit, z) * load(net.is_unit, (band,)))
    fill_logits(net, k)
    deltas, squares = net.logits, splat(0.0)
    for chunk in range(len(deltas)):
        output = activate(net.output_unit, load(net.logits, (chunk,)))
        error, is_output = load(targets, (label, chunk)) - output, load(net.is_output, (chunk,))
        squares = fma(error * is_output, error, squares)
        delta = error * (splat(rate) * is_output) * slope(net.output_unit, output)
        store(deltas, (chunk,), delta)
        bias = (0, first_output + net.outputs * bands + chunk)
        store(weights, bias, load(weights, bias) + delta)
    for band in range(bands):
        activation, blame = load(slots, slot(band, k)), splat(0.0)
        for m in range(net.outputs):
            at = (0, first_output + m * bands + band)
            delta, weight = splat(scalar(deltas, (0, m))), load(weights, at)
            blame = fma(delta, weight, blame)
            store(weights, at, fma(delta, activation, weight))
        store(slots, slot(band, k), blame * slope(net.hidden_unit, activation))
    return squares


@inline
def _scan(net: Wide, problem: Problem, order: IntArray) -> float:
    """Learn from the rows in `order`, one update a row. Returns the sum of the squared errors that it met."""
    x, stride, count = problem.x, problem.x.shape[1] + 1, len(order)
    squares = splat(0.0)
    for start in range(0, count, BLOCK):
        blocks.gather_in_order(x, order, start, net.block, net.dots)
        for position in range(start + BLOCK, min(start + 2 * BLOCK, count)):
            for j in range(0, stride, WIDTH):
                prefetch(x, (order[position], j))
        for band in range(len(net.is_unit)):
            blocks.forward(net.weights, 0, band * stride, net.block, net.slots, band)
        for k in range(BLOCK):
            if start + k < count:
                label = problem.labels[order[start + k]]
                squares = squares + _learn_sample(net, k, problem.targets, label, problem.rate)
            else:
                blocks.skip(net.slots, k)
        for band in range(len(net.is_unit)):
            blocks.update(net.weights, 0, band * stride, net.block, net.slots, band)
    return float(total(squares))


@inline
def _activate_block(net: Wide, x: FloatArray, start: int) -> int:
    """Put the activations of the rows from `start` on in the slots. Returns how many rows there were."""
    count = blocks.gather_rows(x, start, net.block)
    for band in range(len(net.is_unit)):
        blocks.forward(net.weights, 0, band * (x.shape[1] + 1), net.block, net.slots, band)
        for k in range(count):
            store(net.slots, slot(band, k), activate(net.hidden_unit, load(net.slots, slot(band, k))))
    return count


@inline
def _squared_error(net: Wide, targets: FloatArray, label: int) -> float:
    squares = splat(0.0)
    for chunk in range(len(net.logits)):
        error = load(targets, (label, chunk)) - activate(net.output_unit, load(net.logits, (chunk,)))
        squares = fma(error * load(net.is_output, (chunk,)), error, squares)
    return float(total(squares))


@inline
def _nearest_class(net: Wide, signs: FloatArray) -> int:
    """The class whose codeword has the largest dot product with the outputs."""
    middle = activate(net.output_unit, splat(0.0))
    for chunk in range(len(net.logits)):
        store(net.logits, (chunk,), activate(net.output_unit, load(net.logits, (chunk,))) - middle)
    nearest, largest = 0, -np.inf
    for label in range(len(signs)):
        products = splat(0.0)
        for chunk in range(len(net.logits)):
            products = fma(load(net.logits, (chunk,)), load(signs, (label, chunk)), products)
        if total(products) > largest:
            nearest, largest = label, total(products)
    return nearest


@inline
def _mean_error(net: Wide, problem: Problem, x: FloatArray, labels: IntArray, as_error_rate: bool) -> float:
    """Mean squared error or error rate. Leaves each row's own in `problem.row_errors`."""
    errors = 0.0
    for start in range(0, len(x), BLOCK):
        for row in range(start, start + _activate_block(net, x, start)):
            fill_logits(net, row - start)
            if as_error_rate:
                problem.row_errors[row] = _nearest_class(net, problem.signs) != labels[row]
            else:
                problem.row_errors[row] = _squared_error(net, problem.targets, labels[row])
            errors += problem.row_errors[row]
    return errors / len(x)


@inline
def _train_epoch(net: Wide, problem: Problem, order: IntArray) -> float:
    """Scan 0 takes every row. EDR's scan k takes those whose error e > k·max(e)/R as the epoch began.

    Returns the mean squared error that scan 0 met.
    """
    worst = first_squares = 0.0
    if problem.scans > 1:
        _mean_error(net, problem, problem.x, problem.labels, False)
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


@kernel
def train_epochs(net: Wide, problem: Problem, orders: IntArray, best: FloatArray, progress: Array) -> None:
    """Train on `orders` [epoch, row] until cross-stopping ends it. Changes `net`, `best` and `progress`."""
    for epoch in range(len(orders)):
        training_error = _train_epoch(net, problem, orders[epoch])
        error = _mean_error(net, problem, problem.validation_x, problem.validation_labels, problem.stop_on_error_rate)
        if len(problem.curves):
            note_errors(problem.curves, progress[0]["epochs"], training_error, error)
        mean_square = total(sum_of_squares(net.weights, 0)) / net.weight_count
        if end_epoch(progress, 0, error, mean_square, problem.patience):
            for index in range(best.shape[1]):
                store(best, (0, index), load(net.weights, (0, index)))
        if progress[0]["state"] != RUNNING:
            return


@kernel
def predict(net: Wide, x: FloatArray, logits: FloatArray) -> None:
    """Fill `logits` [row, output] with the output sums, before the output unit."""
    for start in range(0, len(x), BLOCK):
        for row in range(start, start + _activate_block(net, x, start)):
            fill_logits(net, row - start)
            for m in range(net.outputs):
                logits[row, m] = scalar(net.logits, (0, m))
