"""How much each kind of member counts, chosen on the rows that it did not learn from.

The committee's scores are a weighted sum of the kinds'. The weights need not sum to 1, so they also make it as sure
as it is right.
"""

import numpy as np

from mlpbench.auto_committee.fold_data import Targets
from mlpbench.core.arrays import FloatArray

PRIOR_ROWS = 0.4  # how firmly each weight is drawn to an equal share, and kept above 0
MOST_STEPS, SETTLED = 60, 1e-9
DIGITS = 3  # the last bits of a CPU's solver and logarithm are far below these


def best_weights(scores: FloatArray, targets: Targets) -> FloatArray:
    """For `scores` [kind, row, output]. The loss is convex in the weights, so Newton's method finds its one minimum."""
    kinds, scores = len(scores), scores.astype(np.float64)
    loss = (_LogLoss if targets.has_classes else _TweedieLoss if targets.power else _SquaredError)(scores, targets)

    def objective(weights: FloatArray) -> float:
        return loss.at(weights) + PRIOR_ROWS * float((kinds * weights - np.log(weights)).sum())

    weights = np.full(kinds, 1 / kinds)
    for _ in range(MOST_STEPS):
        slopes, curvatures = loss.derivatives(weights)
        step = -np.linalg.solve(
            curvatures + np.diag(PRIOR_ROWS / weights**2), slopes + PRIOR_ROWS * (kinds - 1 / weights)
        )
        step /= max(1, (-step / weights).max() / 0.9)  # so that no weight falls to 0
        before = objective(weights)
        while objective(weights + step) > before + SETTLED * abs(before) and np.abs(step).max() >= SETTLED:
            step /= 2
        weights = weights + step
        if np.abs(step).max() < SETTLED:
            break
    return weights.round(DIGITS).clip(10.0**-DIGITS)


class _SquaredError:
    """In units of twice the best kind's, which makes it a log-likelihood too."""

    def __init__(self, scores: FloatArray, targets: Targets) -> None:
        estimates, y = scores[:, :, 0], targets.values[:, 0].astype(np.float64)
        noise = np.average(np.square(estimates - y), axis=1, weights=targets.weights).min() + 1e-6
        weighted = estimates * (targets.weights / noise)
        self._products, self._with_targets = weighted @ estimates.T, weighted @ y

    def at(self, weights: FloatArray) -> float:
        return float(weights @ (self._products @ weights / 2 - self._with_targets))

    def derivatives(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self._products @ weights - self._with_targets, self._products


class _TweedieLoss:
    """In units of the best kind's mean deviance, which makes it a log-likelihood too."""

    def __init__(self, scores: FloatArray, targets: Targets) -> None:
        self._logs, self._targets = scores[:, :, 0], targets
        self._dispersion = 2 * min(map(targets.loss, scores)) / targets.weights.sum() + 1e-6

    def at(self, weights: FloatArray) -> float:
        return float(self._targets.loss((weights @ self._logs)[:, None]) / self._dispersion)

    def derivatives(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        (rising, falling), power = self._targets.tweedie_terms(weights @ self._logs), self._targets.power
        weighted = self._logs * (self._targets.weights / self._dispersion)
        return weighted @ (rising - falling), (weighted * ((2 - power) * rising + (power - 1) * falling)) @ self._logs.T


class _LogLoss:
    def __init__(self, scores: FloatArray, targets: Targets) -> None:
        if targets.outputs == 1:
            scores = np.concatenate([np.zeros_like(scores), scores], axis=2)
        of_true_class = scores[:, np.arange(scores.shape[1]), targets.labels]
        self._leads = (scores - of_true_class[:, :, None]).transpose(0, 2, 1).copy()  # [kind, class, row]
        self._row_weights = targets.weights

    def at(self, weights: FloatArray) -> float:
        return float(self._chances(weights)[1] @ self._row_weights)

    def derivatives(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        kinds, weighed = len(weights), self._leads * self._chances(weights)[0]
        expected = weighed.sum(axis=1)
        second = (weighed * self._row_weights).reshape(kinds, -1) @ self._leads.reshape(kinds, -1).T
        return expected @ self._row_weights, second - (expected * self._row_weights) @ expected.T

    def _chances(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """[class, row], and each row's loss."""
        leads = np.tensordot(weights, self._leads, 1)
        top = leads.max(axis=0)
        odds = np.exp(leads - top)
        sums = odds.sum(axis=0)
        return odds / sums, top + np.log(sums)
