"""The single-net trainer: backpropagation of the squared error in one net, with EDR's scans and cross-stopping.

Nets that suit `small_nets` may come several at once, each with its own size, targets, sample orders and scans.
"""

from typing import NamedTuple

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks, error_rates, small_nets, tiles
from mlpbench.kernels.online import single_net_layers as layers
from mlpbench.kernels.online.blocks import BLOCK, slot
from mlpbench.kernels.online.single_net_layers import PackedNet, copy_weights, one_of
from mlpbench.kernels.online.stopping import RUNNING, end_epoch
from mlpbench.kernels.simd.across import total
from mlpbench.kernels.simd.activations import activate, slope
from mlpbench.kernels.simd.vector import CACHED_ROWS, WIDTH, Vector, fma, load, scalar, splat, store, unsigned


class Problem(NamedTuple):
    """What the nets learn from, and how they are judged."""

    x: FloatArray
    labels: IntArray
    validation_x: FloatArray
    validation_labels: IntArray
    targets: FloatArray  # [net, class, chunk, WIDTH]
    rate: float
    patience: int
    stop_on_error_rate: bool  # with one net only
    tally: error_rates.Tally  # empty without that
    scans: IntArray  # [net]: EDR's R; 1 is plain backpropagation
    curves: FloatArray  # [net, epoch, 2]: training and validation error, or empty


class ScanScratch(NamedTuple):
    row_errors: FloatArray  # [net, row], for the longer of the training and the validation rows
    worst: FloatArray  # [net]: the largest of those
    rows: IntArray  # [net, row], of the scan that is under way
    counts: IntArray  # [net]: how many those are
    learners: IntArray  # the nets that have rows left
    small: FloatArray  # for `small_nets`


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
        output = activate(net.output_unit, layers.output_sums(net, k, chunk))
        error, is_output = load(targets, (0, label, chunk)) - output, load(net.is_output, (chunk,))
        squares = fma(error * is_output, error, squares)
        layers.learn_biases(net, chunk, error * (splat(rate) * is_output) * slope(net.output_unit, output))
    # The deltas take long to arrive, and these two do not need them.
    layers.fetch_ahead(problem.x, problem.labels, order, start + k)
    if 0 < k < BLOCK - 1:
        blocks.correct_early(slots, k + 1, net.dots)
    for band in range(bands):
        activation = load(slots, slot(band, k))
        store(slots, slot(band, k), layers.learn_band(net, band, activation) * slope(net.hidden_unit, activation))
    return squares


@inline
def _scan_alone(net: PackedNet, problem: Problem, order: IntArray) -> float:
    """Learn from the rows in `order`, one update a row. Returns the sum of the squared errors that it met."""
    squares = splat(0.0)
    for start in range(0, len(order), BLOCK):
        count = min(BLOCK, len(order) - start)
        layers.begin_block(net, problem.x, order, start)
        for k in range(count):
            squares = squares + _learn_sample(net, problem, order, start, k)
        blocks.skip_from(net.slots, count)
        layers.end_block(net)
    return float(total(squares))


@inline
def _scan_together(nets: PackedNet, problem: Problem, scan: ScanScratch, longest: int) -> None:
    """The same for each net and its own rows. The sums are left in `small_nets.SQUARES`."""
    store(scan.small, (small_nets.SQUARES,), splat(0.0))
    for g in range(len(nets.weights)):
        scan.small[small_nets.BIASES, g] = nets.weights[g, layers.first_bias_of(nets), 0]
    for start in range(0, longest, BLOCK):
        count = 0
        for k in range(BLOCK):
            store(scan.small, (small_nets.IS_SAMPLE + k,), splat(0.0))
        for g in range(len(nets.weights)):
            if start < scan.counts[g]:
                scan.learners[count], count, order = g, count + 1, scan.rows[g, : scan.counts[g]]
                for k in range(min(BLOCK, len(order) - start)):
                    label = problem.labels[unsigned(order[unsigned(start + k)])]
                    scan.small[small_nets.TARGETS + k, g] = scalar(problem.targets, (g, label, 0, 0))
                    scan.small[small_nets.IS_SAMPLE + k, g] = 1
                    if len(order) > CACHED_ROWS:
                        layers.fetch_ahead(problem.x, problem.labels, order, start + k)
                layers.begin_block(one_of(nets, g), problem.x, order, start)
        small_nets.learn_blocks(nets, scan.learners[:count], scan.small, problem.rate)
        for g in scan.learners[:count]:
            layers.end_block(one_of(nets, g))
    for g in range(len(nets.weights)):
        nets.weights[g, layers.first_bias_of(nets), 0] = scan.small[small_nets.BIASES, g]


