"""The two tasks, and what is measured on their test rows. A new metric is one function, and one entry in METRICS."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.target_scale import TargetScale, root_mean_square

TaskName: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True)
class TaskType:
    name: TaskName
    targets: str  # for people
    estimator_type: str  # as scikit-learn tags it
    metric: str  # the one that decides, unless another is named
    trivial_method: str  # which never looks at the inputs, and so is not ranked


CLASSIFICATION = TaskType("classification", "classes", "classifier", "accuracy", "majority")
REGRESSION = TaskType("regression", "numbers", "regressor", "rmse", "mean")
TASKS: dict[str, TaskType] = {task.name: task for task in (CLASSIFICATION, REGRESSION)}


@dataclass(frozen=True, eq=False)
class Predictions:
    """Some rows' classes or numbers, and what a method said of them."""

    labels: Array
    predicted: Array
    probabilities: FloatArray | None = None
    rare_class: int = 1  # among the table's training rows

    def take(self, rows: Array) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return replace(self, labels=self.labels[rows], predicted=self.predicted[rows], probabilities=probabilities)

    @property
    def right(self) -> Array:
        return np.asarray(self.predicted == self.labels)


@dataclass(frozen=True)
class Metric:
    name: str
    words: str
    measure: Callable[[Predictions], float | None]  # None where it cannot be measured
    task: TaskType = CLASSIFICATION
    unit: Literal["%", "target", ""] = "%"
    is_loss: bool = False  # less is better, and 0 is perfect
    needs_probabilities: bool = False
    needs: str = ""  # of the test rows, if some lack it
    beside: str = "accuracy"  # the metric that tables show next to it
    short_words: str = ""
    by_row: Callable[[Predictions], Array] | None = None  # if it is the per cent of rows that this marks

    @property
    def direction(self) -> int:
        """1 where more is better, and -1 where less is."""
        return -1 if self.is_loss else 1

    @property
    def in_target_units(self) -> bool:
        return self.unit == "target"

    @property
    def heading(self) -> str:
        return (self.short_words or self.words) + (" %" if self.unit == "%" else "")

    @property
    def digits(self) -> int:
        return 2 if self.unit == "%" else 3

    def of_one_row(self, rows: float, score: float) -> float:
        """About how much one of that many test rows can move that score."""
        return {"%": 100, "target": score, "": 1}[self.unit] / rows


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


def average_precision(rows: Predictions) -> float | None:
    """For the rarer of two classes: the mean, over its rows, of the precision among the rows that score as high."""
    is_rare = rows.labels == rows.rare_class
    if rows.probabilities is None or rows.probabilities.shape[1] != 2 or not is_rare.any():
        return None
    scores = -rows.probabilities[:, rows.rare_class].round(12)  # so that rounding splits no tie
    found, taken = (np.searchsorted(np.sort(among), scores[is_rare], "right") for among in (scores[is_rare], scores))
    return float(100 * np.mean(found / taken))


def rmse(rows: Predictions) -> float:
    return root_mean_square(rows.predicted - rows.labels)


def mae(rows: Predictions) -> float:
    return float(np.abs(rows.predicted - rows.labels).mean())


def r2(rows: Predictions) -> float | None:
    """1 is perfect, and 0 is as good as the test rows' own mean."""
    return 1 - (rmse(rows) / TargetScale.of(rows.labels).deviation) ** 2 if np.ptp(rows.labels) else None


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", accuracy, beside="balanced_accuracy", by_row=lambda rows: rows.right),
        Metric("balanced_accuracy", "balanced accuracy", balanced_accuracy, short_words="balanced"),
        Metric("f1_macro", "macro F1", f1_macro),
        Metric("auc", "AUC", auc, needs_probabilities=True, needs="more than only one class"),
        Metric("log_loss", "log-loss", log_loss, unit="", is_loss=True, needs_probabilities=True),
        Metric(
            "average_precision",
            "average precision",
            average_precision,
            needs_probabilities=True,
            needs="a table of just two classes, and the rarer one",
            short_words="AP",
        ),
        Metric("rmse", "RMSE", rmse, REGRESSION, unit="target", is_loss=True, beside="r2"),
        Metric("mae", "MAE", mae, REGRESSION, unit="target", is_loss=True, beside="r2"),
        Metric("r2", "R²", r2, REGRESSION, unit="", needs="targets that differ", beside="rmse"),
    )
}
