"""The strong committee's own folds. A row must not be judged by a member that learnt a mere copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.auto_committee.recipe import BLOCKS_IN_A_FOLD
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.category_means import SLICES
from mlpbench.core.fingerprint import distinct_rows
from mlpbench.core.folds import assign_folds, time_blocks
from mlpbench.core.seeds import Seed
from mlpbench.nets.net import Rows, Trial


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The rows to learn from, with what else is known of them."""

    rows: Rows
    weights: FloatArray | None = None  # above 0
    groups: IntArray | None = None
    column_of_input: IntArray | None = None
    numbered_inputs: Sequence[int] = ()  # as for `CategoryMeans`
    times: IntArray | None = None  # each row's instant, if they are in time order
    time_input: int | None = None
    continues_trend: bool = True
    has_copies: bool = True  # or else rows that repeat are separate cases

    @classmethod
    def of(cls, trial: Trial) -> "TrainingData":
        return cls(
            trial.all_rows(),
            trial.weights,
            None if trial.has_found_groups else trial.groups,  # copies are merged here, whatever their order
            trial.column_of_input,
            trial.numbered_inputs,
            trial.times,
            trial.time_input,
            trial.continues_trend,
            trial.has_copies,
        )

    def take(self, rows: IntArray) -> "TrainingData":
        known = {name: getattr(self, name) for name in ("weights", "groups", "times")}
        parts = {name: values[rows] for name, values in known.items() if values is not None}
        return replace(self, rows=self.rows.take(rows), **parts)


@dataclass(frozen=True, eq=False)
class FoldAssignment:
    """The rows with the duplicates of each slice merged into one."""

    rows: Rows
    weights: FloatArray  # [row]: the sum of those merged
    slice_of: IntArray  # [row]; a fold is one slice or several
    place_of: IntArray  # [given row]: the row that stands for it


def assign_member_folds(data: TrainingData, folds: int, seed: Seed) -> FoldAssignment:
    """Neither the weights nor the order of the rows decide anything."""
    rows, groups, slices = data.rows, data.groups, SLICES if data.numbered_inputs else folds
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    first_rows, place_of = merge_duplicates(rows, groups)
    if groups is None and data.times is not None and np.ptp(data.times):
        blocks = time_blocks(data.times, BLOCKS_IN_A_FOLD * folds)
        first_rows, place_of = merge_duplicates(rows, blocks)
        slice_of = blocks[first_rows] % slices
    elif groups is None and not data.has_copies and len(first_rows) < len(rows):
        # New rows will repeat too, so each fold needs some.
        in_order = np.argsort(place_of, kind="stable")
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
