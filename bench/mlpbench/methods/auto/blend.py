"""The strong committee, fitted. Its fields are part of the model format."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, FloatArray
from mlpbench.category_means import CategoryMeans
from mlpbench.methods.auto.views import View
from mlpbench.target_scale import TargetScale
from mlpbench.training.deep_nets import DeepNets
from mlpbench.training.scoring import probabilities_of
from mlpbench.training.trees import Trees

CACHED_ROWS = 256  # whose activations stay in the cache


@dataclass(frozen=True, eq=False)
class Viewers:
    """The nets that share a view, by their size."""

    view: View
    nets: Sequence[DeepNets]


@dataclass(frozen=True, eq=False)
class Blend:
    """The members' scores are added up. Their weights in the vote are in their last layers and their leaves."""

    viewers: Sequence[Viewers]
    trees: Trees | None
    outputs: int
    means: CategoryMeans | None = None
    scale: TargetScale | None = None  # in regression

    @property
    def answers_its_likeliest(self) -> bool:
        return self.scale is None

    def predict(self, x: FloatArray) -> Array:
        scores = self.scores(x)
        return self.scale.in_units(scores[:, 0]) if self.scale else probabilities_of(scores).argmax(axis=1)

    def probabilities(self, x: FloatArray) -> FloatArray | None:
        return None if self.scale else probabilities_of(self.scores(x))

    def scores(self, x: FloatArray) -> FloatArray:
        """[row, output]."""
        x = self.means(x) if self.means else x
        scores = self.trees.scores(x) if self.trees else np.zeros((len(x), self.outputs))
        for viewers in self.viewers:
            for first in range(0, len(x), CACHED_ROWS):
                seen = viewers.view(x[first : first + CACHED_ROWS])
                for nets in viewers.nets:
                    scores[first : first + CACHED_ROWS] += nets.scores(seen)
        return scores
