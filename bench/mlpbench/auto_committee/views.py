"""The ways in which members see the inputs. Each takes no notice of an input's own scale."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.minibatch.gate import SOFT_LIMIT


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
