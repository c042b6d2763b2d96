"""Cross-stopping and the test for divergence, shared by the trainers."""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.across import total
from mlpbench.kernels.simd.vector import Vector, fma, load, splat, store, where_above

RUNNING, STOPPED, DIVERGED = range(3)

# Saturated units hide an explosion behind finite outputs, so the weights themselves are watched.
MAX_RMS_WEIGHT = 100.0
MAX_MEAN_SQUARE = MAX_RMS_WEIGHT**2

PROGRESS = np.dtype([("best_error", "f8"), ("best_epoch", "i8"), ("epochs", "i8"), ("state", "i8")])


class Epochs(NamedTuple):
    """What lanes learn from in one call, and what stops them."""

    x: FloatArray
    validation_x: FloatArray
    orders: IntArray  # [epoch, row]
    rate: float
    patience: int


def fresh_progress(nets: int) -> Array:
    progress = np.zeros(nets, PROGRESS)
    progress["best_error"] = np.inf
    return progress


@inline
def sum_of_squares(weights: FloatArray, group: int) -> Vector:
    a = b = c = d = splat(0.0)
    for index in range(weights.shape[1]):
        weight = load(weights, (group, index))
        a, b, c, d = b, c, d, fma(weight, weight, a)  # four sums in turn, so none waits for the last
    return (a + b) + (c + d)


@inline
def note_errors(curves: FloatArray, epoch: int, training_error: float, validation_error: float) -> None:
    curves[epoch, 0] = training_error
    curves[epoch, 1] = validation_error


@inline
def end_epoch(progress: Array, net: int, error: float, mean_square_weight: float, patience: int) -> bool:
    """Note one more epoch of a net. True if these are its best weights so far."""
    entry = progress[net]
    entry["epochs"] += 1
    if not (mean_square_weight < MAX_MEAN_SQUARE and error < np.inf):
        entry["state"] = DIVERGED
        return False
    if error < entry["best_error"]:
        entry["best_error"] = error
        entry["best_epoch"] = entry["epochs"]
        return True
    if entry["epochs"] - entry["best_epoch"] >= patience:
        entry["state"] = STOPPED
    return False


@inline
def keep_improved(weights: FloatArray, best: FloatArray, group: int, improved: Vector) -> None:
    """Copy a group's weights into `best`, in the lanes where `improved` is 1."""
    if total(improved) > 0:
        for index in range(weights.shape[1]):
            at = (group, index)
            store(best, at, where_above(improved, splat(0.0), load(weights, at), load(best, at)))
