"""Pickles name their classes' modules. These are the modules of released pickles that have since moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "mlpbench.data.dataset": "mlpbench.data.table",
    "mlpbench.data.files.new_rows": "mlpbench.data.schema",
    "mlpbench.data.samples": "mlpbench.data.named.samples",
    "mlpbench.methods.auto.committee": "mlpbench.methods.auto.released.committee",
    "mlpbench.methods.auto.members": "mlpbench.methods.auto.released.members",
    "mlpbench.methods.codes": "mlpbench.methods.core.codes",
    "mlpbench.methods.fitted": "mlpbench.methods.core.fitted",
    "mlpbench.methods.net": "mlpbench.training.net",
    "mlpbench.methods.regression": "mlpbench.methods.smoothing.fitted_regressors",
    "mlpbench.methods.target_rules": "mlpbench.methods.smoothing.target_rules",
}


class MovedModules:
    """An import hook that gives the new module for the old name."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """A blank one will do, for it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
