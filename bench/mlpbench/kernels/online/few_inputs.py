"""The lane trainer for one-output nets with very few inputs, compiled for their number. It trains the same nets.

There the first layer is too small to be worth passes of its own. So one pass over the units learns from a sample and
sums the next, and all that a unit needs lies side by side, in its cell. `scratch.slots` [unit, place, WIDTH] holds the
cells of the groups that train together. Inner loops count to a constant and skip the rest, so that they unroll.
"""

from collections.abc import Callable

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK
from mlpbench.kernels.online.lanes import Lanes, Scratch, cross_stop, fetch_targets, output_of, repack, turn_into_deltas
from mlpbench.kernels.online.stopping import Epochs
from mlpbench.kernels.simd.activations import TANH, slope, tanh
from mlpbench.kernels.simd.cpu import HAS_AVX512
from mlpbench.kernels.simd.tuples import Vectors, fma_each, repeated, splat_several
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, scalar, splat, store, zeros

MOST_INPUTS = 4
LAST = BLOCK - 1

# A cell's places: its sum and then its activation, its weight to the output, the steps of all but a block's last
# sample, and its input weights and bias.
SIGNAL, OUTGOING, STEPS = range(3)
INCOMING = STEPS + LAST

# The more groups train together, the less any waits, until their cells outgrow the first-level cache.
CELLS_TOGETHER = 48 if HAS_AVX512 else 36
FEWEST_GROUPS, MOST_GROUPS = 2, 8


