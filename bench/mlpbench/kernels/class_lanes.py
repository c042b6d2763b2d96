"""The lane trainer for nets with several outputs, one net in each SIMD lane.

A net's weights are, in order: each hidden unit's input weights and bias, then each output's weights and bias. Targets
are [group, row * output, WIDTH]. The outputs give one group enough independent work, so groups train one at a time.
Outputs and hidden units go in pairs, which share their loads. An odd one is paired with itself.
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
    for m in range(0, outputs, 2):
        n = min(m + 1, outputs - 1)
        of_m, of_n = first_output + m * (hidden + 1), first_output + n * (hidden + 1)
        z_m, z_n = load(weights, (group, of_m + hidden)), load(weights, (group, of_n + hidden))
        for h in range(hidden):
            activation = load(scratch.slots, slot(h, k))
            z_m = fma(activation, load(weights, (group, of_m + h)), z_m)
            z_n = fma(activation, load(weights, (group, of_n + h)), z_n)
        store(scratch.outputs, (m,), z_m)
        store(scratch.outputs, (n,), z_n)


@inline
def _learn_two_units(lanes: Lanes, scratch: Scratch, group: int, outputs: int, k: int, a: int, b: int) -> None:
    """Update their output weights by the deltas in `scratch.outputs`, and turn their activations into steps."""
    weights, slots = lanes.weights, scratch.slots
    activation_a, activation_b = load(slots, slot(a, k)), load(slots, slot(b, k))
    blame_a = blame_b = splat(0.0)
    for m in range(outputs):
        first, delta = lanes.hidden * scratch.block.shape[1] + m * (lanes.hidden + 1), load(scratch.outputs, (m,))
        weight_a, weight_b = load(weights, (group, first + a)), load(weights, (group, first + b))
        blame_a, blame_b = fma(delta, weight_a, blame_a), fma(delta, weight_b, blame_b)
        store(weights, (group, first + a), fma(delta, activation_a, weight_a))
        store(weights, (group, first + b), fma(delta, activation_b, weight_b))
    store(slots, slot(a, k), blame_a * slope(TANH, activation_a))
    store(slots, slot(b, k), blame_b * slope(TANH, activation_b))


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
    for h in range(0, hidden, 2):
        _learn_two_units(lanes, scratch, group, outputs, k, h, min(h + 1, hidden - 1))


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
