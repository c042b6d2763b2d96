"""MLP_ST's settings, one at a time and as a grid."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from itertools import product
from typing import Literal, NamedTuple, TypeAlias

from mlpbench.errors import InputError
from mlpbench.methods.smoothing import Smoothing
from mlpbench.training.net import MAX_UNITS

Activation: TypeAlias = Literal["linear", "tanh"]

MAX_SETTINGS = 1_000_000

# Targets, weights and outputs that one batch of lanes may hold, so that memory follows the data alone.
BATCH_VALUES = 1 << 23


class Setting(NamedTuple):
    """In the order that breaks ties: fewer units first, then parameter values."""

    n_st: int
    n_t: int
    mu: float
    alpha1: float
    alpha2: float
    activation: Activation

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.n_t, self.mu, self.alpha1, self.alpha2)


@dataclass(frozen=True)
class Grid:
    """Each axis is kept sorted and distinct, so the order of listing cannot matter."""

    n_st: tuple[int, ...]
    n_t: tuple[int, ...]
    mu: tuple[float, ...]
    alpha1: tuple[float, ...]
    alpha2: tuple[float, ...]
    activation: tuple[Activation, ...]

    def __post_init__(self) -> None:
        for axis in fields(self):
            values = getattr(self, axis.name)
            is_valid, wanted = _AXES[axis.name]
            if not values or not all(map(is_valid, values)):
                raise InputError(f"{axis.name} must be {wanted}, not {list(values)}")
            object.__setattr__(self, axis.name, tuple(sorted(set(values))))
        if len(self) > MAX_SETTINGS:
            raise InputError(f"the grid has {len(self):,} settings; the limit is {MAX_SETTINGS:,}")

    @classmethod
    def of(cls, setting: Setting) -> "Grid":
        return cls(**{axis: (value,) for axis, value in setting._asdict().items()})

    def __len__(self) -> int:
        return math.prod(map(len, astuple(self)))

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(sorted({*self.n_t, *self.n_st}))

    @property
    def starts(self) -> list[tuple[int, Activation]]:
        """Nets with the same size and output share all but their targets, so they train in lanes."""
        return list(product(self.n_st, self.activation))

    @property
    def smoothings(self) -> list[Smoothing]:
        return [Smoothing(*values) for values in product(self.n_t, self.mu, self.alpha1, self.alpha2)]

    @property
    def settings(self) -> list[Setting]:
        """Start by start, and within a start in the order of `smoothings`."""
        smoothings = self.smoothings
        return [Setting(n_st, *smoothing, unit) for n_st, unit in self.starts for smoothing in smoothings]

    def batches(self, rows: int, inputs: int) -> Iterator[list[Smoothing | None]]:
        """None, for `mlp_continued`, then all smoothings, in batches that fit in memory."""
        lanes = max(16, BATCH_VALUES // (rows + (inputs + 2) * max(self.n_st)) // 16 * 16)
        everything: list[Smoothing | None] = [None, *self.smoothings]
        for first in range(0, len(everything), lanes):
            yield everything[first : first + lanes]


_SIZE = (lambda n: n in range(1, MAX_UNITS + 1), f"whole numbers from 1 to {MAX_UNITS}")
_WIDTH = (lambda alpha: 0 < alpha < math.inf, "finite numbers above 0")
_AXES = {
    "n_st": _SIZE,
    "n_t": _SIZE,
    "mu": (lambda mu: 0 <= mu <= 2, "numbers from 0 to 2"),
    "alpha1": _WIDTH,
    "alpha2": _WIDTH,
    "activation": (lambda unit: unit in ("linear", "tanh"), "linear or tanh"),
}

_SIZES = (4, 6, 8, 10, 12, 14, 16)
_ALPHAS = (0.001, 0.01, 0.05, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0)
GRIDS = {
    "full": Grid(_SIZES, _SIZES, (0.1, 0.3, 0.6, 1.0, 1.2, 1.6, 2.0), _ALPHAS, _ALPHAS, ("linear", "tanh")),
    "quick": Grid((4, 16), (4, 16), (0.3, 0.6, 1.0, 1.6), (0.1, 2.0), (0.1, 2.0), ("linear", "tanh")),
}
