"""Our control for committees: one net with about as many weights."""

from typing import Any

from mlpbench.methods.method import OneNet, Run, UntunedMethod
from mlpbench.methods.mlp import selected_size, shared_mlp
from mlpbench.methods.predictor import Predictor


class WideMLP(UntunedMethod):
    name = "mlp_wide"
    about = "Our control: one MLP with as many hidden units as a whole committee."
    is_default = False

    def train(self, run: Run) -> Predictor:
        fit = shared_mlp(run, self.derived_values(run)["n"])
        fit.raise_if_diverged()
        return OneNet(fit.net, fit.curves)

    def derived_values(self, run: Run) -> dict[str, Any]:
        return {"n": run.space.members * selected_size(run)}


METHODS = (WideMLP(),)
