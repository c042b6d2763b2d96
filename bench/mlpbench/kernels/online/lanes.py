"""The lane trainer: many one-output nets on the same rows, one net in each SIMD lane.

A group is WIDTH nets. A net's weights are, in order: each hidden unit's input weights and bias, then the
output's weights and bias. No lane ever reads another, so a net's bits do not depend on its company.
"""

from typing import NamedTuple

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK, slot
from mlpbench.kernels.online.stopping import RUNNING, Epochs, end_epoch, keep_improved, note_errors, sum_of_squares
from mlpbench.kernels.simd.activations import TANH, activate, slope, tanh
from mlpbench.kernels.simd.cpu import UNITS_PER_PASS
from mlpbench.kernels.simd.tuples import fma_each, load_several, repeated, store_several
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, prefetch, splat, store, where_above, zeros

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
    is_linear: FloatArray  # [group, 1, WIDTH]: 1 for a net with a linear output instead; empty if all are alike
    curves: FloatArray  # [net, epoch, 2] for `stopping.note_errors`, or empty; never reordered
    squares: FloatArray  # [group, WIDTH]: with curves, the epoch's squared errors on the training rows

    def from_lane(self, lane: int) -> "Lanes":
        """A view of the lanes from the first of a group on."""
        group = lane // WIDTH
        return self._replace(
            weights=self.weights[group:],
            best=self.best[group:],
            targets=self.targets[group:],
            validation_targets=self.validation_targets[group:],
            net_in_lane=self.net_in_lane[lane:],
            is_linear=self.is_linear[group:],
            squares=self.squares[group:],
        )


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
def _unless_linear(lanes: Lanes, group: int, usual: Vector, linear: Vector) -> Vector:
    if lanes.is_linear.shape[1]:
        return where_above(load(lanes.is_linear, (group, 0)), splat(0.0), linear, usual)
    return usual


@inline
def output_of(lanes: Lanes, group: int, z: Vector) -> Vector:
    return _unless_linear(lanes, group, activate(lanes.output_unit, z), z)


@inline
def delta_of(lanes: Lanes, group: int, z: Vector, target: Vector, rate: float) -> Vector:
    """From an output's sum. With curves, its squared error is noted."""
    output = output_of(lanes, group, z)
    error = target - output
    if len(lanes.curves):
        store(lanes.squares, (group,), fma(error, error, load(lanes.squares, (group,))))
    return error * splat(rate) * _unless_linear(lanes, group, slope(lanes.output_unit, output), splat(1.0))


@inline
def _learn_hidden(lanes: Lanes, scratch: Scratch, first_group: int, groups: int, k: int) -> None:
    """From sample k's deltas: update the output weights, turn its activations into steps, and correct the next sums."""
    weights, hidden, slots = lanes.weights, lanes.hidden, scratch.slots
    first_output = weights.shape[1] - hidden - 1
    for g in range(groups):
        delta = load(scratch.outputs, (g,))
        for h in range(hidden):
            unit, at = g * hidden + h, (first_group + g, first_output + h)
            activation, weight = load(slots, slot(unit, k)), load(weights, at)
            store(weights, at, fma(delta, activation, weight))
            store(slots, slot(unit, k), delta * weight * slope(TANH, activation))
            if k + 1 < BLOCK:
                store(slots, slot(unit, k + 1), blocks.corrected_sum(slots, unit, k + 1, scratch.dots))


@inline
def _find_output_sums(lanes: Lanes, scratch: Scratch, first_group: int, groups: int, k: int) -> None:
    """Turn sample k's sums into activations, and leave its output sums in `scratch.outputs`."""
    weights, hidden, slots = lanes.weights, lanes.hidden, scratch.slots
    first_output = weights.shape[1] - hidden - 1
    for g in range(groups):
        z = load(weights, (first_group + g, first_output + hidden))
        for h in range(hidden):
            activation = tanh(load(slots, slot(g * hidden + h, k)))
            store(slots, slot(g * hidden + h, k), activation)
            z = fma(activation, load(weights, (first_group + g, first_output + h)), z)
        store(scratch.outputs, (g,), z)


@inline
def turn_into_deltas(lanes: Lanes, sums: FloatArray, first_group: int, groups: int, row: int, rate: float) -> None:
    """`sums` are the output's, and its bias is updated."""
    weights = lanes.weights
    for g in range(groups):
        group, bias = first_group + g, (first_group + g, weights.shape[1] - 1)
        delta = delta_of(lanes, group, load(sums, (g,)), load(lanes.targets, (group, row)), rate)
        store(sums, (g,), delta)
        store(weights, bias, load(weights, bias) + delta)


