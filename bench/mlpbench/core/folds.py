"""Splits: stratified, or with test rows that are later than training rows. A group's rows stay together.

`times` numbers each row's instant, from 0.
"""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, IntArray
from mlpbench.core.seeds import Seed

TEST_SHARE = 0.2

MOST_TESTED = 0.5  # of the rows, over all periods; a model of fewer would say little of the final one
FEWEST_EARLIER = 0.3
FEWEST_PERIOD_ROWS = 5
FEWEST_EARLIER_GROUPS = 3  # one each for training, validation and test
GROUP_PARTS = 3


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


class Period(NamedTuple):
    """The instants that one run tests."""

    start: int
    end: int  # the first that it does not


def first_instants(times: IntArray, shares: Array) -> IntArray:
    """For each share, the instant that has most nearly that share of the rows before it."""
    before = np.cumsum(np.bincount(times))[:-1] / len(times)
    return np.asarray(1 + np.searchsorted((before[:-1] + before[1:]) / 2, shares))


def latest_period(times: IntArray) -> Period:
    return Period(int(first_instants(times, np.array([1 - TEST_SHARE]))[0]), int(times.max()) + 1)


def forward_periods(times: IntArray, targets: Array, count: int, groups: IntArray | None = None) -> list[Period]:
    """At most `count`, one after another up to the last instant. A period that could not be scored grows."""
    tested = min(MOST_TESTED, TEST_SHARE * count)
    starts = np.unique(first_instants(times, 1 - tested + tested * np.arange(count) / count))
    periods: list[Period] = []
    for start in starts[::-1].tolist():
        period = Period(start, periods[-1].start if periods else int(times.max()) + 1)
        is_earlier, its_targets = times < start, targets[(times >= start) & (times < period.end)]
        if not (is_earlier.mean() >= FEWEST_EARLIER and np.ptp(targets[is_earlier]) and has_groups(groups, is_earlier)):
            break
        if len(its_targets) >= FEWEST_PERIOD_ROWS and np.ptp(its_targets):
            periods.append(period)
    return periods[::-1] or [latest_period(times)]


def time_blocks(times: IntArray, count: int) -> IntArray:
    """Each row's block of time, from 0. There are at most that many, with about equally many instants."""
    instants, ranks = np.unique(times, return_inverse=True)
    return np.asarray(ranks * min(count, len(instants)) // len(instants))


def has_groups(groups: IntArray | None, is_earlier: BoolArray) -> bool:
    return groups is None or len(np.unique(groups[is_earlier])) >= FEWEST_EARLIER_GROUPS


def split_at(times: IntArray, period: Period, seed: Seed, groups: IntArray | None) -> tuple[BoolArray, BoolArray]:
    """The training rows and the test rows. With groups, only those groups are tested that are not learnt from."""
    is_earlier, is_within = times < period.start, (times >= period.start) & (times < period.end)
    if groups is None:
        return is_earlier, is_within
    is_new = ~np.isin(groups, groups[is_earlier])
    if is_new[is_within].mean() < 1 / GROUP_PARTS:
        lasting = np.unique(groups[is_within & ~is_new])
        held = lasting[seed.permutation(len(lasting))[: max(1, len(lasting) // GROUP_PARTS)]]
        is_new |= np.isin(groups, held)
    return is_earlier & ~is_new, is_within & is_new
