"""The strong committee, fitted. Its fields are part of the model format."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mlpbench.auto_committee.arithmetic import probabilities_of
from mlpbench.auto_committee.log_scale import LogScale
from mlpbench.auto_committee.nets import TwoLayerNets, View
from mlpbench.auto_committee.trees import Trees
from mlpbench.auto_committee.trend import Trend
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.category_means import CategoryMeans
from mlpbench.core.target_scale import NO_BOUNDS, Bounds, TargetScale, within

if TYPE_CHECKING:
    from mlpbench.auto_committee.compiled_nets import CompiledNets

# Up to this many rows, NumPy answers sooner than the compiler could be loaded. Both ways give the same bits.
FEW_ROWS, FEW_CELLS, FEW_ROWS_ONCE_LOADED = 1000, 200_000, 16


@dataclass(frozen=True, eq=False)
class NetGroup:
    """The nets that share a view, by their size."""

    view: View
    nets: Sequence[TwoLayerNets]

    def add_scores(self, x: FloatArray, scores: FloatArray) -> None:
        seen = self.view(x)
        for nets in self.nets:
            scores += nets.scores(seen)

    @cached_property
    def compiled(self) -> "CompiledNets":
        from mlpbench.auto_committee.compiled_nets import CompiledNets  # it brings the compiler with it

        return CompiledNets(self.view, self.nets)


@dataclass(frozen=True, eq=False)
class StackedCommittee:
    """The members' scores are added up. Their weights in the vote are in their last layers and their leaves."""

    net_groups: Sequence[NetGroup]
    trees: Trees | None
    outputs: int
    means: CategoryMeans | None = None
    scale: TargetScale | LogScale | None = None  # in regression
    trend: Trend | None = None
    is_never_negative: bool = False
    bounds: Bounds = NO_BOUNDS

    @property
    def answers_its_likeliest(self) -> bool:
        return self.scale is None

    def predict(self, x: FloatArray) -> Array:
        scores = self.scores(x)
        return self.in_units(scores, x) if self.scale else probabilities_of(scores).argmax(axis=1)

    def in_units(self, scores: FloatArray, x: FloatArray) -> FloatArray:
        assert self.scale
        answers = self.scale.in_units(scores[:, 0])
        answers = self.trend.restored(answers, x) if self.trend else answers
        return within(self.bounds, np.maximum(answers, 0) if self.is_never_negative else answers)

    def probabilities(self, x: FloatArray) -> FloatArray | None:
        return None if self.scale else probabilities_of(self.scores(x))

    def scores(self, x: FloatArray) -> FloatArray:
        """[row, output]."""
        x = self.trend.for_members(x) if self.trend else x
        x = self.means(x) if self.means else x
        is_compiled = len(x) > (FEW_ROWS_ONCE_LOADED if "numba" in sys.modules else FEW_ROWS) or x.size > FEW_CELLS
        scores = np.zeros((len(x), self.outputs))
        if self.trees:
            scores += self.trees.compiled_scores(x) if is_compiled else self.trees.scores(x)
        for group in self.net_groups:
            (group.compiled.add_scores if is_compiled else group.add_scores)(x, scores)
        return scores