def scratch_for(inputs: int, hidden: int) -> Scratch:
    groups = min(max(CELLS_TOGETHER // hidden, FEWEST_GROUPS), MOST_GROUPS)
    return Scratch(
        block=blocks.empty_block(inputs),
        previous_block=blocks.empty_block(inputs),
        slots=zeros(groups * hidden, INCOMING + inputs + 1),
        dots=zeros(1, BLOCK),
        outputs=zeros(groups),
        scores=zeros(groups),
    )


@inline
def _at(inputs: int, unit: int, place: int) -> tuple[int, int]:
    """The index of cells[unit, place], with a stride that the compiler knows."""
    return 0, unit * (INCOMING + inputs + 1) + place


@inline
def _sample(inputs: int, numbers: FloatArray, first: int, stride: int) -> Vectors:
    """Each of a sample's inputs, in every lane of a vector."""
    x = repeated(splat(0.0), MOST_INPUTS)
    for j in range(MOST_INPUTS):
        if j < inputs:
            x = tuple_setitem(x, j, splat(scalar(numbers, (first + j * stride,))))
    return x


@inline
def _sum(inputs: int, cells: FloatArray, unit: int, x: Vectors) -> Vector:
    z = load(cells, _at(inputs, unit, INCOMING + inputs))
    for j in range(MOST_INPUTS):
        if j < inputs:
            z = fma(load(cells, _at(inputs, unit, INCOMING + j)), x[j], z)
    return z


@inline
def _apply_steps(inputs: int, cells: FloatArray, unit: int, last_step: Vector, block: FloatArray) -> None:
    weights = repeated(splat(0.0), MOST_INPUTS)
    for j in range(MOST_INPUTS):
        if j < inputs:
            weights = tuple_setitem(weights, j, load(cells, _at(inputs, unit, INCOMING + j)))
    bias = load(cells, _at(inputs, unit, INCOMING + inputs))
    for k in range(BLOCK):
        step = load(cells, _at(inputs, unit, STEPS + k)) if k < LAST else last_step
        weights, bias = fma_each(step, _sample(inputs, block, k, WIDTH), weights), bias + step
    for j in range(MOST_INPUTS):
        if j < inputs:
            store(cells, _at(inputs, unit, INCOMING + j), weights[j])
    store(cells, _at(inputs, unit, INCOMING + inputs), bias)


@inline
def _learn(
    inputs: int, scratch: Scratch, hidden: int, groups: int, k: int, block: FloatArray, previous: FloatArray
) -> None:
    """From sample k's deltas to the next sample's sums. The last sample belongs to the `previous` block."""
    cells, following = scratch.slots, (k + 1) % BLOCK
    x, dots = _sample(inputs, block, following, WIDTH), splat_several(scratch.dots, (0, 0, following * WIDTH), LAST)
    for g in range(groups):
        delta = load(scratch.outputs, (g,))
        for unit in range(g * hidden, (g + 1) * hidden):
            activation, outgoing = load(cells, _at(inputs, unit, SIGNAL)), load(cells, _at(inputs, unit, OUTGOING))
            store(cells, _at(inputs, unit, OUTGOING), fma(delta, activation, outgoing))
            step = delta * outgoing * slope(TANH, activation)
            if k == LAST:
                _apply_steps(inputs, cells, unit, step, previous)
            else:
                store(cells, _at(inputs, unit, STEPS + k), step)
            z = _sum(inputs, cells, unit, x)
            for m in range(LAST):
                if m < following:
                    z = fma(load(cells, _at(inputs, unit, STEPS + m)), dots[m], z)
            store(cells, _at(inputs, unit, SIGNAL), z)


@inline
def _output_sum(inputs: int, lanes: Lanes, cells: FloatArray, first_group: int, g: int) -> Vector:
    """Also turns the group's sums into activations."""
    z = load(lanes.weights, (first_group + g, lanes.weights.shape[1] - 1))
    for unit in range(g * lanes.hidden, (g + 1) * lanes.hidden):
        activation = tanh(load(cells, _at(inputs, unit, SIGNAL)))
        store(cells, _at(inputs, unit, SIGNAL), activation)
        z = fma(activation, load(cells, _at(inputs, unit, OUTGOING)), z)
    return z


@inline
def _skip_sample(inputs: int, scratch: Scratch, hidden: int, groups: int) -> None:
    """Deltas and activations that teach nothing."""
    for g in range(groups):
        store(scratch.outputs, (g,), splat(0.0))
    for unit in range(groups * hidden):
        store(scratch.slots, _at(inputs, unit, SIGNAL), splat(0.0))


@inline
def _train_pack(
    inputs: int,
    lanes: Lanes,
    scratch: Scratch,
    first_group: int,
    groups: int,
    x: FloatArray,
    order: IntArray,
    rate: float,
) -> None:
    """One epoch. It starts a sample early, to find the first sums, and goes on to the end of a block."""
    block, previous, hidden = scratch.block, scratch.previous_block, lanes.hidden
    for position in range(-1, (len(order) + LAST) // BLOCK * BLOCK):
        if 0 <= position < len(order):
            fetch_targets(lanes, first_group, groups, order, position)
            for g in range(groups):
                store(scratch.outputs, (g,), _output_sum(inputs, lanes, scratch.slots, first_group, g))
            turn_into_deltas(lanes, scratch.outputs, first_group, groups, order[position], rate)
        else:
            _skip_sample(inputs, scratch, hidden, groups)
        # A constant gives each sample a loop of its own, with the corrections unrolled.
        k = position % BLOCK
        if k == 0:
            _learn(inputs, scratch, hidden, groups, 0, block, previous)
        elif k == 1:
            _learn(inputs, scratch, hidden, groups, 1, block, previous)
        elif k == 2:
            _learn(inputs, scratch, hidden, groups, 2, block, previous)
        elif k == 3:
            _learn(inputs, scratch, hidden, groups, 3, block, previous)
        elif k == 4:
            _learn(inputs, scratch, hidden, groups, 4, block, previous)
        else:
            block, previous = previous, block
            blocks.gather_in_order(x, order, position + 1, block)
            blocks.fill_dots(block, scratch.dots)
            _learn(inputs, scratch, hidden, groups, LAST, block, previous)


@inline
def _fill_cells(inputs: int, lanes: Lanes, cells: FloatArray, group: int, first_unit: int) -> None:
    for h in range(lanes.hidden):
        for place in range(INCOMING):
            store(cells, (first_unit + h, place), splat(0.0))
        store(cells, (first_unit + h, OUTGOING), load(lanes.weights, (group, lanes.hidden * (inputs + 1) + h)))
        for j in range(inputs + 1):
            store(cells, (first_unit + h, INCOMING + j), load(lanes.weights, (group, h * (inputs + 1) + j)))


@inline
def _save_cells(inputs: int, lanes: Lanes, cells: FloatArray, group: int, first_unit: int) -> None:
    for h in range(lanes.hidden):
        store(lanes.weights, (group, lanes.hidden * (inputs + 1) + h), load(cells, (first_unit + h, OUTGOING)))
        for j in range(inputs + 1):
            store(lanes.weights, (group, h * (inputs + 1) + j), load(cells, (first_unit + h, INCOMING + j)))


@inline
def _validate_pack(inputs: int, lanes: Lanes, scratch: Scratch, first_group: int, groups: int, x: FloatArray) -> None:
    """Leave each group's summed squared error in `scratch.outputs`."""
    cells = scratch.slots
    for g in range(groups):
        store(scratch.outputs, (g,), splat(0.0))
    for row in range(len(x)):
        sample = _sample(inputs, x, row * inputs, 1)
        for g in range(groups):
            z = load(lanes.weights, (first_group + g, lanes.weights.shape[1] - 1))
            for unit in range(g * lanes.hidden, (g + 1) * lanes.hidden):
                z = fma(tanh(_sum(inputs, cells, unit, sample)), load(cells, _at(inputs, unit, OUTGOING)), z)
            store(scratch.scores, (g,), z)
        for g in range(groups):  # apart, so that no group waits for the last one's output
            output = output_of(lanes, first_group + g, load(scratch.scores, (g,)))
            error = load(lanes.validation_targets, (first_group + g, row)) - output
            store(scratch.outputs, (g,), fma(error, error, load(scratch.outputs, (g,))))


def _trainer_for(inputs: int) -> Callable[..., int]:
    """A kernel like `lanes.train_epochs`."""

    def train_epochs(lanes: Lanes, scratch: Scratch, running: int, epochs: Epochs) -> int:
        x, validation_x, orders, rate, patience = epochs
        for epoch in range(len(orders)):
            all_groups = (running + WIDTH - 1) // WIDTH
            for first_group in range(0, all_groups, len(scratch.outputs)):
                groups = min(len(scratch.outputs), all_groups - first_group)
                for g in range(groups):
                    _fill_cells(inputs, lanes, scratch.slots, first_group + g, g * lanes.hidden)
                _train_pack(inputs, lanes, scratch, first_group, groups, x, orders[epoch], rate)
                _validate_pack(inputs, lanes, scratch, first_group, groups, validation_x)
                for g in range(groups):
                    _save_cells(inputs, lanes, scratch.slots, first_group + g, g * lanes.hidden)
                    cross_stop(lanes, scratch.scores, first_group + g, scratch.outputs[g], running, patience)
            running = repack(lanes, running)
        return running

    train_epochs.__name__ = train_epochs.__qualname__ = f"train_epochs_on_{inputs}"  # in the cache, and to the linker
    return kernel(train_epochs)


TRAINERS = {inputs: _trainer_for(inputs) for inputs in range(1, MOST_INPUTS + 1)}
