"""The strong committee's own folds. A row must not be judged by a member that learnt a mere copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.duplicates import distinct_rows
from mlpbench.core.folds import assign_folds
from mlpbench.core.forward_folds import time_blocks
from mlpbench.core.seeds import Seed
from mlpbench.nets.trial import Rows, Trial

FEW_VALUES = 16
OFTEN, VERY_OFTEN = 3, 8  # rows for each pattern of inputs
DISAGREEING_SHARE = 0.1  # of the patterns that recur; copies never disagree about their target
FEWEST_DISAGREEMENTS = 10
BY_CHANCE = 1.2  # up to this many times the duplicates of shuffled columns are no sign of copying


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The rows to learn from, with what else is known of them."""

    rows: Rows
    weights: FloatArray | None = None  # above 0
    groups: IntArray | None = None
    column_of_input: IntArray | None = None
    numbered_inputs: Sequence[int] = ()  # as for `CategoryMeans`
    times: IntArray | None = None  # each row's instant, if they are in time order
    date_inputs: Sequence[int] = ()

    @classmethod
    def of(cls, trial: Trial) -> "TrainingData":
        groups = None if trial.has_found_groups else trial.groups  # the committee has its own rule for duplicates
        return cls(
            trial.all_rows(),
            trial.weights,
            groups,
            trial.column_of_input,
            trial.numbered_inputs,
            trial.times,
            trial.date_inputs,
        )


@dataclass(frozen=True, eq=False)
class FoldAssignment:
    """The rows with the duplicates of each slice merged into one."""

    rows: Rows
    weights: FloatArray  # [row]: the sum of those merged
    slice_of: IntArray  # [row]; a fold is one slice or several
    place_of: IntArray  # [given row]: the row that stands for it


def assign_member_folds(data: TrainingData, slices: int, seed: Seed) -> FoldAssignment:
    """Neither the weights nor the order of the rows decide anything."""
    rows, groups = data.rows, data.groups
    if groups is None and data.times is not None:
        # Neighbours in time are near copies. Blocks measure better on later rows: bench/studies/folds_in_time.py.
        groups = time_blocks(data.times, slices, merge_duplicates(rows)[0])
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    first_rows, place_of = merge_duplicates(rows, groups)
    in_order = np.argsort(place_of, kind="stable")
    if groups is None and _are_separate_cases(data, in_order, seed.child("chance")):
        slice_of = folds_as_far_as_possible(rows.labels[in_order], slices, seed)[np.argsort(in_order)]
        first_rows, place_of = distinct_rows(np.column_stack([place_of, slice_of]))
        slice_of = slice_of[first_rows]
    else:
        slice_of = folds_as_far_as_possible(
            rows.labels[first_rows], slices, seed, None if groups is None else groups[first_rows]
        )
    return FoldAssignment(
        rows.take(first_rows), np.bincount(place_of, data.weights).astype(np.float64), slice_of, place_of
    )


def merge_duplicates(rows: Rows, groups: IntArray | None = None) -> tuple[IntArray, IntArray]:
    """As `distinct_rows`. Duplicates have the same inputs, target and group."""
    targets = rows.labels if rows.y is None else np.unique(rows.y, return_inverse=True)[1]
    more: list[Array] = [targets] if groups is None else [targets, groups]
    return distinct_rows(np.column_stack([rows.x, np.column_stack(more).astype(np.float32)]))


def folds_as_far_as_possible(labels: IntArray, folds: int, seed: Seed, groups: IntArray | None = None) -> IntArray:
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    return assign_folds(labels, min(folds, len(labels if groups is None else np.unique(groups))), seed, groups)


def has_few_values(x: FloatArray) -> bool:
    return all(len(np.unique(column)) <= FEW_VALUES for column in x.T)


def _are_separate_cases(data: TrainingData, in_order: IntArray, seed: Seed) -> bool:
    """Whether duplicates are separate cases and no copies. New rows will then repeat too, so each fold needs some."""
    rows = data.rows.take(in_order)
    x, counts = rows.x, np.bincount(distinct_rows(rows.x)[1])
    patterns = len(counts)
    if patterns == len(x):
        return False
    recur_often, disagreements = len(x) >= OFTEN * patterns, len(merge_duplicates(rows)[0]) - patterns
    if disagreements >= max(DISAGREEING_SHARE * (counts > 1).sum(), 1 if recur_often else FEWEST_DISAGREEMENTS):
        return True
    if not has_few_values(np.delete(x, data.numbered_inputs, axis=1)):
        return False
    if recur_often:
        # In a very short table, even measurements have few values: one for each pattern.
        are_measurements = sum(len(np.unique(column)) == patterns for column in x.T) > patterns
        return not are_measurements or len(x) >= VERY_OFTEN * patterns
    column_of = np.arange(x.shape[1]) if data.column_of_input is None else data.column_of_input
    shuffled = [x[:, column_of == one][seed.child(one).permutation(len(x))] for one in range(column_of.max() + 1)]
    return len(x) - patterns <= BY_CHANCE * (len(x) - len(distinct_rows(np.hstack(shuffled))[0]))