@inline
def fetch_targets(lanes: Lanes, first_group: int, groups: int, order: IntArray, position: int) -> None:
    """A row's targets lie far from the last row's, so they are asked for two samples ahead."""
    coming = order[min(position + 2, len(order) - 1)]
    for g in range(groups):
        prefetch(lanes.targets, (first_group + g, coming, 0))


@inline
def _learn_block(
    lanes: Lanes, scratch: Scratch, first_group: int, groups: int, order: IntArray, start: int, rate: float
) -> None:
    """Turn the sums in the slots into steps, sample by sample."""
    count = min(BLOCK, len(order) - start)
    for k in range(count):
        fetch_targets(lanes, first_group, groups, order, start + k)
        _find_output_sums(lanes, scratch, first_group, groups, k)
        turn_into_deltas(lanes, scratch.outputs, first_group, groups, order[start + k], rate)
        # A constant gives each sample a loop of its own, with the corrections unrolled.
        if k == 0:
            _learn_hidden(lanes, scratch, first_group, groups, 0)
        elif k == 1:
            _learn_hidden(lanes, scratch, first_group, groups, 1)
        elif k == 2:
            _learn_hidden(lanes, scratch, first_group, groups, 2)
        elif k == 3:
            _learn_hidden(lanes, scratch, first_group, groups, 3)
        elif k == 4:
            _learn_hidden(lanes, scratch, first_group, groups, 4)
        else:
            _learn_hidden(lanes, scratch, first_group, groups, 5)
    blocks.skip_from(scratch.slots, count)


@inline
def _train_pack(
    lanes: Lanes, scratch: Scratch, first_group: int, groups: int, x: FloatArray, order: IntArray, rate: float
) -> None:
    """One epoch. A block's update waits for the next block's forward pass, so weights are fetched once."""
    count, weights, hidden, slots = len(order), lanes.weights, lanes.hidden, scratch.slots
    block, previous = scratch.block, scratch.previous_block
    for start in range(0, count + BLOCK, BLOCK):
        block, previous = previous, block
        if start < count:
            blocks.gather_in_order(x, order, start, block)
            blocks.fill_dots(block, scratch.dots)
        for g in range(groups):
            for h in range(0, hidden, UNITS_PER_PASS):
                stop = h + min(UNITS_PER_PASS, hidden - h)
                if start > 0:
                    blocks.update(weights, first_group + g, h, stop, previous, slots, g * hidden)
                if start < count:
                    blocks.forward(weights, first_group + g, h, stop, block, slots, g * hidden)
        if start < count:
            _learn_block(lanes, scratch, first_group, groups, order, start, rate)


@inline
def _output_sums(weights: FloatArray, group: int, hidden: int, slots: FloatArray) -> None:
    """From a block's hidden sums to its output sums, which take the first unit's slots."""
    first_output = weights.shape[1] - hidden - 1
    sums = repeated(load(weights, (group, first_output + hidden)), BLOCK)
    for h in range(hidden):
        activations = load_several(slots, slot(h, 0), BLOCK)
        for k in range(BLOCK):
            activations = tuple_setitem(activations, k, tanh(activations[k]))
        sums = fma_each(load(weights, (group, first_output + h)), activations, sums)
    store_several(slots, slot(0, 0), sums)


@inline
def forward_group(weights: FloatArray, group: int, hidden: int, scratch: Scratch) -> None:
    blocks.forward(weights, group, 0, hidden, scratch.block, scratch.slots, 0)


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
            _output_sums(lanes.weights, group, lanes.hidden, scratch.slots)
            for k in range(count):
                output = output_of(lanes, group, load(scratch.slots, slot(0, k)))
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
    keep_improved(weights, lanes.best, group, load(scores, (1,)))


@inline
def _swap(array: FloatArray, a: int, b: int) -> None:
    for index in range(array.shape[1]):
        here, there = (a // WIDTH, index, a % WIDTH), (b // WIDTH, index, b % WIDTH)
        array[here], array[there] = array[there], array[here]


@kernel
def repack(lanes: Lanes, running: int) -> int:
    """Swap stopped nets behind the running ones, so that no group idles. Returns how many still run."""
    nets = lanes.net_in_lane
    for lane in range(running - 1, -1, -1):
        if lanes.progress[nets[lane]]["state"] != RUNNING:
            running -= 1
            nets[lane], nets[running] = nets[running], nets[lane]
            for array in (lanes.weights, lanes.best, lanes.targets, lanes.validation_targets, lanes.is_linear):
                _swap(array, lane, running)
    return running


@kernel
def train_epochs(lanes: Lanes, scratch: Scratch, running: int, epochs: Epochs) -> int:
    """Train the first `running` lanes, in place. Returns how many still run."""
    x, validation_x, orders, rate, patience = epochs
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
            _output_sums(weights, group, hidden, scratch.slots)
            for k in range(count):
                store(logits, (group, start + k), load(scratch.slots, slot(0, k)))
