"""The lane trainer: many one-output nets on the same rows, one net in each SIMD lane.

A group is WIDTH nets. A net's weights are, in order: each hidden unit's input weights and bias, then the
output's weights and bias. No lane ever reads another, so a net's bits do not depend on its company.
"""

from typing import NamedTuple

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.kernels import blocks
from mlpbench.kernels.activations import TANH, activate, slope, tanh
from mlpbench.kernels.blocks import BLOCK, HALF, slot
from mlpbench.kernels.jit import inline, kernel
from mlpbench.kernels.stopping import RUNNING, end_epoch, note_errors, sum_of_squares
from mlpbench.kernels.vector import (
    WIDTH,
    Vector,
    fma,
    load,
    prefetch,
    splat,
    store,
    total,
    where_above,
    zeros,
)

# Groups that take each sample together: one group's work fills the other groups' waits on tanh.
PACK = 4


class Lanes(NamedTuple):
    """Nets in training. Running nets fill the first lanes."""

    weights: FloatArray  # [group, weight, WIDTH]
    best: FloatArray  # the same shape: each net's weights at its best epoch
    targets: FloatArray  # [group, training row, WIDTH]
    validation_targets: FloatArray  # [group, validation row, WIDTH]
    net_in_lane: IntArray  # [net]
    progress: Array  # [net], of stopping.PROGRESS; never reordered
    hidden: int
    output_unit: int
    curves: FloatArray  # [net, epoch, 2] for `stopping.note_errors`, or empty; never reordered
    squares: FloatArray  # [group, WIDTH]: with curves, the epoch's squared errors on the training rows


class Scratch(NamedTuple):
    block: FloatArray
    previous_block: FloatArray
    slots: FloatArray  # [PACK * hidden, BLOCK, WIDTH]
    dots: FloatArray  # [1, BLOCK, WIDTH]
    outputs: FloatArray  # [PACK or output, WIDTH]
    scores: FloatArray  # [2, WIDTH]: mean square weight, improved


def scratch_for(inputs: int, hidden: int, outputs: int) -> Scratch:
    groups = PACK if outputs == 1 else 1
    return Scratch(
        block=blocks.empty_block(inputs),
        previous_block=blocks.empty_block(inputs),
        slots=zeros(groups * hidden, BLOCK),
        dots=zeros(1, BLOCK),
        outputs=zeros(groups * outputs),
        scores=zeros(2),
    )


@inline
def _finish_forward(lanes: Lanes, scratch: Scratch, first_group: int, groups: int, k: int, earlier: int) -> None:
    """Leave sample k's activations in the slots, and each group's output sum in `scratch.outputs`."""
    weights, hidden = lanes.weights, lanes.hidden
    first_output = weights.shape[1] - hidden - 1
    for g in range(groups):
        z = load(weights, (first_group + g, first_output + hidden))
        for h in range(hidden):
            activation = tanh(blocks.corrected_sum(scratch.slots, g * hidden + h, k, earlier, scratch.dots))
            store(scratch.slots, slot(g * hidden + h, k), activation)
            z = fma(activation, load(weights, (first_group + g, first_output + h)), z)
        store(scratch.outputs, (g,), z)


@inline
def note_square(lanes: Lanes, group: int, error: Vector) -> None:
    if len(lanes.curves):
        store(lanes.squares, (group,), fma(error, error, load(lanes.squares, (group,))))


@inline
def _learn_sample(
    lanes: Lanes, scratch: Scratch, first_group: int, groups: int, k: int, row: int, rate: Vector
) -> None:
    """Finish sample k's forward pass, update the output layer, and leave the hidden steps in the slots."""
    weights, hidden, slots, outputs = lanes.weights, lanes.hidden, scratch.slots, scratch.outputs
    first_output = weights.shape[1] - hidden - 1
    if k == HALF:
        blocks.correct_second_half(slots, groups * hidden, scratch.dots)
    # A constant count lets the compiler unroll the corrections.
    if k % HALF == 0:
        _finish_forward(lanes, scratch, first_group, groups, k, 0)
    elif k % HALF == 1:
        _finish_forward(lanes, scratch, first_group, groups, k, 1)
    else:
        _finish_forward(lanes, scratch, first_group, groups, k, 2)
    for g in range(groups):
        output = activate(lanes.output_unit, load(outputs, (g,)))
        error = load(lanes.targets, (first_group + g, row)) - output
        note_square(lanes, first_group + g, error)
        store(outputs, (g,), error * rate * slope(lanes.output_unit, output))
    for g in range(groups):
        group, delta = first_group + g, load(outputs, (g,))
        for h in range(hidden):
            activation, weight = load(slots, slot(g * hidden + h, k)), load(weights, (group, first_output + h))
            store(slots, slot(g * hidden + h, k), delta * weight * slope(TANH, activation))
            store(weights, (group, first_output + h), fma(delta, activation, weight))
        store(weights, (group, first_output + hidden), load(weights, (group, first_output + hidden)) + delta)


