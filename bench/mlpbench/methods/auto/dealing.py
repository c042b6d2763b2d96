"""Which fold holds which rows. A row must not be judged by a net that learnt a mere copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.folds import deal_folds
from mlpbench.seeds import Seed
from mlpbench.training.trial import Rows, Trial
from mlpbench.twins import distinct_rows

FEW_VALUES = 16
OFTEN, VERY_OFTEN = 3, 8  # rows for each pattern of inputs
DISAGREEING_SHARE = 0.1  # of the patterns that recur; copies never disagree about their target
FEWEST_DISAGREEMENTS = 10
BY_CHANCE = 1.2  # up to this many times the twins of shuffled columns are no sign of copying


@dataclass(frozen=True, eq=False)
class Given:
    """The rows to learn from, with what else is known of them."""

    rows: Rows
    weights: FloatArray | None = None  # above 0
    groups: IntArray | None = None
    column_of_input: IntArray | None = None
    numbered_inputs: Sequence[int] = ()  # as for `CategoryMeans`

    @classmethod
    def of(cls, trial: Trial) -> "Given":
        return cls(trial.all_rows(), trial.weights, trial.groups, trial.column_of_input, trial.numbered_inputs)


@dataclass(frozen=True, eq=False)
class Dealt:
    """The rows with the twins of each slice merged into one."""

    rows: Rows
    weights: FloatArray  # [row]: the sum of those merged
    slice_of: IntArray  # [row]; a fold is one slice or several
    place_of: IntArray  # [given row]: the row that stands for it


def deal(given: Given, slices: int, seed: Seed) -> Dealt:
    """Neither the weights nor the order of the rows decide anything."""
    rows, groups = given.rows, given.groups
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    first_rows, place_of = merge_twins(rows, groups)
    in_order = np.argsort(place_of, kind="stable")
    if groups is None and _repeat_by_nature(given, in_order, seed.child("chance")):
        slice_of = assign_folds(rows.labels[in_order], slices, seed)[np.argsort(in_order)]
        first_rows, place_of = distinct_rows(np.column_stack([place_of, slice_of]))
        slice_of = slice_of[first_rows]
    else:
        slice_of = assign_folds(rows.labels[first_rows], slices, seed, None if groups is None else groups[first_rows])
    return Dealt(rows.take(first_rows), np.bincount(place_of, given.weights).astype(np.float64), slice_of, place_of)


def merge_twins(rows: Rows, groups: IntArray | None = None) -> tuple[IntArray, IntArray]:
    """As `distinct_rows`. Twins have the same inputs, target and group."""
    targets = rows.labels if rows.amounts is None else np.unique(rows.amounts, return_inverse=True)[1]
    more: list[Array] = [targets] if groups is None else [targets, groups]
    return distinct_rows(np.column_stack([rows.x, np.column_stack(more).astype(np.float32)]))


def assign_folds(labels: IntArray, folds: int, seed: Seed, groups: IntArray | None = None) -> IntArray:
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    return deal_folds(labels, min(folds, len(labels if groups is None else np.unique(groups))), seed, groups)


def has_few_values(x: FloatArray) -> bool:
    return all(len(np.unique(column)) <= FEW_VALUES for column in x.T)


def _repeat_by_nature(given: Given, in_order: IntArray, seed: Seed) -> bool:
    """Whether the twins are separate cases and no copies. New rows will then be twins too, so each fold needs some."""
    rows = given.rows.take(in_order)
    x, counts = rows.x, np.bincount(distinct_rows(rows.x)[1])
    patterns = len(counts)
    if patterns == len(x):
        return False
    recur_often, disagreements = len(x) >= OFTEN * patterns, len(merge_twins(rows)[0]) - patterns
    if disagreements >= max(DISAGREEING_SHARE * (counts > 1).sum(), 1 if recur_often else FEWEST_DISAGREEMENTS):
        return True
    if not has_few_values(np.delete(x, given.numbered_inputs, axis=1)):
        return False
    if recur_often:
        # In a very short table, even measurements have few values: one for each pattern.
        are_measurements = sum(len(np.unique(column)) == patterns for column in x.T) > patterns
        return not are_measurements or len(x) >= VERY_OFTEN * patterns
    column_of = np.arange(x.shape[1]) if given.column_of_input is None else given.column_of_input
    shuffled = [x[:, column_of == one][seed.child(one).permutation(len(x))] for one in range(column_of.max() + 1)]
    return len(x) - patterns <= BY_CHANCE * (len(x) - len(distinct_rows(np.hstack(shuffled))[0]))
