"""The linear yardstick for numbers."""

from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.tasks import REGRESSION


class Linear(LibraryMethod):
    name = "linear"
    about = "Least squares, by scikit-learn's ridge regression with next to no penalty."
    weight = 0.05
    tasks = (REGRESSION,)

    def estimator(self) -> Any:
        from sklearn.linear_model import Ridge

        # A column's flags add up to one, so with no penalty at all, rounding would decide their weights.
        return Ridge(alpha=1e-3)


METHODS = (Linear(),)
