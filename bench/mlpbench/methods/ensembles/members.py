"""A committee's members, and what validation rows say of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import Code
from mlpbench.methods.ensembles.rules import RULES, CombinationRule, MemberOutputs, fit_weights
from mlpbench.nets import backprop
from mlpbench.nets.net import Net, Rows, Trial, Unit, activate, random_net


@dataclass(frozen=True, eq=False)
class Member:
    net: Net
    code: Code
    curves: FloatArray | None = None  # those of its fit

    def similarity(self, x: FloatArray) -> FloatArray:
        return self.similarity_from(backprop.logits(self.net, x))

    def similarity_from(self, logits: FloatArray) -> FloatArray:
        return self.code.similarity(activate(self.net.output_unit, logits), self.net.output_unit)


@dataclass(frozen=True, eq=False)
class Committee:
    """Members with a rule that combines them."""

    members: Sequence[Member]
    weights: FloatArray  # for the weighted average
    best: int  # the member with the fewest validation errors
    rule: str | CombinationRule = "probability"  # a model file holds only the name of a built-in one
    validation: tuple[FloatArray, IntArray] | None = None  # as in `MemberOutputs`, where the rule is a user's

    @classmethod
    def of(cls, members: Sequence[Member], validation: Rows) -> "Committee":
        on_validation = similarities_of(members, validation.x)
        opinions = weigh([member.code for member in members], on_validation, validation.labels)
        return cls(members, opinions.weights, opinions.best)

    def under(self, rule: CombinationRule, validation: Rows) -> "Committee":
        if not rule.function:
            return replace(self, rule=rule.name)
        return replace(self, rule=rule, validation=(similarities_of(self.members, validation.x), validation.labels))

    @property
    def combination(self) -> CombinationRule:
        return RULES[self.rule] if isinstance(self.rule, str) else self.rule

    def opinions(self, x: FloatArray) -> MemberOutputs:
        return MemberOutputs(similarities_of(self.members, x), self.weights, self.best, self.validation)

    def diversity(self, rows: Rows) -> dict[str, float]:
        """Means over the pairs of members: the share of rows on which they disagree, and how their errors correlate."""
        if len(self.members) < 2:
            return {}
        answers = similarities_of(self.members, rows.x).argmax(axis=-1)
        first, second = np.triu_indices(len(answers), 1)
        measures = {"disagreement": float((answers[first] != answers[second]).mean())}
        # The errors of a member that has none, or nothing else, correlate with nothing.
        wrong = answers != rows.labels
        varying = wrong[wrong.any(axis=1) & ~wrong.all(axis=1)]
        if len(varying) > 1:
            measures["error_correlation"] = error_correlation(varying)
        return {name: round(value, 6) for name, value in measures.items()}

    def tied_votes(self, x: FloatArray) -> int:
        """On how many rows two classes share the most votes."""
        similarities = similarities_of(self.members, x)
        votes = np.eye(similarities.shape[-1], dtype=int)[similarities.argmax(axis=-1)].sum(axis=0)
        return int(((votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1).sum())

    def predict(self, x: FloatArray) -> IntArray:
        return self.opinions(x).decide(self.combination)

    def probabilities(self, x: FloatArray) -> FloatArray:
        return self.combination.probabilities(self.opinions(x))


def train_member(trial: Trial, hidden: int, unit: Unit, code: Code, seed: Seed) -> Member:
    start = random_net(trial, hidden, code.bits, unit, unit, seed)
    fit = backprop.train(start, trial, code.words, seed.child("order"))
    fit.raise_if_diverged()
    return Member(fit.net, code, fit.curves)


def subset(trial: Trial, index: int, parts: int) -> Trial:
    """The trial with one of `parts` disjoint shares of its training rows, dealt class by class."""
    if len(trial.train) < parts:
        raise InputError(f"{len(trial.train)} training rows cannot be shared among {parts} members")
    shuffled = trial.seed.child("subsets").permutation(len(trial.train))
    by_class = shuffled[np.argsort(trial.train.labels[shuffled], kind="stable")]
    return replace(trial, train=trial.train.take(by_class[index::parts]))


def similarities_of(members: Sequence[Member], x: FloatArray) -> FloatArray:
    """[member, row, class]."""
    return np.stack([member.similarity(x) for member in members])


def by_validation_error(similarities: FloatArray, labels: IntArray) -> IntArray:
    """Member numbers, fewest errors first."""
    errors = (similarities.argmax(axis=-1) != labels).sum(axis=1)
    return np.argsort(errors, kind="stable")


def weigh(codes: Sequence[Code], on_validation: FloatArray, labels: IntArray) -> MemberOutputs:
    """The members' opinions on validation rows, with the weights and the best member that those rows give."""
    ideal = np.stack([code.ideal[labels] for code in codes])
    best = int(by_validation_error(on_validation, labels)[0])
    return MemberOutputs(on_validation, fit_weights(on_validation, ideal), best, (on_validation, labels))


def answers_by_size(
    similarities: FloatArray, validation: tuple[FloatArray, IntArray], rule: CombinationRule
) -> dict[int, IntArray]:
    """By the number of members, which join in the order of their validation error and count alike."""
    order, answers = by_validation_error(*validation), {}
    for size in range(1, len(order) + 1):
        first = order[:size]
        opinions = MemberOutputs(similarities[first], np.full(size, 1 / size), 0, (validation[0][first], validation[1]))
        with suppress(InputError), np.errstate(all="ignore"):  # a user's rule may need several, as a trimmed mean does
            answers[size] = opinions.decide(rule)
    return answers


def error_correlation(wrong: BoolArray) -> float:
    """Mean over pairs of members of the correlation between their mistakes, `wrong` [member, row]."""
    first, second = np.triu_indices(len(wrong), 1)
    rates = wrong.mean(axis=1)
    covariances = (wrong[first] & wrong[second]).mean(axis=1) - rates[first] * rates[second]
    deviations = np.sqrt(rates * (1 - rates))
    scale = deviations[first] * deviations[second]
    return float(np.mean(covariances / np.where(scale > 0, scale, 1)))
