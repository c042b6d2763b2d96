"""Trained trees, whose answers are added up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.training.scoring import as_weights

MOST_DEPTH = 10

# Up to this many pairs of a row and a tree, NumPy answers sooner than the compiler could be loaded.
FEW_WALKS = 200_000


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
            from mlpbench.training.boosting import walk_compiled

            return walk_compiled(self, x)
        nodes = np.repeat(self.roots.astype(np.intp)[:, None], len(x), axis=1)
        row_starts = np.arange(len(x)) * x.shape[1]
        for unfinished in np.searchsorted(-self.depths, -np.arange(self.depths[0])).tolist():
            at = nodes[:unfinished]
            np.add(self.lefts.take(at), x.take(self.inputs.take(at) + row_starts) > self.thresholds.take(at), out=at)
        return np.asarray(self.values.take(nodes, axis=0).sum(axis=0, dtype=np.float64))
