"""Every method, by name."""

from collections.abc import Iterable
from importlib import import_module

from mlpbench.errors import InputError
from mlpbench.methods.core.method import Method

# Each module lists its own in METHODS. Tables keep this order.
_MODULES = (
    "mlp",
    "smoothing.emphasized",
    "smoothing.continued",
    "smoothing.edr",
    "smoothing.label_smoothing",
    "smoothing.equal_budget",
    "committee.ensembles",
    "committee.varied",
    "committee.negative_correlation",
    "committee.wide_mlp",
    "auto.method",
    "smoothing.gaussian_process",
    "smoothing.experts",
    "baselines.majority",
    "baselines.logistic",
    "baselines.forest",
    "baselines.boosting",
)

METHODS: dict[str, Method] = {
    method.name: method for module in _MODULES for method in import_module(f"mlpbench.methods.{module}").METHODS
}


def family_of(name: str) -> str:
    """`init` for `init/vote`. A family's methods differ only in their rule."""
    return name.partition("/")[0]


def default_names() -> list[str]:
    return [name for name, method in METHODS.items() if method.is_default]


def resolve(names: Iterable[str]) -> list[str]:
    """The named methods in the registry's order. A family's name stands for all its methods."""
    wanted = set(names)
    if unknown := wanted - {*METHODS, *map(family_of, METHODS)}:
        raise InputError(f"no method is called {min(unknown)!r}; `mlpbench methods` lists them")
    return [name for name in METHODS if name in wanted or family_of(name) in wanted]
