"""The wide trainer for the strong committee: ReLU units, a softmax, weight decay and a rate that falls.

It trains for a set number of epochs, so it needs no validation pass. A kernel of its own keeps all this out of the
papers' inner loop.
"""

from typing import NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.kernels import blocks
from mlpbench.kernels.across import largest, total
from mlpbench.kernels.activations import exp, relu
from mlpbench.kernels.blocks import BLOCK, slot
from mlpbench.kernels.jit import inline, kernel
from mlpbench.kernels.vector import fma, load, scalar, splat, store, where_above
from mlpbench.kernels.wide_net import (
    Wide,
    begin_block,
    end_block,
    fetch_ahead,
    first_bias_of,
    learn_band,
    learn_biases,
    output_sums,
    output_weights_of,
)

# Decay passes over every weight, so it is applied once for this many rows.
ROWS_PER_DECAY = 8 * BLOCK

# A dead unit's weights would decay into denormal numbers, which are very slow.
SMALLEST_SQUARE = 1e-30


class Problem(NamedTuple):
    x: FloatArray
    labels: IntArray
    row_weights: FloatArray  # [row]
    targets: FloatArray  # [class, chunk, WIDTH]: 1 at the class, and 0 elsewhere
    input_share: float  # of the rate, for the hidden layer
    decay: float  # an epoch shrinks the weights by about this times the rate
    sparsity: float  # and takes this times the rate off the length of each input's weights


@inline
def _softmax(net: Wide, k: int) -> None:
    """Put the probabilities from sample k's activations in `net.logits`."""
    none, half = splat(-np.inf), splat(0.5)
    top = none
    for chunk in range(len(net.logits)):
        logits = where_above(load(net.is_output, (chunk,)), half, output_sums(net, k, chunk), none)
        store(net.logits, (chunk,), logits)
        top = where_above(logits, top, logits, top)
    top, sums = splat(largest(top)), splat(0.0)
    for chunk in range(len(net.logits)):
        odds = where_above(load(net.is_output, (chunk,)), half, exp(load(net.logits, (chunk,)) - top), splat(0.0))
        store(net.logits, (chunk,), odds)
        sums = sums + odds
    sums = splat(total(sums))
    for chunk in range(len(net.logits)):
        store(net.logits, (chunk,), load(net.logits, (chunk,)) / sums)


@inline
def _learn_sample(net: Wide, problem: Problem, k: int, row: int, rate: float) -> None:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots."""
    slots, bands = net.slots, len(net.is_unit)
    zero, step = splat(0.0), splat(rate * problem.row_weights[row])
    for band in range(bands):
        store(slots, slot(band, k), relu(blocks.corrected_sum(slots, band, k, net.dots)))
    _softmax(net, k)
    for chunk in range(len(net.logits)):
        error = load(problem.targets, (problem.labels[row], chunk)) - load(net.logits, (chunk,))
        learn_biases(net, chunk, error * step)
    for band in range(bands):
        activation = load(slots, slot(band, k))
        blame = learn_band(net, band, activation) * splat(problem.input_share)
        store(slots, slot(band, k), where_above(activation, zero, blame, zero))


@inline
def _scale(weights: FloatArray, index: int, factor: float) -> None:
    weight = load(weights, (0, index)) * splat(factor)
    store(weights, (0, index), where_above(splat(SMALLEST_SQUARE), weight * weight, splat(0.0), weight))


@inline
def _shrink(net: Wide, problem: Problem, step: float) -> None:
    """Decay the weights but not the biases. `step` is the rate times the share of an epoch since the last time."""
    weights, bands, stride = net.weights, len(net.is_unit), net.block.shape[1]
    input_step = step * problem.input_share
    for j in range(stride - 1):
        factor = 1 - input_step * problem.decay
        if problem.sparsity > 0:
            squares = splat(0.0)
            for band in range(bands):
                weight = load(weights, (0, band * stride + j))
                squares = fma(weight, weight, squares)
            factor -= input_step * problem.sparsity / np.sqrt(total(squares) + SMALLEST_SQUARE)
        for band in range(bands):
            _scale(weights, band * stride + j, max(factor, 0.0))
    for index in range(output_weights_of(net, 0), first_bias_of(net)):
        _scale(weights, index, max(1 - step * problem.decay, 0.0))


@kernel
def train_epochs(net: Wide, problem: Problem, orders: IntArray, rates: FloatArray) -> None:
    """Train on `orders` [epoch, position], each epoch at its own rate. Changes `net`."""
    count = orders.shape[1]
    for epoch in range(len(orders)):
        order, decayed = orders[epoch], 0
        for start in range(0, count, BLOCK):
            done = min(start + BLOCK, count)
            begin_block(net, problem.x, order, start)
            for k in range(done - start):
                fetch_ahead(problem.x, problem.labels, order, start + k)
                _learn_sample(net, problem, k, order[start + k], rates[epoch])
            blocks.skip_from(net.slots, done - start)
            end_block(net)
            if done - decayed == ROWS_PER_DECAY or done == count:
                _shrink(net, problem, rates[epoch] * (done - decayed) / count)
                decayed = done


@kernel
def predict(net: Wide, x: FloatArray, probabilities: FloatArray) -> None:
    """Fill `probabilities` [row, output]."""
    for start in range(0, len(x), BLOCK):
        count = blocks.gather_rows(x, start, net.block)
        blocks.forward(net.weights, 0, 0, len(net.is_unit), net.block, net.slots, 0)
        for band in range(len(net.is_unit)):
            for k in range(count):
                store(net.slots, slot(band, k), relu(load(net.slots, slot(band, k))))
        for k in range(count):
            _softmax(net, k)
            for m in range(net.outputs):
                probabilities[start + k, m] = scalar(net.logits, (0, m))
