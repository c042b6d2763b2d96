"""A model's answers on rows with known targets: beside the trivial answer's, and at other decision thresholds."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import METRICS, Predictions, rmse
from mlpbench.core.records.record import Interval
from mlpbench.core.stats.intervals import Estimate
from mlpbench.models.trained_model import TrainedModel

HeldOut: TypeAlias = Literal["random", "later", "groups", "test", "unrepeated"]

RARE_SHARE = 0.25
THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


@dataclass(frozen=True, eq=False)
class Score:
    held_out: HeldOut
    column: str | None  # by which the rows were held out
    rows: Predictions  # in the model's order of classes
    trivial: Predictions  # of always answering the commonest class, or the mean
    units: IntArray | None = None  # [row]: those whose errors go together have the same

    @classmethod
    def of(
        cls,
        model: TrainedModel,
        rows: Predictions,
        held_out: HeldOut,
        column: str | None = None,
        units: IntArray | None = None,
    ) -> "Score":
        """For a model that did not keep its training rows' trivial answer, that of these rows stands in."""
        answer: Any = model.trivial_answer
        if answer is None:
            answer = np.bincount(rows.labels[rows.labels >= 0]).argmax() if model.classes else rows.labels.mean()
        elif isinstance(answer, str):
            answer = model.classes.index(answer)
        return cls(held_out, column, rows, Predictions(rows.labels, np.full(len(rows.labels), answer)), units)

    def part(self, held_out: HeldOut, rows: BoolArray) -> "Score":
        units = None if self.units is None else self.units[rows]
        return replace(self, held_out=held_out, rows=self.rows.take(rows), trivial=self.trivial.take(rows), units=units)

    @property
    def has_classes(self) -> bool:
        return self.rows.probabilities is not None and self.rows.probabilities.size > 0

    @property
    def interval(self) -> Interval | None:
        """At 95%, of the accuracy or the RMSE, for other rows of this kind. One unit gives none."""
        if self.units is None or len(np.unique(self.units)) < 2:
            return None
        if self.has_classes:
            return _wilson(_mean_over(self.units, self.rows.right), len(self.units))
        if not (error := rmse(self.rows)):
            return 0.0, 0.0
        # In logs, since squared errors have a long tail.
        low, high = _mean_over(self.units, ((self.rows.predicted - self.rows.labels) / error) ** 2).interval
        return error * math.exp((low - 1) / 2), error * math.exp((high - 1) / 2)

    def as_json(self, model: TrainedModel) -> dict[str, Any]:
        """A metric that cannot be measured on these rows is null."""
        metrics = [metric for metric in METRICS.values() if metric.task == model.task]
        return {
            "held_out": self.held_out,
            "column": self.column,
            "rows": len(self.rows.labels),
            **{metric.name: metric.measure(self.rows) for metric in metrics},
            "interval": self.interval,
            "trivial": {one.name: one.measure(self.trivial) for one in metrics if not one.needs_probabilities},
        }


def _mean_over(units: IntArray, values: Array) -> Estimate:
    numbers = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(numbers)
    return Estimate.of_weighted_mean((np.bincount(numbers, values) / sizes).tolist(), sizes.tolist())


def _wilson(share: Estimate, rows: int) -> Interval:
    """In per cent, for as many independent rows as would give the same standard error."""
    p = share.value
    count = min(rows, p * (1 - p) / share.error**2) if share.error and 0 < p < 1 else share.freedom + 1
    spread = Estimate(0, 1, share.freedom).interval[1] ** 2 / count
    reach = math.sqrt(max(spread * p * (1 - p), 0) + spread**2 / 4)
    return max(0, 100 * (p + spread / 2 - reach) / (1 + spread)), min(
        100, 100 * (p + spread / 2 + reach) / (1 + spread)
    )


class Outcome(NamedTuple):
    threshold: float
    flagged: int  # rows
    precision: float | None  # in per cent
    recall: float


def rare_class_of(model: TrainedModel) -> int:
    if len(model.classes) != 2:
        has = f"has {len(model.classes)}" if model.classes else "estimates numbers"
        raise InputError(f"--threshold needs two classes, and the model {has}; drop it")
    if model.rare_class is None:
        raise InputError("this model is from an earlier release, which did not keep its rarer class; train it again")
    return model.rare_class


def decided(probabilities: FloatArray, rare_class: int, threshold: float) -> IntArray:
    return np.where(probabilities[:, rare_class] >= threshold, rare_class, 1 - rare_class)


def outcomes(model: TrainedModel, rows: Predictions) -> list[Outcome]:
    """Down to about the rare class's own share of the rows. None unless it is rare."""
    rare = model.rare_class
    if rare is None or rows.probabilities is None or not 0 < (share := (rows.labels == rare).mean()) <= RARE_SHARE:
        return []
    found = []
    for threshold in (one for one in THRESHOLDS if one >= share / 2):
        is_right = rows.labels[decided(rows.probabilities, rare, threshold) == rare] == rare
        precision = 100 * float(is_right.mean()) if len(is_right) else None
        found.append(
            Outcome(threshold, len(is_right), precision, float(100 * is_right.sum() / (rows.labels == rare).sum()))
        )
    return found
