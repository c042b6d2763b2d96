"""The strong committee, fitted. Its fields are part of the model format."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.auto_committee.arithmetic import probabilities_of
from mlpbench.auto_committee.log_scale import LogScale
from mlpbench.auto_committee.nets import TwoLayerNets
from mlpbench.auto_committee.trees import Trees
from mlpbench.auto_committee.trend import Trend
from mlpbench.auto_committee.views import View
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.category_means import CategoryMeans
from mlpbench.core.target_scale import TargetScale

CACHED_ROWS = 256  # whose activations stay in the cache


@dataclass(frozen=True, eq=False)
class NetGroup:
    """The nets that share a view, by their size."""

    view: View
    nets: Sequence[TwoLayerNets]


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
        return np.maximum(answers, 0) if self.is_never_negative else answers

    def probabilities(self, x: FloatArray) -> FloatArray | None:
        return None if self.scale else probabilities_of(self.scores(x))

    def scores(self, x: FloatArray) -> FloatArray:
        """[row, output]."""
        x = self.means(x) if self.means else x
        scores = self.trees.scores(x) if self.trees else np.zeros((len(x), self.outputs))
        for group in self.net_groups:
            for first in range(0, len(x), CACHED_ROWS):
                seen = group.view(x[first : first + CACHED_ROWS])
                for nets in group.nets:
                    scores[first : first + CACHED_ROWS] += nets.scores(seen)
        return scores
