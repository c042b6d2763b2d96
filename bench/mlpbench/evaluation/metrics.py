"""What is measured on a run's test rows. All but the log-loss are in per cent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Predictions:
    """Some rows' classes, and what a method said of them."""

    labels: IntArray
    predicted: IntArray
    probabilities: FloatArray | None = None

    def take(self, rows: Array) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.labels[rows], self.predicted[rows], probabilities)

    @property
    def right(self) -> Array:
        return np.asarray(self.predicted == self.labels)


def accuracy(rows: Predictions) -> float:
    return 100 * int(rows.right.sum()) / len(rows.labels)


def balanced_accuracy(rows: Predictions) -> float:
    """The mean recall of the classes that are present."""
    right = rows.right
    return float(100 * np.mean([right[rows.labels == label].mean() for label in np.unique(rows.labels)]))


def f1_macro(rows: Predictions) -> float:
    """The mean F1 of the classes that are present or predicted."""
    present_or_predicted = np.bincount(np.concatenate([rows.labels, rows.predicted]))
    hits = np.bincount(rows.labels[rows.right], minlength=len(present_or_predicted))
    seen = present_or_predicted > 0
    return float(100 * np.mean(2 * hits[seen] / present_or_predicted[seen]))


def auc(rows: Predictions) -> float | None:
    """The mean over the classes that are present of the area under the ROC curve, each against the rest."""
    present = np.unique(rows.labels)
    if rows.probabilities is None or len(present) < 2:
        return None
    areas = []
    # With two classes the first column says the same as the second, but for rounding.
    for label in present[1:] if rows.probabilities.shape[1] == 2 else present:
        scores, is_member = rows.probabilities[:, label], rows.labels == label
        others, members = np.sort(scores[~is_member]), scores[is_member]
        beaten = (np.searchsorted(others, members, "left") + np.searchsorted(others, members, "right")) / 2
        areas.append(beaten.mean() / len(others))
    return float(100 * np.mean(areas))


def log_loss(rows: Predictions) -> float | None:
    """In nats. As in scikit-learn, a probability of zero counts as float64's epsilon: a loss of 36."""
    if rows.probabilities is None:
        return None
    of_true_class = rows.probabilities[np.arange(len(rows.labels)), rows.labels]
    return float(-np.log(of_true_class.clip(np.finfo(np.float64).eps)).mean())


# Each gives None where it cannot be measured.
METRICS: dict[str, Callable[[Predictions], float | None]] = {
    metric.__name__: metric for metric in (accuracy, balanced_accuracy, f1_macro, auc, log_loss)
}
