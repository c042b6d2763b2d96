"""The wide trainer: backpropagation of the squared error in one net, with EDR's scans and cross-stopping."""

from typing import NamedTuple

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.kernels import blocks, tiles
from mlpbench.kernels.across import total
from mlpbench.kernels.activations import activate, slope
from mlpbench.kernels.blocks import BLOCK, slot
from mlpbench.kernels.jit import inline, kernel
from mlpbench.kernels.stopping import RUNNING, end_epoch, note_errors, sum_of_squares
from mlpbench.kernels.vector import WIDTH, Vector, fma, load, scalar, splat, store
from mlpbench.kernels.wide_net import Wide, begin_block, end_block, fetch_ahead, learn_band, learn_biases, output_sums


class Problem(NamedTuple):
    """What a net learns from, and how it is judged."""

    x: FloatArray
    labels: IntArray
    validation_x: FloatArray  # with `stop_on_error_rate`, these rows are reordered
    validation_labels: IntArray
    suspects: IntArray  # [1]: how many validation rows have ever been found wrong; they come first
    targets: FloatArray  # [class, chunk, WIDTH]
    signs: FloatArray  # the same shape: each class's codeword as ±1
    rate: float
    patience: int
    stop_on_error_rate: bool
    scans: int  # EDR's R; 1 is plain backpropagation
    row_errors: FloatArray  # working space, as long as the longer of the training and the validation rows
    scan_rows: IntArray  # working space, [row]
    curves: FloatArray  # [epoch, 2] for `stopping.note_errors`, or empty


@inline
def _learn_sample(net: Wide, problem: Problem, order: IntArray, start: int, k: int) -> Vector:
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
def _scan(net: Wide, problem: Problem, order: IntArray) -> float:
    """Learn from the rows in `order`, one update a row. Returns the sum of the squared errors that it met."""
    squares = splat(0.0)
    for start in range(0, len(order), BLOCK):
        count = min(BLOCK, len(order) - start)
        begin_block(net, problem.x, order, start)
        for k in range(count):
            squares = squares + _learn_sample(net, problem, order, start, k)
        blocks.skip_from(net.slots, count)
        end_block(net)
    return float(total(squares))


@inline
def _mean_squared_error(net: Wide, problem: Problem, x: FloatArray, labels: IntArray, scratch: tiles.Scratch) -> float:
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
def _error_rate(net: Wide, problem: Problem, to_beat: float, scratch: tiles.Scratch) -> float:
    """On the validation rows. The count ends once it reaches `to_beat`, for that epoch is then no best one.

    Most epochs end so, and early: a net's mistakes change little, and the rows that have had one are tried first.
    """
    x, labels, mistakes = problem.validation_x, problem.validation_labels, 0
    for start in range(0, len(x), WIDTH):
        tiles.forward(net, x, start, scratch)
        store(scratch.errors, (0,), tiles.nearest_classes(net, problem.signs, scratch))
        for row in range(start, min(start + WIDTH, len(x))):
            if scalar(scratch.errors, (0, row - start)) != labels[row]:
                mistakes += 1
                _note_suspect(problem, row)
        if mistakes / len(x) >= to_beat:
            break
    return mistakes / len(x)


@inline
def _note_suspect(problem: Problem, row: int) -> None:
    x, labels, place = problem.validation_x, problem.validation_labels, problem.suspects[0]
    if row >= place:
        labels[row], labels[place] = labels[place], labels[row]
        for j in range(x.shape[1]):
            x[row, j], x[place, j] = x[place, j], x[row, j]
        problem.suspects[0] += 1


@inline
def _train_epoch(net: Wide, problem: Problem, order: IntArray) -> float:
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


@kernel
def train_epochs(
    net: Wide,
    problem: Problem,
    scratch: tiles.Scratch,
    orders: IntArray,
    best: FloatArray,
    progress: Array,
) -> None:
    """Train on `orders` [epoch, row] until cross-stopping ends it. Changes `net`, `best` and `progress`."""
    weight_count = net.hidden * net.block.shape[1] + net.outputs * (net.hidden + 1)
    for epoch in range(len(orders)):
        if problem.scans > 1:
            _mean_squared_error(net, problem, problem.x, problem.labels, scratch)
        training_error = _train_epoch(net, problem, orders[epoch])
        if problem.stop_on_error_rate:
            error = _error_rate(net, problem, np.inf if len(problem.curves) else progress[0]["best_error"], scratch)
        else:
            error = _mean_squared_error(net, problem, problem.validation_x, problem.validation_labels, scratch)
        if len(problem.curves):
            note_errors(problem.curves, progress[0]["epochs"], training_error, error)
        mean_square = total(sum_of_squares(net.weights, 0)) / weight_count
        if end_epoch(progress, 0, error, mean_square, problem.patience):
            for index in range(best.shape[1]):
                store(best, (0, index), load(net.weights, (0, index)))
        if progress[0]["state"] != RUNNING:
            return
