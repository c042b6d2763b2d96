"""Recipe 1, fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.auto.released.blending import sharpened
from mlpbench.methods.auto.views import View
from mlpbench.training import softmax
from mlpbench.training.net import Net

PREDICTED_ROWS = 8192


@dataclass(frozen=True, eq=False)
class ViewNets:
    """The nets that share a view, each with its share of the vote."""

    view: View
    nets: Sequence[Net]
    shares: FloatArray


Party = ViewNets  # its name in released pickles


@dataclass(frozen=True, eq=False)
class AutoCommittee:
    parties: Sequence[ViewNets]
    sharpness: float  # the power to which the blend is raised, so that it is as sure as it is right

    answers_its_likeliest: ClassVar[bool] = True

    def predict(self, x: FloatArray) -> IntArray:
        return np.asarray(self.probabilities(x).argmax(axis=1))

    def probabilities(self, x: FloatArray) -> FloatArray:
        blended = np.zeros((len(x), self.parties[0].nets[0].outputs))
        for first in range(0, len(x), PREDICTED_ROWS):
            chunk = slice(first, first + PREDICTED_ROWS)
            for party in self.parties:
                seen = party.view(x[chunk])
                for net, share in zip(party.nets, party.shares, strict=True):
                    blended[chunk] += share * softmax.probabilities(net, seen).astype(np.float64)
        return sharpened(blended, self.sharpness)
