"""What one member of the strong committee learns, and how its held-out rows judge it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray, IntArray
from mlpbench.training.scoring import portable_log, probabilities_of

Member = TypeVar("Member")

HEAVIEST_VISIT = 2.0  # a heavier row is visited several times, for one large step could throw a net
SMALLEST_SCORED = 1e-4  # so that one hopeless row decides nothing


@dataclass(frozen=True, eq=False)
class Goal:
    """A member has one score for a number or for two classes, and otherwise one for each class."""

    targets: FloatArray  # [row, output]: a standardised amount, or 1 for the row's class
    weights: FloatArray  # [row], with a mean of 1
    labels: IntArray | None  # None in regression

    @classmethod
    def of_classes(cls, labels: IntArray, classes: int, weights: FloatArray) -> "Goal":
        return cls((labels[:, None] == np.arange(classes == 2, classes)).astype(np.float32), weights, labels)

    @classmethod
    def of_amounts(cls, standardised: FloatArray, weights: FloatArray) -> "Goal":
        return cls(standardised[:, None].astype(np.float32), weights, None)

    @property
    def has_classes(self) -> bool:
        return self.labels is not None

    @property
    def outputs(self) -> int:
        return int(self.targets.shape[1])

    def take(self, rows: BoolArray) -> "Goal":
        return Goal(self.targets[rows], self.weights[rows], None if self.labels is None else self.labels[rows])

    def answers(self, scores: FloatArray) -> FloatArray:
        """Probabilities [row, class], or standardised amounts [row, 1]."""
        return probabilities_of(scores) if self.has_classes else scores.astype(np.float64)

    def loss(self, answers: FloatArray) -> float:
        """The weighted log-loss or squared error, summed."""
        if self.labels is None:
            return float((np.square(answers[:, 0] - self.targets[:, 0]) * self.weights).sum())
        of_true_class = answers[np.arange(len(answers)), self.labels]
        return -float((portable_log(of_true_class + SMALLEST_SCORED) * self.weights).sum())

    def blind_scores(self) -> FloatArray:
        """The best for a member that sees no inputs."""
        sums, whole = (self.targets * self.weights[:, None]).sum(axis=0), self.weights.sum()
        if not self.has_classes:
            return np.asarray(sums / whole)
        return portable_log((sums + 0.5) / (whole - sums + 0.5 if self.outputs == 1 else whole + 0.5))


@dataclass(frozen=True, eq=False)
class Lesson:
    goal: Goal
    is_held: BoolArray  # [row]
    length: int | None = None  # in looks, where no row is held

    @cached_property
    def held_rows(self) -> IntArray:
        return np.flatnonzero(self.is_held)

    @cached_property
    def held(self) -> Goal:
        return self.goal.take(self.is_held)

    @cached_property
    def blind_scores(self) -> FloatArray:
        return self.goal.take(~self.is_held).blind_scores()

    @cached_property
    def repeats(self) -> IntArray:
        """[row]: its visits in an epoch, if it is not held."""
        return np.asarray(np.ceil(self.goal.weights / HEAVIEST_VISIT).clip(1), np.int64)


@dataclass(frozen=True, eq=False)
class Learnt(Generic[Member]):
    member: Member
    held_scores: FloatArray  # [held row, output]
    length: int  # in looks


class Judge:
    """Cross-stopping. Training ends `patience` looks after the best, once the loss stands that far above it."""

    def __init__(self, lesson: Lesson, patience: int, least_gain: float = 0.0, tolerated_rise: float = 0.0) -> None:
        self._lesson, self._patience, self._least_gain, self._tolerated_rise = (
            lesson,
            patience,
            least_gain,
            tolerated_rise,
        )
        self._looks, self._least = 0, np.inf
        self.best_look, self.has_seen_enough = 0, False
        self.best_scores: FloatArray = np.empty(0)

    def is_best(self, held_scores: FloatArray) -> bool:
        """Take a look."""
        self._looks += 1
        held, length = self._lesson.held, self._lesson.length
        loss = 0.0 if length else held.loss(held.answers(held_scores))
        if length or self._looks == 1 or loss < self._least - self._least_gain * abs(self._least):
            self._least, self.best_look, self.best_scores = loss, self._looks, held_scores
        is_overdue = self._looks - self.best_look >= self._patience and not loss < self._tolerated_rise * self._least
        self.has_seen_enough = is_overdue or self._looks == length
        return self.best_look == self._looks
