"""The linear yardstick for numbers."""

from collections.abc import Sequence
from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.tasks import REGRESSION


class Linear(LibraryMethod):
    name = "linear"
    about = "Least squares, by scikit-learn's ridge regression with next to no penalty."
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.linear_model import Ridge

        # A column's flags add up to one, so with no penalty at all, rounding would decide their weights.
        return Ridge(alpha=1e-3)

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        return 0.002 + 2e-10 * run.trial.row_count * run.trial.inputs * (run.trial.inputs + 50)


METHODS = (Linear(),)