@inline
def _train_pack(
    lanes: Lanes, scratch: Scratch, first_group: int, groups: int, x: FloatArray, order: IntArray, rate: float
) -> None:
    """One epoch. A block's update waits for the next block's forward pass, so weights are fetched once."""
    count, stride, hidden, slots = len(order), x.shape[1] + 1, lanes.hidden, scratch.slots
    block, previous = scratch.block, scratch.previous_block
    for start in range(0, count + BLOCK, BLOCK):
        block, previous = previous, block
        if start < count:
            blocks.gather_in_order(x, order, start, block, scratch.dots)
        for g in range(groups):
            for position in range(start, min(start + BLOCK, count)):
                prefetch(lanes.targets, (first_group + g, order[position], 0))
            for h in range(hidden):
                if start > 0:
                    blocks.update(lanes.weights, first_group + g, h * stride, previous, slots, g * hidden + h)
                if start < count:
                    blocks.forward(lanes.weights, first_group + g, h * stride, block, slots, g * hidden + h)
        for k in range(BLOCK):
            if start + k < count:
                _learn_sample(lanes, scratch, first_group, groups, k, order[start + k], splat(rate))
            else:
                blocks.skip(slots, k)


@inline
def _output_sum(weights: FloatArray, group: int, hidden: int, slots: FloatArray, k: int) -> Vector:
    first_output = weights.shape[1] - hidden - 1
    z = load(weights, (group, first_output + hidden))
    for h in range(hidden):
        z = fma(tanh(load(slots, slot(h, k))), load(weights, (group, first_output + h)), z)
    return z


@inline
def forward_group(weights: FloatArray, group: int, hidden: int, scratch: Scratch) -> None:
    for h in range(hidden):
        blocks.forward(weights, group, h * scratch.block.shape[1], scratch.block, scratch.slots, h)


@inline
def _validate_pack(lanes: Lanes, scratch: Scratch, first_group: int, groups: int, x: FloatArray) -> None:
    """Leave each group's summed squared error in `scratch.outputs`."""
    for g in range(groups):
        store(scratch.outputs, (g,), splat(0.0))
    for start in range(0, len(x), BLOCK):
        count = blocks.gather_rows(x, start, scratch.block)
        for g in range(groups):
            group, squares = first_group + g, load(scratch.outputs, (g,))
            forward_group(lanes.weights, group, lanes.hidden, scratch)
            for k in range(count):
                output = activate(lanes.output_unit, _output_sum(lanes.weights, group, lanes.hidden, scratch.slots, k))
                error = load(lanes.validation_targets, (group, start + k)) - output
                squares = fma(error, error, squares)
            store(scratch.outputs, (g,), squares)


@inline
def cross_stop(lanes: Lanes, scores: FloatArray, group: int, squares: FloatArray, running: int, patience: int) -> None:
    """End a group's epoch, and keep the weights of the nets that improved."""
    weights, rows = lanes.weights, lanes.validation_targets.shape[1]
    store(scores, (0,), sum_of_squares(weights, group) / splat(weights.shape[1]))
    store(scores, (1,), splat(0.0))
    for lane in range(min(WIDTH, running - group * WIDTH)):
        net = lanes.net_in_lane[group * WIDTH + lane]
        if len(lanes.curves):
            training_error = lanes.squares[group, lane] / lanes.targets.shape[1]
            note_errors(lanes.curves[net], lanes.progress[net]["epochs"], training_error, squares[lane] / rows)
        scores[1, lane] = end_epoch(lanes.progress, net, squares[lane] / rows, scores[0, lane], patience)
    store(lanes.squares, (group,), splat(0.0))
    improved = load(scores, (1,))
    if total(improved) > 0:
        for index in range(weights.shape[1]):
            at = (group, index)
            store(lanes.best, at, where_above(improved, splat(0.0), load(weights, at), load(lanes.best, at)))


@inline
def _swap(array: FloatArray, a: int, b: int) -> None:
    for index in range(array.shape[1]):
        here, there = (a // WIDTH, index, a % WIDTH), (b // WIDTH, index, b % WIDTH)
        array[here], array[there] = array[there], array[here]


@inline
def repack(lanes: Lanes, running: int) -> int:
    """Swap stopped nets behind the running ones, so that no group idles. Returns how many still run."""
    nets = lanes.net_in_lane
    for lane in range(running - 1, -1, -1):
        if lanes.progress[nets[lane]]["state"] != RUNNING:
            running -= 1
            nets[lane], nets[running] = nets[running], nets[lane]
            for array in (lanes.weights, lanes.best, lanes.targets, lanes.validation_targets):
                _swap(array, lane, running)
    return running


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
    for epoch in range(len(orders)):
        all_groups = (running + WIDTH - 1) // WIDTH
        for first_group in range(0, all_groups, PACK):
            groups = min(PACK, all_groups - first_group)
            _train_pack(lanes, scratch, first_group, groups, x, orders[epoch], rate)
            _validate_pack(lanes, scratch, first_group, groups, validation_x)
            for g in range(groups):
                cross_stop(lanes, scratch.scores, first_group + g, scratch.outputs[g], running, patience)
        running = repack(lanes, running)
    return running


@kernel
def predict(weights: FloatArray, hidden: int, x: FloatArray, scratch: Scratch, logits: FloatArray) -> None:
    """Fill `logits` [group, row, WIDTH] with the output sums, before the output unit."""
    for group in range(len(weights)):
        for start in range(0, len(x), BLOCK):
            count = blocks.gather_rows(x, start, scratch.block)
            forward_group(weights, group, hidden, scratch)
            for k in range(count):
                store(logits, (group, start + k), _output_sum(weights, group, hidden, scratch.slots, k))
