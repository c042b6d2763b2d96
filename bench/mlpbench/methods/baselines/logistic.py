"""The linear yardstick."""

from collections.abc import Sequence
from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run


class Logistic(LibraryMethod):
    name = "logistic"
    about = "scikit-learn's logistic regression."

    def estimator(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        # A tight tolerance, so that the answers do not hang on where the solver happened to stop.
        return LogisticRegression(max_iter=10_000, tol=1e-8)

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial = run.trial
        return 0.01 + 1e-7 * trial.row_count * (trial.inputs + 10) * (1 if trial.classes == 2 else trial.classes)


METHODS = (Logistic(),)
