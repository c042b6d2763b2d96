"""Random numbers named by what they are for, so the order of execution cannot matter.

Everything derives from PCG64's raw stream: NumPy's `Generator` methods may change between versions.
"""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Seed:
    """A place in a tree of independent streams. Each draw starts its stream from the beginning."""

    root: int
    path: tuple[str, ...] = ()

    def child(self, *names: str | int) -> "Seed":
        return Seed(self.root, self.path + tuple(map(str, names)))

    def stream(self) -> np.random.PCG64:
        name = "/".join((str(self.root), *self.path))
        return np.random.PCG64(int.from_bytes(hashlib.sha256(name.encode()).digest()))

    def uniform(self, low: float, high: float, *shape: int) -> FloatArray:
        unit = (self.stream().random_raw(math.prod(shape)) >> np.uint64(11)) * 2.0**-53
        return (low + (high - low) * unit).reshape(shape)

    def integers(self, below: int, *shape: int) -> IntArray:
        return self.uniform(0, below, *shape).astype(np.int64)

    def permutation(self, size: int) -> IntArray:
        return np.argsort(self.stream().random_raw(size))  # 64 random bits all but never tie, so any sort will do
