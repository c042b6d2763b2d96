"""Unit activations and their slopes, on vectors, without libm."""

from mlpbench.kernels.jit import inline
from mlpbench.kernels.vector import Vector, fma, splat, where_above

LINEAR, TANH, LOGISTIC = range(3)
UNITS = {"linear": LINEAR, "tanh": TANH, "logistic": LOGISTIC}

# Just short of where the fraction below passes 1.
TANH_CLAMP = 5.04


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
