"""Several nets with one output and one band of tanh units, learning a block each side by side.

Alone, such a net does little but wait for its last sample's step. Here the others fill that time, and all the outputs
share one vector, with net g in lane g. Every sum keeps the order of a net that learns alone.
"""

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK, slot
from mlpbench.kernels.online.single_net_layers import PackedNet, output_weights_of
from mlpbench.kernels.simd.across import QUAD, four_totals, lane_numbers
from mlpbench.kernels.simd.activations import TANH, activate, slope, tanh
from mlpbench.kernels.simd.tuples import load_several
from mlpbench.kernels.simd.vector import WIDTH, fma, load, scalar, splat, store, where_above

MOST_INPUTS = 256  # with more, one net keeps the core busy, and several crowd its cache

# The working space's vectors. The first hold each net's weighted activations, and the last two runs are by sample.
DELTAS, BIASES, SQUARES, TARGETS = range(WIDTH, WIDTH + 4)
IS_SAMPLE = TARGETS + BLOCK  # 0 past the end of a net's rows, so that it learns nothing
VECTORS = IS_SAMPLE + BLOCK


@inline
def learn_blocks(nets: PackedNet, learners: IntArray, space: FloatArray, rate: float) -> None:
    """Turn the sums in the learners' slots into steps, and add the squared errors onto SQUARES."""
    weights, slots, outgoing = nets.weights, nets.slots, output_weights_of(nets, 0)
    for k in range(BLOCK):
        for g in learners:
            activation = tanh(load(slots, slot(g, k)))  # which leaves the padding at zero
            store(slots, slot(g, k), activation)
            store(space, (g,), activation * load(weights, (g, outgoing)))
        sums = splat(0.0)
        for first in range(0, len(weights), QUAD):
            a, b, c, d = load_several(space, (first,), QUAD)
            sums = where_above(splat(first), lane_numbers(), sums, four_totals(a, b, c, d))
        outputs = activate(nets.output_unit, sums + load(space, (BIASES,)))
        errors = (load(space, (TARGETS + k,)) - outputs) * load(space, (IS_SAMPLE + k,))
        deltas = errors * splat(rate) * slope(nets.output_unit, outputs)
        store(space, (DELTAS,), deltas)
        store(space, (BIASES,), load(space, (BIASES,)) + deltas)
        store(space, (SQUARES,), load(space, (SQUARES,)) + errors * errors)
        for g in learners:
            activation, weight = load(slots, slot(g, k)), load(weights, (g, outgoing))
            delta = splat(scalar(space, (DELTAS, g)))
            store(weights, (g, outgoing), fma(delta, activation, weight))
            store(slots, slot(g, k), delta * weight * slope(TANH, activation))
            if k + 1 < BLOCK:
                store(slots, slot(g, k + 1), blocks.corrected_sum(slots, g, k + 1, nets.dots[g:]))
