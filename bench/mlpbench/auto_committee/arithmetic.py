"""Arithmetic in NumPy that gives the same bits on every CPU, which its own exp, log and matrix product do not."""

import numpy as np

from mlpbench.core.arrays import FloatArray

LN_2 = 0.6931471805599453
LOWEST_SCORE = -30.0

# With the activations' own grid and limit, every sum of up to 256 products fits a float64 exactly. A matrix product
# then has one result, in whatever order a library adds. A view's inputs are smaller, and may be 8,192.
WEIGHT_GRID, LARGEST_WEIGHT = 2.0**-17, 16.0


def on_grid(values: FloatArray, grid: float) -> FloatArray:
    return np.asarray(np.rint(values * (1 / grid)) * grid)


def as_weights(values: FloatArray) -> FloatArray:
    return on_grid(values.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT), WEIGHT_GRID).astype(np.float32)


def portable_exp(values: FloatArray) -> FloatArray:
    """For values up to 700. The relative error is below 1e-8."""
    values = np.maximum(values, LOWEST_SCORE, dtype=np.float64)
    powers = np.rint(values * (1 / LN_2))
    rest = values - powers * LN_2
    square = rest * rest
    even, odd = 120 + 12 * square, rest * (60 + square)  # Padé's fraction of order 3/3
    return np.asarray(np.ldexp((even + odd) / (even - odd), np.nan_to_num(powers).astype(np.int32)))


def portable_log(values: FloatArray) -> FloatArray:
    """For values above 0. The error is below 1e-7."""
    fractions, powers = np.frexp(np.asarray(values, np.float64))
    centred = fractions * 2**0.5
    ratio = (centred - 1) / (centred + 1)
    square = ratio * ratio
    return np.asarray((powers - 0.5) * LN_2 + ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7)))))


def portable_power(values: FloatArray, power: float) -> FloatArray:
    """For values from 0, and a power above 0."""
    return np.where(values > 0, portable_exp(power * portable_log(np.where(values > 0, values, 1))), 0)


def probabilities_of(scores: FloatArray) -> FloatArray:
    """Along the last axis. A single score is the log-odds of the second of two classes."""
    if scores.shape[-1] == 1:
        smaller = portable_exp(-np.abs(scores))
        odds = np.concatenate([np.where(scores > 0, smaller, 1), np.where(scores < 0, smaller, 1)], axis=-1)
        return np.asarray(odds / (1 + smaller))
    odds = portable_exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
