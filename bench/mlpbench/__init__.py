"""Fast, checkable replications of two papers on multilayer perceptrons, and a benchmark suite for any classifier."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlpbench.api import compare, format_record, read_table, suite
    from mlpbench.core.errors import DivergedError, InputError
    from mlpbench.core.records.record import read_record
    from mlpbench.data.datasets.samples import load_dataset
    from mlpbench.estimators import (
        AutoCommitteeClassifier,
        AutoCommitteeRegressor,
        BackpropClassifier,
        CommitteeClassifier,
        EDRClassifier,
        SmoothedTargetClassifier,
        SoftTargetClassifier,
    )
    from mlpbench.methods.smoothing.target_rules import distillation, emphasized_smoothing
    from mlpbench.models.file import load_model, save_model


class _MovedModules:
    """Asked last, for a module that does not exist. Pickles of earlier releases name some that have moved."""

    def find_spec(self, name: str, *_: object) -> Any:
        return import_module("mlpbench.migrations").spec_of_moved(name) if name.startswith("mlpbench.") else None


sys.meta_path.append(_MovedModules())

__all__ = [
    "AutoCommitteeClassifier",
    "AutoCommitteeRegressor",
    "BackpropClassifier",
    "CommitteeClassifier",
    "DivergedError",
    "EDRClassifier",
    "InputError",
    "SmoothedTargetClassifier",
    "SoftTargetClassifier",
    "compare",
    "distillation",
    "emphasized_smoothing",
    "format_record",
    "load_dataset",
    "load_model",
    "read_record",
    "read_table",
    "save_model",
    "suite",
]

# The rest are in `estimators`.
_HOMES = {
    **dict.fromkeys(("compare", "format_record", "read_table", "suite"), "api"),
    **dict.fromkeys(("DivergedError", "InputError"), "core.errors"),
    **dict.fromkeys(("distillation", "emphasized_smoothing"), "methods.smoothing.target_rules"),
    "load_dataset": "data.datasets.samples",
    **dict.fromkeys(("load_model", "save_model"), "models.file"),
    "read_record": "core.records.record",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts fast."""
    if name == "__version__":
        return import_module("importlib.metadata").version("mlpbench")
    if name not in __all__:
        raise AttributeError(f"module 'mlpbench' has no attribute {name!r}")
    return getattr(import_module(f"mlpbench.{_HOMES.get(name, 'estimators')}"), name)


def __dir__() -> list[str]:
    return __all__
