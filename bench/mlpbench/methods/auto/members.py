"""The sorts of member, and how each trains a net for every fold."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.seeds import Seed
from mlpbench.training import softmax
from mlpbench.training.net import Net
from mlpbench.training.softmax import Descent, WeightedRows
from mlpbench.training.trial import Rows

# Noisy copies of the rows are made once. A table too long for two copies needs little noise, and gets none.
MOST_COPIES, MOST_COPIED_ROWS = 8, 32_000


class Kind(NamedTuple):
    """One sort of member."""

    view: str
    rate: float
    decay: float
    sparsity: float = 0.0
    swaps: float = 0.0  # the share of values that are taken from another row, as noise
    favours_relevant: bool = False  # enlarges the inputs that tell the classes apart on their own


class Member(NamedTuple):
    nets: list[Net]  # one for each fold
    out_of_fold: FloatArray  # [row, class]


@dataclass(frozen=True, eq=False)
class Lesson:
    """What all the members of one view train on."""

    rows: Rows  # as the view shows them
    sources: IntArray  # [input]: the column that it is made from
    classes: int
    weights: FloatArray  # [row]: of one visit
    repeats: IntArray  # [row]: its visits in an epoch
    fold_of: IntArray  # [row]
    hidden: int
    epochs: int


def train_member(kind: Kind, lesson: Lesson, seed: Seed) -> Member:
    rows = lesson.rows
    copies = int(np.clip(MOST_COPIED_ROWS // len(rows), 1, MOST_COPIES)) if kind.swaps else 1
    x = rows.x if copies == 1 else _noisy_copies(lesson, copies, kind.swaps, seed.child("swaps"))
    labels, weights = np.tile(rows.labels, copies), np.tile(lesson.weights, copies).astype(np.float32)
    mean_squares = _column_sums(np.square(rows.x)) / len(rows)
    # A pass over all the copies counts as that many epochs.
    descent = Descent(max(1, lesson.epochs // copies), kind.rate, kind.decay * copies, kind.sparsity * copies)

    member = Member([], np.empty((len(rows), lesson.classes), np.float32))
    for fold in range(int(lesson.fold_of.max()) + 1):
        held = lesson.fold_of == fold
        visits = np.repeat(np.arange(len(x)), np.tile(lesson.repeats * ~held, copies))
        if kind.favours_relevant:
            gains = _relevance(rows.take(np.flatnonzero(~held)))
            data = WeightedRows(Rows(x * gains, labels), lesson.classes, weights, (mean_squares * gains**2).sum())
        else:
            gains = np.ones(x.shape[1], np.float32)
            data = WeightedRows(Rows(x, labels), lesson.classes, weights, mean_squares.sum())
        start = softmax.random_net(data, lesson.hidden, seed.child(fold))
        net = _with_gains(softmax.train(start, data, visits, descent, seed.child(fold, "order")), gains)
        member.nets.append(net)
        member.out_of_fold[held] = softmax.probabilities(net, rows.x[held])
    return member


def _noisy_copies(lesson: Lesson, copies: int, share: float, seed: Seed) -> FloatArray:
    """Copies of the rows, end to end. In each row, a share of the columns comes from some other row."""
    x, parts = lesson.rows.x, []
    for copy in range(copies):
        is_swapped = seed.child(copy).uniform(0, 1, len(x), int(lesson.sources.max()) + 1) < share
        donors = seed.child(copy, "donors").integers(len(x), len(x))
        parts.append(np.where(is_swapped[:, lesson.sources], x[donors], x))
    return np.concatenate(parts)


def _relevance(rows: Rows) -> FloatArray:
    """Each input's correlation ratio with the class, scaled to a mean square of 1."""
    centred = rows.x - (_column_sums(rows.x) / len(rows)).astype(np.float32)
    of_classes = (centred[rows.labels == label] for label in np.unique(rows.labels))
    between = sum(np.square(_column_sums(part)) / len(part) for part in of_classes)
    explained = between / _column_sums(np.square(centred)).clip(1e-9) + 1e-9
    return np.asarray(np.sqrt(explained / explained.mean()), np.float32)


def _column_sums(x: FloatArray) -> FloatArray:
    """Row by row, and not by a matrix product, whose last bits depend on the CPU."""
    return np.asarray(x.sum(axis=0, dtype=np.float64))


def _with_gains(net: Net, gains: FloatArray) -> Net:
    """The net that does with plain inputs what this one does with enlarged ones."""
    return replace(net, hidden_weights=net.hidden_weights * np.append(gains, np.float32(1)))
