"""Negative correlation learning (Liu and Yao, 1999): our reading of the proposal to train members for independence.

Member i propagates back (1 - λ)(f_i - y) + λ(mean f - y). We call λ the coupling. At 0 each member learns alone, and at
1 only the average has to be right, so members are free to make up for each other's errors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.methods.codes import Code, standard_code
from mlpbench.methods.ensembles.ensemble import CombiningMethod
from mlpbench.methods.ensembles.members import Committee, Member, similarities_of
from mlpbench.methods.ensembles.rules import RULES, CombinationRule, average
from mlpbench.methods.method import Batch
from mlpbench.methods.mlp import selected_size
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import shared_winner
from mlpbench.nets import joint
from mlpbench.nets.compiling import compile_joint
from mlpbench.nets.net import Fit, Unit, random_net
from mlpbench.nets.trial import Rows, Trial

FAMILY = "ncl"

# One vector of lanes. What holds the members together is 1 - λ, so the values crowd towards 1.
COUPLINGS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 1.0)


class Coupling(NamedTuple):
    coupling: float


class Candidate(NamedTuple):
    coupling: float
    restart: int = 0  # committees with the same number start from the same weights


@dataclass(frozen=True, eq=False)
class FittedJointly:
    """Candidate committees. They are scored by their output average, which they trained for, whatever their rule."""

    fits: Sequence[Sequence[Fit]]  # [committee][member]
    code: Code
    validation: Rows
    rule: CombinationRule = RULES["average"]

    @property
    def validation_errors(self) -> FloatArray:
        return np.array([fits[0].validation_error for fits in self.fits])

    @property
    def best_epochs(self) -> IntArray:
        return np.array([fits[0].best_epoch for fits in self.fits])

    def members(self, index: int) -> list[Member]:
        return [Member(fit.net, self.code, fit.curves) for fit in self.fits[index]]

    def accuracies(self, rows: Rows) -> FloatArray:
        averages = (average(similarities_of(self.members(index), rows.x)) for index in range(len(self.fits)))
        return np.array([rows.percent_right(support.argmax(axis=-1)) for support in averages])

    def predictor(self, index: int) -> Committee:
        return Committee.of(self.members(index), self.validation).under(self.rule, self.validation)


def train_jointly(
    trial: Trial, members: int, hidden: int, unit: Unit, candidates: Sequence[Candidate]
) -> FittedJointly:
    """One committee for each candidate. All meet the rows in the same order."""
    seed, code = trial.seed.child(FAMILY), standard_code(trial.classes)
    by_restart = {
        restart: [random_net(trial, hidden, code.bits, unit, unit, seed.child(restart, one)) for one in range(members)]
        for restart in {candidate.restart for candidate in candidates}
    }
    starts = [by_restart[candidate.restart] for candidate in candidates]
    couplings = [candidate.coupling for candidate in candidates]
    return FittedJointly(joint.train(starts, couplings, trial, code.words, seed.child("order")), code, trial.validation)


class NegativeCorrelation(CombiningMethod):
    is_default = False

    def __init__(self, rule: CombinationRule) -> None:
        super().__init__(FAMILY, "Our extension. Nets trained together to err differently", rule)

    def with_rule(self, rule: CombinationRule) -> "NegativeCorrelation":
        return NegativeCorrelation(rule)

    def settings(self, space: SearchSpace) -> list[Coupling]:
        return [Coupling(value) for value in COUPLINGS]

    def batches(self, run: Run, settings: Sequence[Coupling]) -> list[Batch]:
        return [Batch(FAMILY, settings)]

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        super().compile(classes, say)
        compile_joint(say)

    def fit(self, run: Run, settings: Sequence[Coupling]) -> FittedJointly:
        def train_all() -> FittedJointly:
            candidates = [Candidate(setting.coupling) for setting in settings]
            return train_jointly(run.trial, run.space.members, selected_size(run), "tanh", candidates)

        return replace(run.shared((FAMILY, *settings), train_all), rule=self.rule)

    def diversity(self, run: Run) -> dict[str, float]:
        committee = shared_winner(self, run).predictor
        assert isinstance(committee, Committee)
        return committee.diversity(run.trial.validation)


METHODS = tuple(NegativeCorrelation(rule) for rule in RULES.values())
