"""Trained nets of two hidden layers. They answer in NumPy, so that a saved model needs no compiler."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights, on_grid
from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.minibatch.gate import ACTIVATION_GRID, GATE_REACH, LARGEST_ACTIVATION


@dataclass(frozen=True, eq=False)
class TwoLayerNets:
    """Several of one shape, with their weights on the grid. The last row of each layer is its bias."""

    first: FloatArray  # [net, input + 1, unit]
    second: FloatArray  # [net, unit + 1, unit]
    last: FloatArray  # [net, unit + 1, output]

    @classmethod
    def joined(cls, parts: Sequence["TwoLayerNets"]) -> "TwoLayerNets":
        return cls(*(np.concatenate([getattr(part, layer.name) for part in parts]) for layer in fields(cls)))

    def validate(self) -> None:
        if any(layer.ndim != 3 or len(layer) != len(self.first) for layer in (self.first, self.second, self.last)):
            raise ValueError("the nets' layers do not fit together")

    def times(self, weight: float) -> "TwoLayerNets":
        return replace(self, last=as_weights(weight * self.last))

    def scores(self, inputs: FloatArray) -> FloatArray:
        """[row, output], summed over the nets."""
        (first, first_biases), (second, second_biases), (last, last_biases) = self._layers
        lower = _activated(on_grid(inputs, ACTIVATION_GRID).astype(np.float64) @ first, first_biases)
        return np.asarray((_activated(lower @ second, second_biases) @ last + last_biases).sum(axis=0))

    @cached_property
    def _layers(self) -> list[tuple[FloatArray, FloatArray]]:
        return [(layer[:, :-1].astype(np.float64), layer[:, -1:]) for layer in (self.first, self.second, self.last)]


def _activated(sums: FloatArray, biases: FloatArray) -> FloatArray:
    """In float32 and in place, for this takes as long as the products."""
    z = sums.astype(np.float32)
    z += biases
    np.minimum(z, LARGEST_ACTIVATION, out=z)
    way = z * (0.5 / GATE_REACH)
    way += 0.5
    way.clip(0, 1, out=way)
    z *= way
    z *= way
    way *= -2 / ACTIVATION_GRID
    way += 3 / ACTIVATION_GRID
    z *= way
    return np.asarray(np.multiply(np.rint(z, out=z), ACTIVATION_GRID, out=sums))
