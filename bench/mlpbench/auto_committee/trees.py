"""Trained trees, whose answers are added up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.nets.trial import as_inputs

MOST_DEPTH = 10

# Up to this many pairs of a row and a tree, NumPy answers sooner than the compiler could be loaded.
FEW_WALKS = 200_000
WALKED_ROWS = 256  # at a time, by the kernel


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

    def __post_init__(self) -> None:
        """A damaged file must not send the compiled walk astray."""
        nodes = len(self.lefts)
        highest = self.lefts + (self.thresholds < np.inf)
        are_within = all(one.min() >= 0 and one.max() < nodes for one in (self.lefts, highest, self.roots))
        shapes = {len(self.inputs), len(self.values), nodes}, {len(self.roots), len(self.depths)}
        if not are_within or self.inputs.min() < 0 or max(map(len, shapes)) > 1 or self.depths.max() > MOST_DEPTH:
            raise ValueError("the trees' nodes do not fit together")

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
        if len(x) * len(self.roots) > FEW_WALKS:
            return self.compiled_scores(x)
        nodes = np.repeat(self.roots.astype(np.intp)[:, None], len(x), axis=1)
        row_starts = np.arange(len(x)) * x.shape[1]
        for unfinished in np.searchsorted(-self.depths, -np.arange(self.depths[0])).tolist():
            at = nodes[:unfinished]
            np.add(self.lefts.take(at), x.take(self.inputs.take(at) + row_starts) > self.thresholds.take(at), out=at)
        return np.asarray(self.values.take(nodes, axis=0).sum(axis=0, dtype=np.float64))

    def compiled_scores(self, x: FloatArray) -> FloatArray:
        """The same, by a kernel."""
        from mlpbench.kernels.trees.prediction import add_leaves  # it brings the compiler with it

        x, sums = as_inputs(x), np.zeros((len(x), self.values.shape[1]))
        if self.inputs.max() >= x.shape[1]:
            raise IndexError("the trees need more inputs")
        nodes = (self.inputs, self.thresholds, self.lefts, self.values, self.roots, self.depths)
        places = np.zeros(WALKED_ROWS, np.int32)
        for first in range(0, len(x), WALKED_ROWS):
            rows = slice(first, first + WALKED_ROWS)
            add_leaves(x[rows], *nodes, places, sums[rows])
        return sums
