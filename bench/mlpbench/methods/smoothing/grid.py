"""MLP_ST's settings, one at a time and as a grid."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from itertools import product
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

from mlpbench.core.errors import InputError
from mlpbench.nets.net import MAX_UNITS

Activation: TypeAlias = Literal["linear", "tanh"]

MAX_SETTINGS = 1_000_000


class Start(NamedTuple):
    """The net that a second training starts from."""

    n_st: int
    activation: Activation


class Setting(NamedTuple):
    """In the order that breaks ties: fewer units first, then parameter values."""

    n_st: int
    n_t: int
    mu: float
    alpha1: float
    alpha2: float
    activation: Activation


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
            accepts, wanted = _AXES[axis.name]
            if not values or not all(map(accepts, values)):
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
    def starts(self) -> list[Start]:
        return [Start(n_st, activation) for n_st, activation in product(self.n_st, self.activation)]

    @property
    def settings(self) -> list[Setting]:
        """Start by start."""
        smoothings = list(product(self.n_t, self.mu, self.alpha1, self.alpha2))
        return [Setting(n_st, *smoothing, activation) for n_st, activation in self.starts for smoothing in smoothings]


class _Axis(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str


_SIZE = _Axis(lambda n: n in range(1, MAX_UNITS + 1), f"whole numbers from 1 to {MAX_UNITS}")
_WIDTH = _Axis(lambda alpha: isinstance(alpha, Real) and 0 < float(alpha) < math.inf, "finite numbers above 0")
_AXES = {
    "n_st": _SIZE,
    "n_t": _SIZE,
    "mu": _Axis(lambda mu: isinstance(mu, Real) and 0 <= float(mu) <= 2, "numbers from 0 to 2"),
    "alpha1": _WIDTH,
    "alpha2": _WIDTH,
    "activation": _Axis(lambda unit: unit in ("linear", "tanh"), "linear or tanh"),
}

_SIZES = (4, 6, 8, 10, 12, 14, 16)
_ALPHAS = (0.001, 0.01, 0.05, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0)
GRIDS = {
    "full": Grid(_SIZES, _SIZES, (0.1, 0.3, 0.6, 1.0, 1.2, 1.6, 2.0), _ALPHAS, _ALPHAS, ("linear", "tanh")),
    "quick": Grid((4, 16), (4, 16), (0.3, 0.6, 1.0, 1.6), (0.1, 2.0), (0.1, 2.0), ("linear", "tanh")),
}
