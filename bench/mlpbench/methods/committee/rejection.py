"""Declining to answer: by a threshold on the support, or by a quorum of votes."""

import numpy as np

from mlpbench.arrays import Array, BoolArray, FloatArray
from mlpbench.methods.committee.rules import votes


def below_threshold(support: FloatArray, threshold: float) -> BoolArray:
    """An answer stands only if its probability exceeds the threshold."""
    return np.asarray(support.max(axis=-1) <= threshold)


def least_sure(support: FloatArray, counts: Array) -> BoolArray:
    """[count, row]: the rows that fall to the threshold which rejects that many."""
    runner_up, top = np.sort(support)[:, -2:].T
    # A product's top rounds to 1 on many rows; the runner-up still tells them apart.
    places = np.argsort(np.lexsort((-runner_up, top)))
    return np.asarray(places < counts[:, None])


def below_quorum(p: FloatArray, quorum: int) -> BoolArray:
    """A quorum of 1 is plurality; one of all members is unanimity."""
    return np.asarray(votes(p).max(axis=-1) < quorum)


def reliability(error: FloatArray, rejection: FloatArray) -> FloatArray:
    """Equation 5. Both arguments are shares of all rows."""
    return (1 - error - rejection) / (1 - rejection)
