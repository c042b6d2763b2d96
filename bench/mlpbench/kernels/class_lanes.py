"""The lane trainer for nets with several outputs, one net in each SIMD lane.

A net's weights are, in order: each hidden unit's input weights and bias, then each output's weights and bias. Targets
are [group, row * output, WIDTH]. The outputs give one group enough independent work, so groups train one at a time.
"""

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.kernels import blocks
from mlpbench.kernels.activations import TANH, activate, slope, tanh
from mlpbench.kernels.blocks import BLOCK, slot
from mlpbench.kernels.jit import inline, kernel
from mlpbench.kernels.lanes import Lanes, Scratch, cross_stop, forward_group, note_square, repack
from mlpbench.kernels.vector import WIDTH, Vector, fma, load, prefetch, splat, store


@inline
def _fill_logits(weights: FloatArray, group: int, hidden: int, outputs: int, scratch: Scratch, k: int) -> None:
    """Put the output sums of sample k's activations in `scratch.outputs`."""
    first_output = hidden * scratch.block.shape[1]
    for m in range(outputs):
        first = first_output + m * (hidden + 1)
        z = load(weights, (group, first + hidden))
        for h in range(hidden):
            z = fma(load(scratch.slots, slot(h, k)), load(weights, (group, first + h)), z)
        store(scratch.outputs, (m,), z)


@inline
def _learn_sample(lanes: Lanes, scratch: Scratch, group: int, outputs: int, k: int, row: int, rate: Vector) -> None:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots."""
    weights, hidden, slots, deltas = lanes.weights, lanes.hidden, scratch.slots, scratch.outputs
    first_output = hidden * scratch.block.shape[1]
    for h in range(hidden):
        store(slots, slot(h, k), tanh(blocks.corrected_sum(slots, h, k, scratch.dots)))
    _fill_logits(weights, group, hidden, outputs, scratch, k)
    for m in range(outputs):
        output = activate(lanes.output_unit, load(scratch.outputs, (m,)))
        error = load(lanes.targets, (group, row * outputs + m)) - output
        note_square(lanes, group, error)
        delta = error * rate * slope(lanes.output_unit, output)
        store(deltas, (m,), delta)
        bias = (group, first_output + m * (hidden + 1) + hidden)
        store(weights, bias, load(weights, bias) + delta)
    for h in range(hidden):
        activation, blame = load(slots, slot(h, k)), splat(0.0)
        for m in range(outputs):
            at = (group, first_output + m * (hidden + 1) + h)
            delta, weight = load(deltas, (m,)), load(weights, at)
            blame = fma(delta, weight, blame)
            store(weights, at, fma(delta, activation, weight))
        store(slots, slot(h, k), blame * slope(TANH, activation))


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
            _learn_sample(lanes, scratch, group, outputs, k, order[start + k], splat(rate))
        blocks.skip_from(scratch.slots, samples)
        blocks.update(lanes.weights, group, 0, lanes.hidden, scratch.block, scratch.slots, 0)


@inline
def _activate_block(weights: FloatArray, group: int, hidden: int, scratch: Scratch, x: FloatArray, start: int) -> int:
    """Put the activations of the rows from `start` on in the slots. Returns how many rows there were."""
    count = blocks.gather_rows(x, start, scratch.block)
    forward_group(weights, group, hidden, scratch)
    for h in range(hidden):
        for k in range(count):
            store(scratch.slots, slot(h, k), tanh(load(scratch.slots, slot(h, k))))
    return count


@inline
def _squared_error(lanes: Lanes, scratch: Scratch, group: int, outputs: int, x: FloatArray) -> Vector:
    """Summed over the validation rows and the outputs."""
    squares = splat(0.0)
    for start in range(0, len(x), BLOCK):
        for k in range(_activate_block(lanes.weights, group, lanes.hidden, scratch, x, start)):
            _fill_logits(lanes.weights, group, lanes.hidden, outputs, scratch, k)
            of_row = splat(0.0)
            for m in range(outputs):
                target = load(lanes.validation_targets, (group, (start + k) * outputs + m))
                error = target - activate(lanes.output_unit, load(scratch.outputs, (m,)))
                of_row = fma(error, error, of_row)
            squares = squares + of_row
    return squares


@kernel
def train_epochs(
    lanes: Lanes,
    scratch: Scratch,
    running: int,
    x: FloatArray,
    validation_x: FloatArray,
    orders: IntArray,
    rate: float,
    patience: int,
) -> int:
    """Train the first `running` lanes on `orders` [epoch, row], in place. Returns how many still run."""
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
        for start in range(0, len(x), BLOCK):
            for k in range(_activate_block(weights, group, hidden, scratch, x, start)):
                _fill_logits(weights, group, hidden, outputs, scratch, k)
                for m in range(outputs):
                    store(logits, (group, start + k, m), load(scratch.outputs, (m,)))
