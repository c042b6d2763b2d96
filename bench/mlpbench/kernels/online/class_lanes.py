"""The lane trainer for nets with several outputs, one net in each SIMD lane.

Targets are [group, row * output, WIDTH]. The outputs give one group enough independent work, so groups train one at a
time.
"""

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK
from mlpbench.kernels.online.lane_net import LaneNet, activate_block, fill_sums, finish_forward, learn_bias, learn_units
from mlpbench.kernels.online.lanes import Lanes, Scratch, cross_stop, delta_of, forward_group, output_of, repack
from mlpbench.kernels.online.stopping import Epochs
from mlpbench.kernels.simd.activations import TANH
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, prefetch, splat, store


@inline
def _net_of(weights: FloatArray, group: int, hidden: int, outputs: int, scratch: Scratch) -> LaneNet:
    first_output = hidden * scratch.block.shape[1]
    return LaneNet(weights, group, hidden, outputs, first_output, TANH, scratch.slots, scratch.outputs)


@inline
def _learn_sample(lanes: Lanes, scratch: Scratch, group: int, outputs: int, k: int, row: int, rate: float) -> None:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots."""
    net = _net_of(lanes.weights, group, lanes.hidden, outputs, scratch)
    finish_forward(net, k, scratch.dots)
    for m in range(outputs):
        target = load(lanes.targets, (group, row * outputs + m))
        learn_bias(net, m, delta_of(lanes, group, load(net.sums, (m,)), target, rate))
    learn_units(net, k)


@inline
def _train_group(
    lanes: Lanes, scratch: Scratch, group: int, outputs: int, x: FloatArray, order: IntArray, rate: float
) -> None:
    """One epoch."""
    count = len(order)
    for start in range(0, count, BLOCK):
        blocks.gather_in_order(x, order, start, scratch.block)
        blocks.fill_dots(scratch.block, scratch.dots)
        forward_group(lanes.weights, group, lanes.hidden, scratch)
        samples = min(BLOCK, count - start)
        for k in range(samples):
            # A row's targets lie far from the last row's, so they are asked for two samples ahead.
            coming = order[min(start + k + 2, count - 1)]
            for m in range(outputs):
                prefetch(lanes.targets, (group, coming * outputs + m, 0))
            _learn_sample(lanes, scratch, group, outputs, k, order[start + k], rate)
        blocks.skip_from(scratch.slots, samples)
        blocks.update(lanes.weights, group, 0, lanes.hidden, scratch.block, scratch.slots, 0)


@inline
def _squared_error(lanes: Lanes, scratch: Scratch, group: int, outputs: int, x: FloatArray) -> Vector:
    """Summed over the validation rows and the outputs."""
    net, squares = _net_of(lanes.weights, group, lanes.hidden, outputs, scratch), splat(0.0)
    for start in range(0, len(x), BLOCK):
        count = blocks.gather_rows(x, start, scratch.block)
        activate_block(net, scratch.block, count)
        for k in range(count):
            fill_sums(net, k)
            of_row = splat(0.0)
            for m in range(outputs):
                target = load(lanes.validation_targets, (group, (start + k) * outputs + m))
                error = target - output_of(lanes, group, load(scratch.outputs, (m,)))
                of_row = fma(error, error, of_row)
            squares = squares + of_row
    return squares


@kernel
def train_epochs(lanes: Lanes, scratch: Scratch, running: int, epochs: Epochs) -> int:
    """Train the first `running` lanes, in place. Returns how many still run."""
    x, validation_x, orders, rate, patience = epochs
    outputs = lanes.targets.shape[1] // len(x)
    for epoch in range(len(orders)):
        for group in range((running + WIDTH - 1) // WIDTH):
            _train_group(lanes, scratch, group, outputs, x, orders[epoch], rate)
            store(scratch.outputs, (0,), _squared_error(lanes, scratch, group, outputs, validation_x))
            cross_stop(lanes, scratch.scores, group, scratch.outputs[0], running, patience)
        running = repack(lanes, running)
    return running


@kernel
def predict(weights: FloatArray, hidden: int, x: FloatArray, scratch: Scratch, logits: FloatArray) -> None:
    """Fill `logits` [group, row, output, WIDTH] with the output sums, before the output unit."""
    outputs = logits.shape[2]
    for group in range(len(weights)):
        net = _net_of(weights, group, hidden, outputs, scratch)
        for start in range(0, len(x), BLOCK):
            count = blocks.gather_rows(x, start, scratch.block)
            activate_block(net, scratch.block, count)
            for k in range(count):
                fill_sums(net, k)
                for m in range(outputs):
                    store(logits, (group, start + k, m), load(scratch.outputs, (m,)))
