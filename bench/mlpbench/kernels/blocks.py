"""The input layer of both trainers, a block of samples at a time.

Sample k's sums need the updates of the samples before it. An update adds step·x_m to a unit's weights, so
it adds step·(x_m·x_k) to that unit's sum. A whole block can therefore run forward on the same weights, be
corrected by those dot products, and update the weights once. This is exact online backpropagation with a
fraction of the memory traffic.

`weights` is [group, weight, WIDTH]: a unit's input weights start at `first`, and its bias follows them.
`block` is [1, input + 1, WIDTH]: sample k's inputs in lane k, then the bias's input of 1.
`slots` is [unit, BLOCK, WIDTH]: a slot holds a sample's sum, then its activation, then its step.
"""

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.kernels.jit import inline
from mlpbench.kernels.vector import WIDTH, Vector, fma, load, repeated, scalar, splat, store, zeros

# Six samples fill twelve of AVX2's sixteen registers with independent sums, which hides the FMA latency.
BLOCK = 6
HALF = 3


def empty_block(inputs: int) -> FloatArray:
    block = zeros(1, inputs + 1)
    block[0, inputs] = 1
    return block


@inline
def gather(x: FloatArray, row: int, block: FloatArray, k: int) -> None:
    for j in range(x.shape[1]):
        block[0, j, k] = scalar(x, (row, j))


@inline
def gather_rows(x: FloatArray, start: int, block: FloatArray) -> int:
    """Fill the block from row `start` on. Returns how many rows there were."""
    count = min(BLOCK, len(x) - start)
    for k in range(count):
        gather(x, start + k, block, k)
    return count


@inline
def gather_in_order(x: FloatArray, order: IntArray, start: int, block: FloatArray, dots: FloatArray) -> None:
    """Fill the block for learning, and set dots[0, k, m] = x_k·x_m. A short block repeats its last row."""
    for k in range(BLOCK):
        gather(x, order[min(start + k, len(order) - 1)], block, k)
    forward(block, 0, 0, block, dots, 0)


@inline
def forward(weights: FloatArray, group: int, first: int, block: FloatArray, slots: FloatArray, unit: int) -> None:
    """Put a unit's sum for each sample in slots[unit]."""
    inputs = block.shape[1] - 1
    # A tuple lives in registers; an array would not.
    sums = repeated(load(weights, (group, first + inputs)), BLOCK)
    for j in range(inputs):
        weight = load(weights, (group, first + j))
        for k in range(BLOCK):
            sums = tuple_setitem(sums, k, fma(weight, _lane(block, j, k), sums[k]))
    for k in range(BLOCK):
        store(slots, slot(unit, k), sums[k])


@inline
def slot(unit: int, k: int) -> tuple[int, int]:
    """The index of slots[unit, k], with a stride that the compiler knows."""
    return 0, unit * BLOCK + k


@inline
def corrected_sum(slots: FloatArray, unit: int, k: int, earlier: int, dots: FloatArray) -> Vector:
    """Sample k's sum, as if the steps of the `earlier` = k % HALF samples before it had been applied."""
    z = load(slots, slot(unit, k))
    for back in range(earlier):
        m = k - earlier + back
        z = fma(load(slots, slot(unit, m)), _lane(dots, k, m), z)
    return z


@inline
def correct_second_half(slots: FloatArray, units: int, dots: FloatArray) -> None:
    """Apply the first half's steps to the second half's sums at once, which loads each step only once."""
    for unit in range(units):
        a, b, c = load(slots, slot(unit, 0)), load(slots, slot(unit, 1)), load(slots, slot(unit, 2))
        for k in range(HALF, BLOCK):
            z = fma(a, _lane(dots, k, 0), load(slots, slot(unit, k)))
            store(slots, slot(unit, k), fma(c, _lane(dots, k, 2), fma(b, _lane(dots, k, 1), z)))


@inline
def skip(slots: FloatArray, k: int) -> None:
    """Make sample k teach nothing: an epoch's last block may be short."""
    for unit in range(len(slots)):
        store(slots, slot(unit, k), splat(0.0))


@inline
def update(weights: FloatArray, group: int, first: int, block: FloatArray, slots: FloatArray, unit: int) -> None:
    """Apply the steps in slots[unit] to the unit's weights."""
    inputs = block.shape[1] - 1
    steps, bias = repeated(splat(0.0), BLOCK), load(weights, (group, first + inputs))
    for k in range(BLOCK):
        steps = tuple_setitem(steps, k, load(slots, slot(unit, k)))
        bias = bias + steps[k]
    store(weights, (group, first + inputs), bias)
    for j in range(inputs):
        weight = load(weights, (group, first + j))
        for k in range(BLOCK):
            weight = fma(steps[k], _lane(block, j, k), weight)
        store(weights, (group, first + j), weight)


@inline
def _lane(vectors: FloatArray, index: int, lane: int) -> Vector:
    """vectors[0, index, lane] in every lane."""
    return splat(scalar(vectors, (0, 0, index * WIDTH + lane)))
