"""Every method, by name."""

from collections.abc import Iterable
from importlib import import_module

from mlpbench.errors import InputError
from mlpbench.methods.core.method import Method
from mlpbench.tasks import TASKS, Task

# Each module lists its own in METHODS. Tables keep this order.
_MODULES = (
    "mlp",
    "smoothing.emphasized",
    "smoothing.continued",
    "smoothing.edr",
    "smoothing.label_smoothing",
    "smoothing.equal_budget",
    "committee.ensembles",
    "committee.averaged_amounts",
    "committee.varied",
    "committee.negative_correlation",
    "committee.wide_mlp",
    "auto.method",
    "smoothing.gaussian_process",
    "smoothing.experts",
    "baselines.majority",
    "baselines.mean",
    "baselines.logistic",
    "baselines.linear",
    "baselines.forest",
    "baselines.boosting",
)

_ALL: list[Method] = [one for module in _MODULES for one in import_module(f"mlpbench.methods.{module}").METHODS]

# A name may have one method for each task. This holds the first.
METHODS = {name: next(one for one in _ALL if one.name == name) for name in dict.fromkeys(one.name for one in _ALL)}


def method_for(name: str, task: Task) -> Method:
    """If the name has none for that task, one that will say so."""
    return next((one for one in _ALL if one.name == name and task in one.tasks), METHODS[name])


def tasks_of(name: str) -> list[Task]:
    return [task for task in TASKS.values() if task in method_for(name, task).tasks]


def family_of(name: str) -> str:
    """`init` for `init/vote`. A family's methods differ only in their rule."""
    return name.partition("/")[0]


def default_names(task: Task) -> list[str]:
    return [name for name, method in METHODS.items() if method.is_default and task in tasks_of(name)]


def resolve(names: Iterable[str], task: Task) -> list[str]:
    """The named methods in the registry's order. A family stands for those of its methods that suit, if any do."""
    wanted = set(names)
    if unknown := wanted - {*METHODS, *map(family_of, METHODS)}:
        raise InputError(f"no method is called {min(unknown)!r}; `mlpbench methods` lists them")
    suited = [name for name in METHODS if task in tasks_of(name)]
    in_families = [name for name in METHODS if name in suited or family_of(name) not in map(family_of, suited)]
    return [name for name in METHODS if name in wanted or (family_of(name) in wanted and name in in_families)]
