"""Committees: members that differ in one respect, and what validation says of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray, IntArray
from mlpbench.errors import InputError
from mlpbench.methods.codes import Code, standard_code
from mlpbench.methods.committee.rules import Opinions, fit_weights
from mlpbench.seeds import Seed
from mlpbench.training import backprop
from mlpbench.training.net import Net, Trial, Unit, random_net


@dataclass(frozen=True, eq=False)
class Member:
    net: Net
    code: Code

    def similarity(self, x: FloatArray) -> FloatArray:
        return self.code.similarity(backprop.outputs(self.net, x), self.net.output_unit)


def train_member(trial: Trial, hidden: int, unit: Unit, code: Code, seed: Seed) -> Member:
    start = random_net(trial, hidden, code.bits, (unit, unit), seed)
    return Member(backprop.train(start, trial, code.words, seed.child("order")).sound().net, code)


def train_committee(trial: Trial, hidden: int, ensemble: str, size: int) -> list[Member]:
    """Tanh nets that differ in their initial weights (`init`) or also in their rows (`subsets`)."""
    code = standard_code(trial.classes)
    lessons = (subset(trial, index, size) if ensemble == "subsets" else trial for index in range(size))
    return [
        train_member(one, hidden, "tanh", code, trial.seed.child(ensemble, index)) for index, one in enumerate(lessons)
    ]


def subset(trial: Trial, index: int, parts: int) -> Trial:
    """The trial with one of `parts` disjoint shares of its training rows, dealt class by class."""
    if len(trial.train) < parts:
        raise InputError(f"{len(trial.train)} training rows cannot be shared among {parts} members")
    shuffled = trial.seed.child("subsets").permutation(len(trial.train))
    by_class = shuffled[np.argsort(trial.train.labels[shuffled], kind="stable")]
    return replace(trial, train=trial.train.take(by_class[index::parts]))


def by_validation_error(similarities: FloatArray, labels: IntArray) -> IntArray:
    """Member numbers, fewest errors first."""
    return np.argsort((similarities.argmax(axis=-1) != labels).sum(axis=1), kind="stable")


def consult(
    codes: Sequence[Code], similarities: FloatArray, on_validation: FloatArray, validation_labels: IntArray
) -> Opinions:
    best = int(by_validation_error(on_validation, validation_labels)[0])
    ideal = np.stack([code.ideal[validation_labels] for code in codes])
    return Opinions(similarities, fit_weights(on_validation, ideal), best)


def similarities_of(members: Sequence[Member], x: FloatArray) -> FloatArray:
    return np.stack([member.similarity(x) for member in members])


def error_correlation(wrong: BoolArray) -> float:
    """Mean over pairs of members of the correlation between their mistakes, `wrong` [member, row]."""
    first, second = np.triu_indices(len(wrong), 1)
    rates, both = wrong.mean(axis=1), (wrong[first] & wrong[second]).mean(axis=1)
    spread = np.sqrt(rates * (1 - rates))
    scale = spread[first] * spread[second]
    return float(np.mean((both - rates[first] * rates[second]) / np.where(scale > 0, scale, 1)))
