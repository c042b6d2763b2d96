"""Rules that combine members, and that reject a row (Filippi, Costa and Pasero).

Inputs are [member, row, class]. A rule returns support [row, class]: its largest entry is the decision.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray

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

    @cached_property
    def p(self) -> FloatArray:
        return probabilities(self.similarities)

    def decide(self, rule: str) -> IntArray:
        return np.asarray(RULES[rule](self).argmax(axis=-1))


RULES: dict[str, Callable[[MemberOutputs], FloatArray]] = {
    "best": lambda opinions: opinions.p[opinions.best],
    "average": lambda opinions: average(opinions.similarities),
    "weighted": lambda opinions: weighted_average(opinions.similarities, opinions.weights),
    "probability": lambda opinions: average(opinions.p),
    "product": lambda opinions: product(opinions.p),
    "vote": lambda opinions: vote(opinions.p),
}


def below_threshold(support: FloatArray, threshold: float) -> BoolArray:
    """An answer stands only if its probability exceeds the threshold."""
    return np.asarray(support.max(axis=-1) <= threshold)


def least_sure(support: FloatArray, counts: Array) -> BoolArray:
    """[count, row]: the rows that fall to the threshold which rejects that many."""
    runner_up, top = np.sort(support)[:, -2:].T
    # A product's top rounds to 1 on many rows; the runner-up still tells them apart.
    places = np.argsort(np.lexsort((-runner_up, top)))
    return np.asarray(places < counts[:, None])


def below_quorum(p: FloatArray, answers: IntArray, quorum: int) -> BoolArray:
    """Whether too few members chose the class that is answered. A quorum of 1 rejects nothing."""
    return np.asarray(((p.argmax(axis=-1) == answers).sum(axis=0) < quorum) & (quorum > 1))


def reliability(error: FloatArray, rejection: FloatArray) -> FloatArray:
    """Equation 5. Both arguments are shares of all rows."""
    return (1 - error - rejection) / (1 - rejection)
