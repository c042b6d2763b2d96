"""Every method, by name."""

from collections.abc import Iterable
from importlib import import_module

from mlpbench.core.errors import InputError
from mlpbench.core.metrics import TASKS, TaskType
from mlpbench.methods.method import Method

# Each module lists its own in METHODS. Tables keep this order.
_MODULES = (
    "methods.mlp",
    "methods.smoothing.emphasized",
    "methods.smoothing.continued",
    "methods.smoothing.edr",
    "methods.smoothing.label_smoothing",
    "methods.smoothing.equal_budget",
    "methods.ensembles.ensemble",
    "methods.ensembles.varied",
    "methods.ensembles.negative_correlation",
    "methods.ensembles.wide_mlp",
    "auto_committee.method",
    "methods.smoothing.gaussian_process",
    "methods.smoothing.experts",
    "methods.baselines",
)

_ALL: list[Method] = [one for module in _MODULES for one in import_module(f"mlpbench.{module}").METHODS]

# A name may have one method for each task. This holds the first.
METHODS = {name: next(one for one in _ALL if one.name == name) for name in dict.fromkeys(one.name for one in _ALL)}


def method_for(name: str, task: TaskType) -> Method:
    """If the name has none for that task, one that will say so."""
    return next((one for one in _ALL if one.name == name and task in one.tasks), METHODS[name])


def tasks_of(name: str) -> list[TaskType]:
    return [task for task in TASKS.values() if task in method_for(name, task).tasks]


def family_of(name: str) -> str:
    """`init` for `init/vote`. A family's methods differ only in their rule."""
    return name.partition("/")[0]


def default_names(task: TaskType) -> list[str]:
    return [name for name, method in METHODS.items() if method.is_default and task in tasks_of(name)]


def resolve(names: Iterable[str], task: TaskType) -> list[str]:
    """The named methods in the registry's order. A family stands for those of its methods that suit, if any do."""
    wanted = set(names)
    if unknown := wanted - {*METHODS, *map(family_of, METHODS)}:
        raise InputError(f"no method is called {min(unknown)!r}; `mlpbench methods` lists them")
    suited = [name for name in METHODS if task in tasks_of(name)]
    in_families = [name for name in METHODS if name in suited or family_of(name) not in map(family_of, suited)]
    return [name for name in METHODS if name in wanted or (family_of(name) in wanted and name in in_families)]
