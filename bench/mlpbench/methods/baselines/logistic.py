"""The linear yardstick."""

from typing import Any

from mlpbench.methods.baselines.library import LibraryMethod


class Logistic(LibraryMethod):
    name = "logistic"
    about = "scikit-learn's logistic regression."
    weight = 0.4

    def estimator(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        # A tight tolerance, so that the answers do not hang on where the solver happened to stop.
        return LogisticRegression(max_iter=10_000, tol=1e-8)


METHODS = (Logistic(),)
