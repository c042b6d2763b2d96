"""Trained trees, whose answers are added up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights
from mlpbench.core.arrays import FloatArray, IntArray, as_inputs

if TYPE_CHECKING:
    from mlpbench.kernels.trees.prediction import TreeSplits

MOST_DEPTH = 10

CACHED_CELLS = 8192  # of the inputs, which the kernel then takes through every tree


@dataclass(frozen=True, eq=False)
class Trees:
    """All their nodes, end to end. A row goes to `lefts[node]`, or to the next node if it is above the threshold.

    A leaf leads to itself. Values lie on the weights' grid, so their sum is exact in any order.
    """

    inputs: IntArray  # [node]
    thresholds: FloatArray  # [node]
    lefts: IntArray  # [node]
    values: FloatArray  # [node, output]
    roots: IntArray  # [tree], the deepest first
    depths: IntArray  # [tree]

    def validate(self) -> None:
        """A damaged file must not send the compiled walk astray."""
        if not (self._has_its_shapes() and self._has_its_links()):
            raise ValueError("the trees' nodes do not fit together")

    def _has_its_shapes(self) -> bool:
        by_node, by_tree = (self.inputs, self.thresholds, self.lefts, self.values[:, 0]), (self.roots, self.depths)
        are_whole = all(one.dtype.kind == "i" for one in (self.inputs, self.lefts, *by_tree))
        are_floats = self.thresholds.dtype.kind == self.values.dtype.kind == "f"
        return (
            are_whole
            and are_floats
            and all(one.shape == (len(part[0]),) for part in (by_node, by_tree) for one in part)
        )

    def _has_its_links(self) -> bool:
        """Each tree ends in leaves at just its depth, and the trees share out the nodes."""
        numbers = np.arange(len(self.lefts))
        splits = self.lefts != numbers
        leads_on = np.where(splits, (self.lefts > numbers) & (self.lefts < len(numbers) - 1), self.thresholds == np.inf)
        are_within = self.roots.min() >= 0 and self.roots.max() < len(numbers) and self.inputs.min() >= 0
        if not (leads_on.all() and are_within) or np.isnan(self.thresholds).any() or (np.diff(self.depths) > 0).any():
            return False
        nodes, trees, depths = self.roots, np.arange(len(self.roots)), np.zeros(len(self.roots), np.int64)
        reached = np.zeros(len(numbers), np.int64)
        for depth in range(MOST_DEPTH + 1):
            depths[trees], reached = depth, reached + np.bincount(nodes, minlength=len(numbers))
            if reached.max() > 1:
                return False
            nodes, trees = self.lefts[nodes[splits[nodes]]], trees[splits[nodes]]
            nodes, trees = np.concatenate([nodes, nodes + 1]), np.concatenate([trees, trees])
        return bool(reached.all() and (depths == self.depths).all())

    @cached_property
    def _inputs_needed(self) -> int:
        return int(self.inputs.max()) + 1

    def _require_inputs(self, x: FloatArray) -> None:
        if x.shape[1] < self._inputs_needed:
            raise IndexError("the trees need more inputs")

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        starts = np.cumsum([0, *(len(part.lefts) for part in parts[:-1])]).tolist()
        moved = [
            (part.inputs, part.thresholds, part.lefts + start, part.values, part.roots + start, part.depths)
            for part, start in zip(parts, starts, strict=True)
        ]
        inputs, thresholds, lefts, values, roots, depths = map(np.concatenate, zip(*moved, strict=True))
        order = np.argsort(-depths, kind="stable")
        return cls(inputs, thresholds, lefts, values, roots[order], depths[order])

    def times(self, weight: float) -> "Trees":
        return replace(self, values=as_weights(weight * self.values))

    def scores(self, x: FloatArray) -> FloatArray:
        """[row, output], summed over the trees."""
        self._require_inputs(x)
        nodes = np.repeat(self.roots.astype(np.intp)[:, None], len(x), axis=1)
        row_starts = np.arange(len(x)) * x.shape[1]
        for unfinished in np.searchsorted(-self.depths, -np.arange(self.depths[0])).tolist():
            at = nodes[:unfinished]
            np.add(self.lefts.take(at), x.take(self.inputs.take(at) + row_starts) > self.thresholds.take(at), out=at)
        return np.asarray(self.values.take(nodes, axis=0).sum(axis=0, dtype=np.float64))

    def compiled_scores(self, x: FloatArray) -> FloatArray:
        """The same, by a kernel that checks no index."""
        self._require_inputs(x)
        from mlpbench.kernels.simd.vector import in_lanes, zeros  # they bring the compiler with them
        from mlpbench.kernels.trees.prediction import ROWS_AT_ONCE, add_leaves

        x, sums = as_inputs(x), np.zeros((len(x), self.values.shape[1]))
        chunk_rows = int(np.clip(CACHED_CELLS // x.shape[1] // ROWS_AT_ONCE, 1, 16)) * ROWS_AT_ONCE
        for first in range(0, len(x), chunk_rows):
            rows = x[first : first + chunk_rows]
            packed = in_lanes(
                np.pad(rows, ((0, -len(rows) % ROWS_AT_ONCE), (0, 0))) if len(rows) < chunk_rows else rows
            )
            add_leaves(packed, self._splits, zeros(len(packed)), sums[first : first + chunk_rows])
        return sums

    @cached_property
    def _splits(self) -> "TreeSplits":
        from mlpbench.kernels.trees.prediction import FIRST_LEAF, TreeSplits

        is_split, tree_of = self.lefts != np.arange(len(self.lefts)), np.zeros(len(self.lefts), np.int64)
        nodes, tree_of[self.roots] = self.roots, np.arange(len(self.roots))
        while len(parents := nodes[is_split[nodes]]):
            nodes = np.concatenate([self.lefts[parents], self.lefts[parents] + 1])
            tree_of[nodes] = np.tile(tree_of[parents], 2)
        order, numbers = np.argsort(tree_of, kind="stable"), np.zeros(len(self.lefts), np.float32)
        splits, leaves = order[is_split[order]], order[~is_split[order]]
        starts, leaf_starts = (
            np.searchsorted(tree_of[its], np.arange(len(self.roots) + 1)) for its in (splits, leaves)
        )
        numbers[splits] = np.arange(len(splits)) - starts[tree_of[splits]]
        numbers[leaves] = np.arange(len(leaves)) - leaf_starts[tree_of[leaves]] + FIRST_LEAF
        lefts = self.lefts[splits]
        steps = np.column_stack([numbers[splits], self.thresholds[splits], numbers[lefts], numbers[lefts + 1]])
        inputs, values = self.inputs[splits].astype(np.int32), np.ascontiguousarray(self.values[leaves], np.float32)
        return TreeSplits(starts, inputs, steps.astype(np.float32), leaf_starts[:-1], values)
