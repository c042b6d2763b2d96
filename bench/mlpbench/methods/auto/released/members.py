"""The sorts of member, and how each trains a net for every fold."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.auto.views import View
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


class KindNets(NamedTuple):
    view: View
    nets: list[Net]  # one for each fold
    out_of_fold: FloatArray  # [row, class]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What all the members of one view train on."""

    view: View
    rows_by_fold: list[Rows]  # all the rows, as the view shows them; folds differ only in their category means
    classes: int
    weights: FloatArray  # [row]: of one visit
    repeats: IntArray  # [row]: its visits in an epoch
    fold_of: IntArray  # [row]
    hidden: int
    epochs: int


def train_kind(given: TrainingSet, seed: Seed, kind: Kind) -> KindNets:
    seed, row_count = seed.child(*map(str, kind)), len(given.fold_of)
    copies = int(np.clip(MOST_COPIED_ROWS // row_count, 1, MOST_COPIES)) if kind.swaps else 1
    weights = np.tile(given.weights, copies).astype(np.float32)
    # A pass over all the copies counts as that many epochs.
    descent = Descent(max(1, given.epochs // copies), kind.rate, kind.decay * copies, kind.sparsity * copies)

    @lru_cache(maxsize=1)
    def copies_of(rows: Rows) -> tuple[Rows, FloatArray]:
        """With each input's mean square."""
        mean_squares = _column_sums(np.square(rows.x)) / row_count
        if copies == 1:
            return rows, mean_squares
        x = _noisy_copies(rows.x, given.view.sources, copies, kind.swaps, seed.child("swaps"))
        return Rows(x, np.tile(rows.labels, copies)), mean_squares

    trained = KindNets(given.view, [], np.empty((row_count, given.classes), np.float32))
    for fold, rows in enumerate(given.rows_by_fold):
        held, (copied, mean_squares) = given.fold_of == fold, copies_of(rows)
        visits = np.repeat(np.arange(len(copied)), np.tile(given.repeats * ~held, copies))
        gains = np.ones(rows.x.shape[1], np.float32)
        if kind.favours_relevant:
            gains = _relevance(rows.take(np.flatnonzero(~held)))
            copied = Rows(copied.x * gains, copied.labels)
        data = WeightedRows(copied, given.classes, weights, (mean_squares * gains**2).sum())
        start = softmax.random_net(data, given.hidden, seed.child(fold))
        net = _with_gains(softmax.train(start, data, visits, descent, seed.child(fold, "order")), gains)
        trained.nets.append(net)
        trained.out_of_fold[held] = softmax.probabilities(net, rows.x[held])
    return trained


def _noisy_copies(x: FloatArray, sources: IntArray, copies: int, share: float, seed: Seed) -> FloatArray:
    """Copies of the rows, end to end. In each row, a share of the columns comes from some other row."""
    parts = []
    for copy in range(copies):
        is_swapped = seed.child(copy).uniform(0, 1, len(x), int(sources.max()) + 1) < share
        donors = seed.child(copy, "donors").integers(len(x), len(x))
        parts.append(np.where(is_swapped[:, sources], x[donors], x))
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
