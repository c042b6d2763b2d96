"""Our control for committees: one net with about as many weights."""

from collections.abc import Sequence
from typing import Any

from mlpbench.methods.fitted import FittedApart
from mlpbench.methods.method import Method, NoSetting
from mlpbench.methods.mlp import selected_size, shared_mlp
from mlpbench.methods.run import Run


class WideMLP(Method):
    name = "mlp_wide"
    about = "Our control: one MLP with as many hidden units as a whole committee."
    is_default = False

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        return FittedApart.of_nets([shared_mlp(run, self.derived_values(run)["n"])])

    def derived_values(self, run: Run) -> dict[str, Any]:
        return {"n": run.space.members * selected_size(run)}


METHODS = (WideMLP(),)
