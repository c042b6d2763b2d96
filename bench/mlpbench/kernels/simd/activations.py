"""Activations, their slopes and the losses' links, on vectors, without libm.

`scores` is [output, vector of rows, WIDTH], with one row in each lane.
"""

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.vector import Vector, fma, load, low_bits_as_exponent, splat, store, where_above

LINEAR, TANH, LOGISTIC = range(3)
UNITS = {"linear": LINEAR, "tanh": TANH, "logistic": LOGISTIC}

# Just short of where the fraction below passes 1.
TANH_CLAMP = 5.04

EXP_FLOOR = -30.0  # products of anything smaller would turn denormal, which is very slow
LOG2_E = 1.4426950408889634
# Added to a small number, it rounds that to a whole one and leaves it, plus 127, in the lowest bits.
ROUNDER = 1.5 * 2**23 + 127

LARGEST_LOG = 20.0


@inline
def tanh(x: Vector) -> Vector:
    """A minimax fraction of order 5/4, with slope 1 at 0. The error is below 1e-4, and NaN stays NaN."""
    high, low = splat(TANH_CLAMP), splat(-TANH_CLAMP)
    x = where_above(x, high, high, x)
    x = where_above(low, x, low, x)
    square = x * x
    numerator = fma(square + splat(152.613), square, splat(1489.176))
    denominator = fma(fma(splat(19.11092), square, splat(648.6076)), square, splat(1489.176))
    return numerator * x / denominator


@inline
def exp(x: Vector) -> Vector:
    """For x up to 80, as 2 to a whole power times a Taylor series. The relative error is below 1e-5, and NaN stays."""
    floor = splat(EXP_FLOOR)
    power = where_above(floor, x, floor, x) * splat(LOG2_E)
    rounded = power + splat(ROUNDER)
    rest = (power - (rounded - splat(ROUNDER))) * splat(1 / LOG2_E)
    square = rest * rest
    high_terms = fma(fma(rest, splat(1 / 120), splat(1 / 24)), square, fma(rest, splat(1 / 6), splat(1 / 2)))
    return fma(high_terms, square, rest + splat(1.0)) * low_bits_as_exponent(rounded)


@inline
def activate(unit: int, z: Vector) -> Vector:
    if unit == TANH:
        return tanh(z)
    if unit == LOGISTIC:
        half = splat(0.5)
        return fma(tanh(z * half), half, half)
    return z


@inline
def slope(unit: int, activation: Vector) -> Vector:
    """The derivative, given the unit's output."""
    if unit == TANH:
        return fma(-activation, activation, splat(1.0))
    if unit == LOGISTIC:
        return fma(-activation, activation, activation)
    return splat(1.0)


@inline
def put_probabilities(scores: FloatArray, at: int, answers: FloatArray) -> None:
    """One output is the log-odds of the second of two classes. Several go through a softmax."""
    zero, one = splat(0.0), splat(1.0)
    top = load(scores, (0, at))
    if len(scores) == 1:
        odds = exp(where_above(top, zero, -top, top))
        store(answers, (0, at), where_above(top, zero, one, odds) / (one + odds))
        return
    for output in range(1, len(scores)):
        score = load(scores, (output, at))
        top = where_above(score, top, score, top)
    sums = zero
    for output in range(len(scores)):
        odds = exp(load(scores, (output, at)) - top)
        store(answers, (output, at), odds)
        sums = sums + odds
    share = one / sums
    for output in range(len(scores)):
        store(answers, (output, at), load(answers, (output, at)) * share)


@inline
def tweedie_terms(scores: Vector, power: float) -> tuple[Vector, Vector]:
    """For the log of a mean. The Tweedie loss's slope is the first minus the target times the second."""
    high, low = splat(LARGEST_LOG), splat(-LARGEST_LOG)
    scores = where_above(scores, high, high, where_above(low, scores, low, scores))
    return exp(scores * splat(2 - power)), exp(scores * splat(1 - power))
