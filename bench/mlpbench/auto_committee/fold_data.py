"""What one member of the strong committee learns from, and what comes of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_log, probabilities_of
from mlpbench.core.arrays import BoolArray, FloatArray, IntArray

Member = TypeVar("Member")

HEAVIEST_VISIT = 2.0  # a heavier row is visited several times, for one large step could throw a net
SMALLEST_SCORED = 1e-4  # so that one hopeless row decides nothing


@dataclass(frozen=True, eq=False)
class Targets:
    """A member has one score for a number or for two classes, and otherwise one for each class."""

    values: FloatArray  # [row, output]: a standardised number, or 1 for the row's class
    weights: FloatArray  # [row], with a mean of 1
    labels: IntArray | None  # None in regression

    @classmethod
    def of_classes(cls, labels: IntArray, classes: int, weights: FloatArray) -> "Targets":
        return cls((labels[:, None] == np.arange(classes == 2, classes)).astype(np.float32), weights, labels)

    @classmethod
    def of_numbers(cls, standardised: FloatArray, weights: FloatArray) -> "Targets":
        return cls(standardised[:, None].astype(np.float32), weights, None)

    @property
    def has_classes(self) -> bool:
        return self.labels is not None

    @property
    def outputs(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: BoolArray) -> "Targets":
        return Targets(self.values[rows], self.weights[rows], None if self.labels is None else self.labels[rows])

    def answers(self, scores: FloatArray) -> FloatArray:
        """Probabilities [row, class], or standardised numbers [row, 1]."""
        return probabilities_of(scores) if self.has_classes else scores.astype(np.float64)

    def loss(self, answers: FloatArray) -> float:
        """The weighted log-loss or squared error, summed."""
        if self.labels is None:
            return float((np.square(answers[:, 0] - self.values[:, 0]) * self.weights).sum())
        of_true_class = answers[np.arange(len(answers)), self.labels]
        return -float((portable_log(of_true_class + SMALLEST_SCORED) * self.weights).sum())

    def base_scores(self) -> FloatArray:
        """The best for a member that sees no inputs."""
        sums, whole = (self.values * self.weights[:, None]).sum(axis=0), self.weights.sum()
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
    member: Member
    held_scores: FloatArray  # [held row, output]
    length: int  # in evaluations
