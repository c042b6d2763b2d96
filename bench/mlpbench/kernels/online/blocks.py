"""The input layer of both trainers, a block of samples at a time.

Sample k's sums need the updates of the samples before it. An update adds step·x_m to a unit's weights, so
it adds step·(x_m·x_k) to that unit's sum. A whole block can therefore run forward on the same weights, be
corrected by those dot products, and update the weights once. This is exact online backpropagation with a
fraction of the memory traffic.

`weights` is [group, weight, WIDTH]: unit by unit, its input weights and then its bias.
`block` is [1, input + 1, WIDTH]: sample k's inputs in lane k, then the bias's input of 1.
`slots` is [unit, BLOCK, WIDTH]: a slot holds a sample's sum, then its activation, then its step. A group's units have
their slots from `first_slot` on.
"""

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.across import lower_halves, transpose_rows, upper_half
from mlpbench.kernels.simd.cpu import UNITS_PER_PASS
from mlpbench.kernels.simd.tuples import (
    Vectors,
    fma_each,
    fma_in_turn,
    load_several,
    repeated,
    splat_several,
    store_several,
)
from mlpbench.kernels.simd.vector import WIDTH, Vector, fma, load, scalar, splat, store, store_lower_half, zeros

# Six samples fill twelve of AVX2's sixteen registers with independent sums, which hides the FMA latency.
BLOCK = 6
TAKES_PAIRS = UNITS_PER_PASS == 2


def empty_block(inputs: int, nets: int = 1) -> FloatArray:
    block = zeros(nets, inputs + 1)
    block[:, inputs] = 1
    return block


@inline
def gather(x: FloatArray, rows: tuple[int, ...], block: FloatArray, first_lane: int) -> None:
    """Put up to eight rows in the block's lanes."""
    eights = x.shape[1] // 8
    for eight in range(eights):
        transpose_rows(x, rows, 8 * eight, block, first_lane)
    for j in range(8 * eights, x.shape[1]):
        for k in range(len(rows)):
            block[0, j, first_lane + k] = scalar(x, (rows[k], j))


@inline
def gather_rows(x: FloatArray, start: int, block: FloatArray) -> int:
    """Fill the block from row `start` on. Returns how many rows there were."""
    rows = repeated(start, BLOCK)
    for k in range(BLOCK):
        rows = tuple_setitem(rows, k, min(start + k, len(x) - 1))
    gather(x, rows, block, 0)
    return min(BLOCK, len(x) - start)


@inline
def gather_in_order(x: FloatArray, order: IntArray, start: int, block: FloatArray) -> None:
    """Fill the block for learning. A short block repeats its last row."""
    rows = repeated(start, BLOCK)
    for k in range(BLOCK):
        rows = tuple_setitem(rows, k, order[min(start + k, len(order) - 1)])
    gather(x, rows, block, 0)


@inline
def fill_dots(block: FloatArray, dots: FloatArray) -> None:
    """Set dots[0, k, m] = x_k·x_m."""
    _forward_one(block, 0, 0, block, dots, 0)


@inline
def dots_and_half_forward(
    weights: FloatArray, unit: int, block: FloatArray, dots: FloatArray, slots: FloatArray
) -> None:
    """`fill_dots` needs only half of each vector, so a `forward` of the weights' lower halves rides along."""
    inputs, first = block.shape[1] - 1, unit * block.shape[1]
    sums = repeated(lower_halves(load(block, (0, inputs)), load(weights, (0, first + inputs))), BLOCK)
    for j in range(inputs):
        sums = fma_each(lower_halves(load(block, (0, j)), load(weights, (0, first + j))), _samples(block, j), sums)
    store_several(dots, (0, 0), sums)
    for k in range(BLOCK):
        store(slots, slot(unit, k), upper_half(load(dots, (0, k))))


@inline
def forward(
    weights: FloatArray, group: int, start: int, stop: int, block: FloatArray, slots: FloatArray, first_slot: int
) -> None:
    """Put each sample's sum in the slots, for the units from `start` up to `stop`."""
    if TAKES_PAIRS:
        while start + 1 < stop:
            _forward_two(weights, group, start, block, slots, first_slot + start)
            start += 2
    for unit in range(start, stop):
        _forward_one(weights, group, unit, block, slots, first_slot + unit)


@inline
def _forward_one(weights: FloatArray, group: int, unit: int, block: FloatArray, slots: FloatArray, at: int) -> None:
    inputs, first = block.shape[1] - 1, unit * block.shape[1]
    sums = repeated(load(weights, (group, first + inputs)), BLOCK)
    for j in range(inputs):
        sums = fma_each(load(weights, (group, first + j)), _samples(block, j), sums)
    store_several(slots, slot(at, 0), sums)


