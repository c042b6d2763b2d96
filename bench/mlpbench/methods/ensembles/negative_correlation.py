"""Negative correlation learning (Liu and Yao, 1999): our reading of the proposal to train members for independence.

Member i propagates back (1 - λ)(f_i - y) + λ(mean f - y). We call λ the coupling. At 0 each member learns alone, and at
1 only the average has to be right, so members are free to make up for each other's errors.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import standard_code
from mlpbench.methods.ensembles.ensemble import CombiningMethod
from mlpbench.methods.ensembles.members import Committee, Member, similarities_of
from mlpbench.methods.ensembles.rules import RULES, CombinationRule, average
from mlpbench.methods.method import Batch, Fitted, Run, SearchSpace
from mlpbench.methods.mlp import selected_size
from mlpbench.methods.selection import shared_winner
from mlpbench.nets import joint
from mlpbench.nets.compiling import compile_joint
from mlpbench.nets.net import Fit, Rows, Trial, Unit, random_net

FAMILY = "ncl"

# One vector of lanes. What holds the members together is 1 - λ, so the values crowd towards 1.
COUPLINGS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 1.0)


class Coupling(NamedTuple):
    coupling: float


class Candidate(NamedTuple):
    coupling: float
    restart: int = 0  # committees with the same number start from the same weights


def train_jointly(
    trial: Trial, members: int, hidden: int, unit: Unit, candidates: Sequence[Candidate]
) -> Sequence[Sequence[Fit]]:
    """[committee][member], with one committee for each candidate. All meet the rows in the same order."""
    seed, code = trial.seed.child(FAMILY), standard_code(trial.classes)
    by_restart = {
        restart: [random_net(trial, hidden, code.bits, unit, unit, seed.child(restart, one)) for one in range(members)]
        for restart in {candidate.restart for candidate in candidates}
    }
    starts = [by_restart[candidate.restart] for candidate in candidates]
    couplings = [candidate.coupling for candidate in candidates]
    return joint.train(starts, couplings, trial, code.words, seed.child("order"))


def as_committees(fits: Sequence[Sequence[Fit]], trial: Trial, rule: CombinationRule = RULES["average"]) -> Fitted:
    """They are scored by their output average, which they trained for, whatever their rule."""
    code, validation = standard_code(trial.classes), trial.validation
    committees = [[Member(fit.net, code, fit.curves) for fit in its] for its in fits]

    def accuracies(rows: Rows) -> FloatArray:
        averages = (average(similarities_of(members, rows.x)) for members in committees)
        return np.array([rows.percent_right(support.argmax(axis=-1)) for support in averages])

    return replace(
        Fitted.of_nets([first for first, *_ in fits]),  # a committee's members stop together
        predictor=lambda index: Committee.of(committees[index], validation).under(rule, validation),
        accuracies=accuracies,
    )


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

    def fit(self, run: Run, settings: Sequence[Coupling]) -> Fitted:
        def train_all() -> Sequence[Sequence[Fit]]:
            candidates = [Candidate(setting.coupling) for setting in settings]
            return train_jointly(run.trial, run.space.members, selected_size(run), "tanh", candidates)

        return as_committees(run.shared((FAMILY, *settings), train_all), run.trial, self.rule)

    def diversity(self, run: Run) -> dict[str, float]:
        committee = shared_winner(self, run).predictor
        assert isinstance(committee, Committee)
        return committee.diversity(run.trial.validation)


METHODS = tuple(NegativeCorrelation(rule) for rule in RULES.values())
