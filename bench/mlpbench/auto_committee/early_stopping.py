"""When a member's held-out rows say that it has trained enough."""

import numpy as np

from mlpbench.auto_committee.fold_data import FoldData
from mlpbench.core.arrays import FloatArray


class EarlyStopping:
    """Cross-stopping. Training ends `patience` evaluations after the best, once the loss stands that far above it."""

    def __init__(
        self, fold_data: FoldData, patience: int, least_gain: float = 0.0, tolerated_rise: float = 0.0
    ) -> None:
        self._fold_data, self._patience, self._least_gain, self._tolerated_rise = (
            fold_data,
            patience,
            least_gain,
            tolerated_rise,
        )
        self._evaluations, self._least = 0, np.inf
        self.best_evaluation, self.should_stop = 0, False
        self.best_scores: FloatArray = np.empty(0)

    def is_best(self, held_scores: FloatArray) -> bool:
        """Evaluate the member once more."""
        self._evaluations += 1
        held, length = self._fold_data.held, self._fold_data.length
        loss = 0.0 if length else held.loss(held.answers(held_scores))
        if length or self._evaluations == 1 or loss < self._least - self._least_gain * abs(self._least):
            self._least, self.best_evaluation, self.best_scores = loss, self._evaluations, held_scores
        is_overdue = (
            self._evaluations - self.best_evaluation >= self._patience and not loss < self._tolerated_rise * self._least
        )
        self.should_stop = is_overdue or self._evaluations == length
        return self.best_evaluation == self._evaluations
