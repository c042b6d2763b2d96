"""What one member of the strong committee learns from, when it has trained enough, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_exp, portable_log, portable_power, probabilities_of
from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.kernels.simd.activations import LARGEST_LOG

Member = TypeVar("Member")

HEAVIEST_VISIT = 2.0  # a heavier row is visited several times, for one large step could throw a net
SMALLEST_SCORED = 1e-4  # so that one hopeless row decides nothing


@dataclass(frozen=True, eq=False)
class Targets:
    """A member has one score for a number or for two classes, and otherwise one for each class."""

    values: FloatArray  # [row, output]: a scaled number, or 1 for the row's class
    weights: FloatArray  # [row], with a mean of 1
    labels: IntArray | None  # None in regression
    power: float = 0.0  # between 1 and 2 for a Tweedie loss, under which a score is the log of the mean

    @classmethod
    def of_classes(cls, labels: IntArray, classes: int, weights: FloatArray) -> "Targets":
        return cls((labels[:, None] == np.arange(classes == 2, classes)).astype(np.float32), weights, labels)

    @classmethod
    def of_numbers(cls, scaled: FloatArray, weights: FloatArray, power: float = 0.0) -> "Targets":
        return cls(scaled[:, None].astype(np.float32), weights, None, power)

    @property
    def has_classes(self) -> bool:
        return self.labels is not None

    @property
    def outputs(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: BoolArray) -> "Targets":
        labels = None if self.labels is None else self.labels[rows]
        return Targets(self.values[rows], self.weights[rows], labels, self.power)

    def answers(self, scores: FloatArray) -> FloatArray:
        """Probabilities [row, class], or the scores [row, 1] of numbers."""
        return probabilities_of(scores) if self.has_classes else scores.astype(np.float64)

    def loss(self, answers: FloatArray) -> float:
        """The weighted log-loss, squared error or half Tweedie deviance, summed."""
        if self.power:
            rising, falling = self.tweedie_terms(answers[:, 0])
            losses = rising / (2 - self.power) + falling / (self.power - 1) - self._least_tweedie_losses
            return float((losses * self.weights).sum())
        if self.labels is None:
            return float((np.square(answers[:, 0] - self.values[:, 0]) * self.weights).sum())
        of_true_class = answers[np.arange(len(answers)), self.labels]
        return -float((portable_log(of_true_class + SMALLEST_SCORED) * self.weights).sum())

    def tweedie_terms(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The loss's slope in a score is the first minus the second."""
        scores = scores.clip(-LARGEST_LOG, LARGEST_LOG)
        return portable_exp((2 - self.power) * scores), self.values[:, 0] * portable_exp((1 - self.power) * scores)

    @cached_property
    def _least_tweedie_losses(self) -> FloatArray:
        return portable_power(self.values[:, 0], 2 - self.power) / ((2 - self.power) * (self.power - 1))

    def base_scores(self) -> FloatArray:
        """The best for a member that sees no inputs."""
        sums, whole = (self.values * self.weights[:, None]).sum(axis=0), self.weights.sum()
        if self.power:
            return portable_log((sums + SMALLEST_SCORED) / whole)
        if not self.has_classes:
            return np.asarray(sums / whole)
        return portable_log((sums + 0.5) / (whole - sums + 0.5 if self.outputs == 1 else whole + 0.5))


@dataclass(frozen=True, eq=False)
class FoldData:
    targets: Targets
    is_held: BoolArray  # [row]
    length: int | None = None  # in evaluations, where no row is held

    @cached_property
    def held_rows(self) -> IntArray:
        return np.flatnonzero(self.is_held)

    @cached_property
    def held(self) -> Targets:
        return self.targets.take(self.is_held)

    @cached_property
    def base_scores(self) -> FloatArray:
        return self.targets.take(~self.is_held).base_scores()

    @cached_property
    def repeats(self) -> IntArray:
        """[row]: its visits in an epoch, if it is not held."""
        return np.asarray(np.ceil(self.targets.weights / HEAVIEST_VISIT).clip(1), np.int64)


@dataclass(frozen=True, eq=False)
class MemberFit(Generic[Member]):
    make_member: Callable[[], Member]
    held_scores: FloatArray  # [held row, output]
    length: int  # in evaluations

    @cached_property
    def member(self) -> Member:
        """Made when it is asked for, since of a fold's member mostly just the scores are used."""
        return self.make_member()


class EarlyStopping:
    """Cross-stopping. Training ends `patience` evaluations after the best, once the loss stands that far above it."""

    def __init__(
        self, fold_data: FoldData, patience: int, least_gain: float = 0.0, tolerated_rise: float = 0.0
    ) -> None:
        self._fold_data = fold_data
        self._patience = patience
        self._least_gain = least_gain
        self._tolerated_rise = tolerated_rise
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
