"""How much each kind of member counts, and how sure the blend may be. Both are chosen on out-of-fold log-loss."""

from collections.abc import Sequence

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.core.codes import MIN_PROBABILITY

BLEND_STEPS = 20
SMALLEST_SCORED = 1e-4  # so that one hopeless row cannot decide the blend
SHARPNESSES = np.linspace(0.7, 1.6, 19).round(2)


def blend(out_of_fold: Sequence[FloatArray], labels: IntArray, weights: FloatArray) -> list[float]:
    """Greedy selection with replacement (Caruana et al., 2004): each step adds the kind that lowers the loss most."""
    of_true_class = np.array([its[np.arange(len(labels)), labels] for its in out_of_fold], float)
    picks, so_far = np.zeros(len(out_of_fold), int), np.zeros(len(labels))
    for step in range(1, BLEND_STEPS + 1):
        best = int(_losses((so_far + of_true_class) / step, weights).argmin())
        picks[best] += 1
        so_far += of_true_class[best]
    return [count / BLEND_STEPS for count in picks.tolist()]


def best_sharpness(blended: FloatArray, labels: IntArray, weights: FloatArray) -> float:
    of_true_class = np.array([sharpened(blended, power)[np.arange(len(labels)), labels] for power in SHARPNESSES])
    return float(SHARPNESSES[_losses(of_true_class, weights).argmin()])


def sharpened(blended: FloatArray, power: float) -> FloatArray:
    odds = (blended**power).clip(MIN_PROBABILITY)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _losses(of_true_class: FloatArray, weights: FloatArray) -> FloatArray:
    """The log-loss of each candidate. Rounded, so that the last bits of a CPU's logarithm choose nothing."""
    return np.asarray(-(np.log(of_true_class.clip(SMALLEST_SCORED)) * weights).mean(axis=1).round(10))
