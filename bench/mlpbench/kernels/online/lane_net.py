"""Nets with any number of outputs, one in each SIMD lane: their layout, and the steps of learning.

A net's weights are, in order: each hidden unit's input weights and bias, then each output's weights and bias.
Outputs and hidden units go in pairs, which share their loads. An odd one is paired with itself.
"""

from typing import NamedTuple

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import slot
from mlpbench.kernels.simd.activations import activate, slope
from mlpbench.kernels.simd.vector import Vector, fma, load, splat, store


class LaneNet(NamedTuple):
    """One group of WIDTH nets, and its working space."""

    weights: FloatArray  # [group, weight, WIDTH]
    group: int
    hidden: int
    outputs: int
    first_output: int  # where the output layer's weights start
    hidden_unit: int
    slots: FloatArray  # [hidden, BLOCK, WIDTH]
    sums: FloatArray  # [output, WIDTH]: each output's sum, and later its delta


@inline
def _weights_of(net: LaneNet, output: int) -> int:
    """Where they start."""
    return net.first_output + output * (net.hidden + 1)


@inline
def activate_block(net: LaneNet, block: FloatArray, count: int) -> None:
    """Put the activations of the block's first `count` rows in the slots, with no learning between them."""
    blocks.forward(net.weights, net.group, 0, net.hidden, block, net.slots, 0)
    for h in range(net.hidden):
        for k in range(count):
            store(net.slots, slot(h, k), activate(net.hidden_unit, load(net.slots, slot(h, k))))


@inline
def fill_sums(net: LaneNet, k: int) -> None:
    """From sample k's activations."""
    weights, group = net.weights, net.group
    for m in range(0, net.outputs, 2):
        n = min(m + 1, net.outputs - 1)
        of_m, of_n = _weights_of(net, m), _weights_of(net, n)
        z_m, z_n = load(weights, (group, of_m + net.hidden)), load(weights, (group, of_n + net.hidden))
        for h in range(net.hidden):
            activation = load(net.slots, slot(h, k))
            z_m = fma(activation, load(weights, (group, of_m + h)), z_m)
            z_n = fma(activation, load(weights, (group, of_n + h)), z_n)
        store(net.sums, (m,), z_m)
        store(net.sums, (n,), z_n)


@inline
def finish_forward(net: LaneNet, k: int, dots: FloatArray) -> None:
    """From sample k's hidden sums to its output sums, as if the block's earlier samples had been learnt."""
    for h in range(net.hidden):
        store(net.slots, slot(h, k), activate(net.hidden_unit, blocks.corrected_sum(net.slots, h, k, dots)))
    fill_sums(net, k)


@inline
def learn_bias(net: LaneNet, output: int, delta: Vector) -> None:
    """Also keeps the delta, in `net.sums`, for `learn_units`."""
    bias = (net.group, _weights_of(net, output) + net.hidden)
    store(net.sums, (output,), delta)
    store(net.weights, bias, load(net.weights, bias) + delta)


@inline
def learn_units(net: LaneNet, k: int) -> None:
    """Update the output weights, and turn sample k's activations into steps."""
    for h in range(0, net.hidden, 2):
        _learn_two_units(net, k, h, min(h + 1, net.hidden - 1))


@inline
def _learn_two_units(net: LaneNet, k: int, a: int, b: int) -> None:
    weights, group, slots = net.weights, net.group, net.slots
    activation_a, activation_b = load(slots, slot(a, k)), load(slots, slot(b, k))
    blame_a = blame_b = splat(0.0)
    for m in range(net.outputs):
        first, delta = _weights_of(net, m), load(net.sums, (m,))
        weight_a, weight_b = load(weights, (group, first + a)), load(weights, (group, first + b))
        blame_a, blame_b = fma(delta, weight_a, blame_a), fma(delta, weight_b, blame_b)
        store(weights, (group, first + a), fma(delta, activation_a, weight_a))
        store(weights, (group, first + b), fma(delta, activation_b, weight_b))
    store(slots, slot(a, k), blame_a * slope(net.hidden_unit, activation_a))
    store(slots, slot(b, k), blame_b * slope(net.hidden_unit, activation_b))