@inline
def _forward_two(weights: FloatArray, group: int, unit: int, block: FloatArray, slots: FloatArray, at: int) -> None:
    inputs, first, second = block.shape[1] - 1, unit * block.shape[1], (unit + 1) * block.shape[1]
    first_sums = repeated(load(weights, (group, first + inputs)), BLOCK)
    second_sums = repeated(load(weights, (group, second + inputs)), BLOCK)
    for j in range(inputs):
        samples = _samples(block, j)
        first_sums = fma_each(load(weights, (group, first + j)), samples, first_sums)
        second_sums = fma_each(load(weights, (group, second + j)), samples, second_sums)
    store_several(slots, slot(at, 0), first_sums + second_sums)


@inline
def slot(unit: int, k: int) -> tuple[int, int]:
    """The index of slots[unit, k], with a stride that the compiler knows."""
    return 0, unit * BLOCK + k


@inline
def corrected_sum(slots: FloatArray, unit: int, k: int, dots: FloatArray) -> Vector:
    """Sample k's sum, as if the steps of the samples before it had been applied."""
    z = load(slots, slot(unit, k))
    for m in range(BLOCK - 1):
        if m < k:
            z = fma(load(slots, slot(unit, m)), splat(scalar(dots, (0, 0, k * WIDTH + m))), z)
    return z


@inline
def correct_early(slots: FloatArray, k: int, dots: FloatArray) -> None:
    """`corrected_sum` in two parts. This one needs no step of sample k - 1, so it can fill that sample's waits."""
    factors = splat_several(dots, (0, 0, k * WIDTH), BLOCK)
    for unit in range(len(slots)):
        z = load(slots, slot(unit, k))
        for m in range(BLOCK - 2):
            if m < k - 1:
                z = fma(load(slots, slot(unit, m)), factors[m], z)
        store(slots, slot(unit, k), z)


@inline
def corrected_late(slots: FloatArray, unit: int, k: int, dots: FloatArray) -> Vector:
    """Sample k's sum after `correct_early`, with the step of sample k - 1 applied too."""
    z = load(slots, slot(unit, k))
    return fma(load(slots, slot(unit, k - 1)), splat(scalar(dots, (0, k, k - 1))), z) if k else z


@inline
def skip_from(slots: FloatArray, count: int) -> None:
    """Make the samples after the first `count` teach nothing: an epoch's last block may be short."""
    for k in range(count, BLOCK):
        for unit in range(len(slots)):
            store(slots, slot(unit, k), splat(0.0))


@inline
def update(
    weights: FloatArray, group: int, start: int, stop: int, block: FloatArray, slots: FloatArray, first_slot: int
) -> None:
    """Apply the steps in the slots to the weights of the units from `start` up to `stop`."""
    if TAKES_PAIRS:
        while start + 1 < stop:
            _update_two(weights, group, start, block, slots, first_slot + start)
            start += 2
    for unit in range(start, stop):
        _update_one(weights, group, unit, block, slots, first_slot + unit)


@inline
def _update_one(weights: FloatArray, group: int, unit: int, block: FloatArray, slots: FloatArray, at: int) -> None:
    inputs, first = block.shape[1] - 1, unit * block.shape[1]
    steps = load_several(slots, slot(at, 0), BLOCK)
    _step_bias(weights, (group, first + inputs), steps)
    for j in range(inputs):
        _step_weight(weights, (group, first + j), steps, _samples(block, j))


@inline
def _update_two(weights: FloatArray, group: int, unit: int, block: FloatArray, slots: FloatArray, at: int) -> None:
    inputs, first, second = block.shape[1] - 1, unit * block.shape[1], (unit + 1) * block.shape[1]
    first_steps, second_steps = load_several(slots, slot(at, 0), BLOCK), load_several(slots, slot(at + 1, 0), BLOCK)
    _step_bias(weights, (group, first + inputs), first_steps)
    _step_bias(weights, (group, second + inputs), second_steps)
    for j in range(inputs):
        samples = _samples(block, j)
        _step_weight(weights, (group, first + j), first_steps, samples)
        _step_weight(weights, (group, second + j), second_steps, samples)


@inline
def _step_weight(weights: FloatArray, at: tuple[int, int], steps: Vectors, samples: Vectors) -> None:
    store(weights, at, fma_in_turn(steps, samples, load(weights, at)))


@inline
def _step_bias(weights: FloatArray, at: tuple[int, int], steps: Vectors) -> None:
    bias = load(weights, at)
    for k in range(BLOCK):
        bias = bias + steps[k]
    store(weights, at, bias)


@inline
def half_update(weights: FloatArray, unit: int, block: FloatArray, slots: FloatArray) -> None:
    """Apply a unit's steps, in the lower half of the lanes only."""
    steps = load_several(slots, slot(unit, 0), BLOCK)
    for j in range(block.shape[1]):
        at = (0, unit * block.shape[1] + j)
        store_lower_half(weights, at, fma_in_turn(steps, _samples(block, j), load(weights, at)))


@inline
def _samples(block: FloatArray, j: int) -> Vectors:
    """Each sample's input j, in every lane of a vector."""
    return splat_several(block, (0, 0, j * WIDTH), BLOCK)
