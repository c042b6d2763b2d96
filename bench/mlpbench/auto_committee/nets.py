"""Trained nets of two hidden layers, and their views of the inputs. They answer in NumPy, without the compiler."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights, on_grid
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.minibatch.gate import ACTIVATION_GRID, GATE_REACH, LARGEST_ACTIVATION, SOFT_LIMIT


@dataclass(frozen=True, eq=False)
class View:
    """Input i of a member is made from `(x[source[i]] - origin[i]) / span[i]`."""

    sources: IntArray
    origins: FloatArray
    spans: FloatArray
    is_ramp: IntArray  # 1 where it is then cut to [0, 1]; 0 where it is softly limited
    centres: FloatArray  # taken off at the end

    def __call__(self, x: FloatArray) -> FloatArray:
        seen = np.empty((len(x), len(self.sources)), np.float32)
        numbers = np.flatnonzero(self.is_ramp == 0)
        chunk_rows = max(1, 2**16 // len(self.sources))  # to stay in the cache
        for first in range(0, len(x), chunk_rows):
            scaled = x[first : first + chunk_rows, self.sources] - self.origins
            scaled /= self.spans
            limited = scaled[:, numbers] / np.sqrt(1 + (scaled[:, numbers] / SOFT_LIMIT) ** 2)
            scaled.clip(0, 1, out=scaled)[:, numbers] = limited
            np.subtract(scaled, self.centres, out=seen[first : first + chunk_rows], casting="same_kind")
        return seen

    def validate(self) -> None:
        """A damaged file must not send the compiled kernels astray."""
        shapes = {getattr(self, one.name).shape for one in fields(self)}
        if shapes != {(len(self.sources),)} or self.sources.dtype.kind != "i" or self.sources.min() < 0:
            raise ValueError("the view's inputs do not fit together")

    @property
    def plain_count(self) -> int:
        """Plain inputs come first, in the order of their sources. After them, a source's ramps join end to end."""
        plain = 1 + int(np.argmax(np.append(np.diff(self.sources) <= 0, True)))
        origins, spans = self.origins[plain:], self.spans[plain:]
        do_join = (np.diff(origins) == spans[:-1]) | (np.diff(self.sources[plain:]) != 0)
        return plain if do_join.all() and self.is_ramp[plain:].all() and (spans > 0).all() else len(self.sources)

    def part(self, inputs: slice) -> "View":
        return View(*(getattr(self, one.name)[inputs] for one in fields(self)))


class Input(NamedTuple):
    """One input of a `View`."""

    source: int
    origin: float
    span: float
    is_ramp: int
    centre: float = 0.0


# With no input that varies, the nets still learn the classes' shares from their biases.
ALWAYS_ZERO = Input(source=0, origin=0.0, span=np.inf, is_ramp=1)


def view_of(inputs: list[Input]) -> View:
    sources, origins, spans, is_ramp, centres = map(np.array, zip(*inputs, strict=True))
    return View(sources, origins, spans, is_ramp, centres)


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
