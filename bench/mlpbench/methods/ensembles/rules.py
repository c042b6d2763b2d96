"""Rules that combine members, and that reject a row (Filippi, Costa and Pasero).

Inputs are [member, row, class]. A rule returns support [row, class]: its largest entry is the decision.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.methods.user_function import UserFunction

SIMILARITY_MARGIN = 1e-12


def probabilities(similarities: FloatArray) -> FloatArray:
    """Equation 4: P is proportional to s / (1 - s)."""
    s = np.clip(similarities, SIMILARITY_MARGIN, 1 - SIMILARITY_MARGIN)
    return normalised(s / (1 - s))


def average(opinions: FloatArray) -> FloatArray:
    """Equation 1 on similarities, equation 2 on probabilities."""
    return np.asarray(opinions.mean(axis=0))


def weighted_average(similarities: FloatArray, weights: FloatArray) -> FloatArray:
    """The weights sum to 1."""
    return average(weights[:, None, None] * similarities) * len(weights)


def product(p: FloatArray) -> FloatArray:
    """Equation 3, summed as logarithms so that it cannot underflow."""
    logs = np.log(p).sum(axis=0)
    return normalised(np.exp(logs - logs.max(axis=-1, keepdims=True)))


def votes(p: FloatArray) -> IntArray:
    """How many members choose each class."""
    return np.asarray((p.argmax(axis=-1)[..., None] == np.arange(p.shape[-1])).sum(axis=0))


def vote(p: FloatArray) -> FloatArray:
    """Plurality. The mean probability counts for less than one vote, so it only breaks ties."""
    return normalised(votes(p) + average(p) / 2)


def fit_weights(similarities: FloatArray, ideal: FloatArray) -> FloatArray:
    """The weights, summing to 1, whose average has the least squared error. `ideal` is what members aim at."""
    misfits = (similarities - ideal).reshape(len(similarities), -1)
    overlap = np.einsum("ar,br->ab", misfits, misfits)
    # The ridge shares the weight evenly among members that are identical or faultless.
    ridge = 1e-9 * np.trace(overlap) + 1e-30
    return normalised(np.linalg.solve(overlap + ridge * np.eye(len(overlap)), np.ones(len(overlap))))


def normalised(values: FloatArray) -> FloatArray:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class MemberOutputs:
    """A committee's outputs on some rows, with what validation taught about its members."""

    similarities: FloatArray
    weights: FloatArray
    best: int
    validation: tuple[FloatArray, IntArray] | None = None  # the similarities and labels there, for a user's rule

    @cached_property
    def p(self) -> FloatArray:
        return probabilities(self.similarities)

    def decide(self, rule: "CombinationRule") -> IntArray:
        return np.asarray(rule.support(self).argmax(axis=-1))


@dataclass(frozen=True, eq=False)
class CombinationRule:
    name: str
    words: str
    support: Callable[[MemberOutputs], FloatArray]
    function: UserFunction | None = None  # if it is a user's

    @classmethod
    def of(cls, function: UserFunction) -> "CombinationRule":
        return cls(function.label, function.label, partial(_support_by, function), function)

    def probabilities(self, opinions: MemberOutputs) -> FloatArray:
        """The support, made to sum to 1. Fitted weights can be negative, and so make it a little so."""
        support = self.support(opinions)
        if self.function:  # where a user's is negative it may be a log or a score, whose order must stay
            is_signed = (support < 0).any(axis=-1, keepdims=True)
            support = np.where(is_signed, np.exp(support - support.max(axis=-1, keepdims=True)), support)
        return normalised(support.clip(min=np.finfo(float).tiny))

    def try_out(self, members: int, classes: int, labels: IntArray) -> None:
        """On made-up members, for validation rows with these labels."""
        noise = Seed(0).uniform(0.01, 0.7, members, 2 * len(labels) + 1, classes)
        validation = noise[:, : len(labels)] + 0.29 * np.eye(classes)[labels], labels
        self.support(MemberOutputs(noise[:, len(labels) :], np.full(members, 1 / members), 0, validation))


def _support_by(function: UserFunction, opinions: MemberOutputs) -> FloatArray:
    offered = {}
    if not {"validation_p", "validation_y"}.isdisjoint(function.parameters):
        if opinions.validation is None:
            raise function.refusal("needs validation rows, which an earlier release did not keep; fit again")
        offered = {"validation_p": probabilities(opinions.validation[0]), "validation_y": opinions.validation[1]}
    return function((opinions.p,), offered, {}, opinions.p.shape[1:])


RULES = {
    rule.name: rule
    for rule in (
        CombinationRule("best", "best member", lambda outputs: outputs.p[outputs.best]),
        CombinationRule("average", "output average", lambda outputs: average(outputs.similarities)),
        CombinationRule("weighted", "weighted average", lambda one: weighted_average(one.similarities, one.weights)),
        CombinationRule("probability", "probability average", lambda outputs: average(outputs.p)),
        CombinationRule("product", "product", lambda outputs: product(outputs.p)),
        CombinationRule("vote", "vote", lambda outputs: vote(outputs.p)),
    )
}
CONTROL_RULE = RULES["probability"]  # what a user's is set against
REJECTION_RATES = np.linspace(0, 0.4, 41)


def below_threshold(support: FloatArray, threshold: float) -> BoolArray:
    """An answer stands only if its probability exceeds the threshold."""
    return np.asarray(support.max(axis=-1) <= threshold)


def least_sure(support: FloatArray, counts: Array) -> BoolArray:
    """[count, row]: the rows that fall to the threshold which rejects that many."""
    runner_up, top = np.sort(support)[:, -2:].T
    # A product's top rounds to 1 on many rows; the runner-up still tells them apart.
    places = np.argsort(np.lexsort((-runner_up, top)))
    return np.asarray(places < counts[:, None])


def rejection_curve(support: FloatArray, labels: IntArray) -> FloatArray:
    """[rate, (rejection, error)], as shares of all rows. An error is an accepted wrong answer."""
    rejected = least_sure(support, (REJECTION_RATES * len(labels)).round())
    return np.column_stack([rejected.mean(axis=1), ((support.argmax(axis=-1) != labels) & ~rejected).mean(axis=1)])


def below_quorum(p: FloatArray, answers: IntArray, quorum: int) -> BoolArray:
    """Whether too few members chose the class that is answered. A quorum of 1 rejects nothing."""
    return np.asarray(((p.argmax(axis=-1) == answers).sum(axis=0) < quorum) & (quorum > 1))


def reliability(error: FloatArray, rejection: FloatArray) -> FloatArray:
    """Equation 5. Both arguments are shares of all rows."""
    return (1 - error - rejection) / (1 - rejection)
