"""The metrics by name, for the parts that cannot wait for NumPy or must not know how they are measured."""

from typing import Literal, TypeAlias, get_args

Metric: TypeAlias = Literal["accuracy", "balanced_accuracy", "f1_macro", "auc", "log_loss"]

METRIC_NAMES: tuple[Metric, ...] = get_args(Metric)
FROM_PROBABILITIES = ("auc", "log_loss")

IN_WORDS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1_macro": "macro F1",
    "auc": "AUC",
    "log_loss": "log-loss",
}


def direction(metric: str) -> int:
    """1 where more is better, and -1 where less is."""
    return -1 if metric == "log_loss" else 1