@inline
def _mean_squared_error(
    nets: PackedNet,
    g: int,
    problem: Problem,
    x: FloatArray,
    labels: IntArray,
    scan: ScanScratch,
    scratch: tiles.TileScratch,
) -> float:
    """Of one net. Leaves each row's own in `scan.row_errors`."""
    net, by_row, errors = one_of(nets, g), scan.row_errors[g], 0.0
    scratch.activations[net.hidden :] = 0  # a larger net may have left some
    for start in range(0, len(x), WIDTH):
        tiles.forward(net, x, start, scratch)
        store(scratch.errors, (0,), tiles.squared_errors(net, problem.targets[g], labels, start, scratch))
        for row in range(start, min(start + WIDTH, len(x))):
            by_row[row] = scalar(scratch.errors, (0, row - start))
            errors += by_row[row]
    return errors / len(x)


@inline
def _train_epoch(
    nets: PackedNet, problem: Problem, scan: ScanScratch, orders: IntArray, progress: Array, epoch: int
) -> None:
    """Scan 0 takes every row. EDR's scan k takes those whose error e > k·max(e)/R in `scan.row_errors`."""
    longest, k, rows = 0, 0, len(problem.x)
    for g in range(len(progress)):
        scan.counts[g], scan.worst[g] = rows * (progress[g]["state"] == RUNNING), 0
        longest = max(longest, scan.counts[g])
        for row in range(scan.counts[g]):
            scan.rows[g, row] = orders[g, row]
        for row in range(rows if problem.scans[g] > 1 else 0):
            scan.worst[g] = max(scan.worst[g], scan.row_errors[g, row])
    while longest:
        if len(progress) == 1:
            scan.small[small_nets.SQUARES, 0] = _scan_alone(nets, problem, scan.rows[0, :longest])
        else:
            _scan_together(nets, problem, scan, longest)
        for g in range(len(problem.curves) if k == 0 else 0):
            problem.curves[g, epoch, 0] = float(scan.small[small_nets.SQUARES, g]) / rows
        longest, k = 0, k + 1
        for g in range(len(progress)):
            count, threshold = 0, k * scan.worst[g] / problem.scans[g]
            for row in scan.rows[g, : scan.counts[g] if k < problem.scans[g] else 0]:
                scan.rows[g, unsigned(count)] = row
                count += scan.row_errors[g, unsigned(row)] > threshold
            scan.counts[g], longest = count, max(longest, count)


@inline
def _judge_epoch(nets: PackedNet, g: int, problem: Problem, error: float, best: FloatArray, progress: Array) -> None:
    """Cross-stopping, given the validation error of a net as it stands."""
    if len(problem.curves):
        problem.curves[g, progress[g]["epochs"], 1] = error
    if end_epoch(progress, g, error, layers.mean_square_weight(one_of(nets, g)), problem.patience):
        copy_weights(nets.weights, g, best, g)


@kernel
def train_epochs(
    nets: PackedNet,
    problem: Problem,
    scan: ScanScratch,
    scratch: tiles.TileScratch,
    orders: IntArray,
    first_epoch: int,
    best: FloatArray,
    progress: Array,
) -> None:
    """Train on `orders` [epoch, net, row] until cross-stopping ends it. Changes `nets`, `best` and `progress`.

    By the error rate, the epochs are judged after the last. They must fit the tally, and the patience that is left.
    """
    tally, x, labels = problem.tally, problem.validation_x, problem.validation_labels
    for epoch in range(len(orders)):
        for g in range(len(progress)):
            if problem.scans[g] > 1 and progress[g]["state"] == RUNNING:
                _mean_squared_error(nets, g, problem, problem.x, problem.labels, scan, scratch)
        _train_epoch(nets, problem, scan, orders[epoch], progress, first_epoch + epoch)
        if problem.stop_on_error_rate:
            copy_weights(nets.weights, 0, tally.held, epoch)
            continue
        for g in range(len(progress)):
            if progress[g]["state"] == RUNNING:
                error = _mean_squared_error(nets, g, problem, x, labels, scan, scratch)
                _judge_epoch(nets, g, problem, error, best, progress)
    if problem.stop_on_error_rate:
        error_rates.count(nets, tally, len(orders), progress[0]["best_error"], len(problem.curves) > 0, scratch)
        for epoch in range(len(orders)):
            if progress[0]["state"] == RUNNING:
                copy_weights(tally.held, epoch, nets.weights, 0)
                _judge_epoch(nets, 0, problem, tally.rates[epoch], best, progress)
