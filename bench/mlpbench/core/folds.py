"""Stratified splits. Where rows have groups, a group stays together."""

import numpy as np

from mlpbench.core.arrays import BoolArray, IntArray
from mlpbench.core.seeds import Seed

TEST_SHARE = 0.2


def hold_out(labels: IntArray, share: float, seed: Seed, groups: IntArray | None = None) -> BoolArray:
    """Mark that share of each class: at least one row, but never a class's last. Groups allow only about that."""
    if groups is not None:
        parts = min(max(2, round(1 / share)), len(np.unique(groups)))
        return np.asarray(assign_folds(labels, parts, seed, groups) == seed.child("part").integers(parts, 1)[0])
    held = np.zeros(len(labels), bool)
    shuffled = seed.permutation(len(labels))
    for label in np.unique(labels):
        rows = shuffled[labels[shuffled] == label]
        count = min(max(1, round(share * len(rows))), len(rows) - 1)
        held[rows[:count]] = True
    return held


def sample(labels: IntArray, count: int, seed: Seed) -> IntArray:
    """At most that many rows, spread evenly over the rows of each class, in their own order."""
    shuffled = seed.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    count = min(count, len(labels))
    return np.sort(by_class[np.arange(count) * len(labels) // count])


def assign_folds(labels: IntArray, folds: int, seed: Seed, groups: IntArray | None = None) -> IntArray:
    """Each row's fold. The rows are shuffled, sorted by class and dealt out in turn, which stratifies them."""
    if groups is not None:
        return _assign_groups(labels, folds, seed, np.unique(groups, return_inverse=True)[1])
    shuffled = seed.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    fold_of = np.empty(len(labels), np.int64)
    fold_of[by_class] = np.arange(len(labels)) % folds
    return fold_of


def _assign_groups(labels: IntArray, folds: int, seed: Seed, groups: IntArray) -> IntArray:
    """Each group joins the fold that has least of its classes so far, so no fold stays empty."""
    counts = np.zeros((groups.max() + 1, labels.max() + 1), np.int64)  # [group, class]
    np.add.at(counts, (groups, labels), 1)
    # Large groups go first, while there is room to even them out. Sizes within a factor of two count as equal, so
    # that another seed gives other folds.
    shuffled = seed.permutation(len(counts))
    magnitudes = np.frexp(counts.sum(axis=1))[1]
    order = shuffled[np.argsort(-magnitudes[shuffled], kind="stable")]
    class_sizes = np.maximum(counts.sum(axis=0), 1)
    filled = np.zeros((folds, counts.shape[1]), np.int64)
    fold_of = np.empty(len(counts), np.int64)
    for group in order:
        crowding = (filled * counts[group] / class_sizes**2).sum(axis=1)
        fold_of[group] = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[fold_of[group]] += counts[group]
    return fold_of[groups]
