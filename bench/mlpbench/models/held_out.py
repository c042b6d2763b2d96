"""A model's answers on rows with known targets, beside the trivial answer's."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from mlpbench.core.arrays import BoolArray
from mlpbench.core.metrics import METRICS, Predictions
from mlpbench.models.trained_model import TrainedModel

HeldOut: TypeAlias = Literal["random", "later", "groups", "test", "unrepeated"]


@dataclass(frozen=True, eq=False)
class Score:
    held_out: HeldOut
    column: str | None  # by which the rows were held out
    rows: Predictions  # in the model's order of classes
    trivial: Predictions  # of always answering the commonest class, or the mean

    @classmethod
    def of(cls, model: TrainedModel, rows: Predictions, held_out: HeldOut, column: str | None = None) -> "Score":
        """For a model that did not keep its training rows' trivial answer, that of these rows stands in."""
        answer: Any = model.trivial_answer
        if answer is None:
            answer = np.bincount(rows.labels[rows.labels >= 0]).argmax() if model.classes else rows.labels.mean()
        elif isinstance(answer, str):
            answer = model.classes.index(answer)
        return cls(held_out, column, rows, Predictions(rows.labels, np.full(len(rows.labels), answer)))

    def part(self, held_out: HeldOut, rows: BoolArray) -> "Score":
        return replace(self, held_out=held_out, rows=self.rows.take(rows), trivial=self.trivial.take(rows))

    def as_json(self, model: TrainedModel) -> dict[str, Any]:
        """A metric that cannot be measured on these rows is null."""
        metrics = [metric for metric in METRICS.values() if metric.task == model.task]
        return {
            "held_out": self.held_out,
            "column": self.column,
            "rows": len(self.rows.labels),
            **{metric.name: metric.measure(self.rows) for metric in metrics},
            "trivial": {one.name: one.measure(self.trivial) for one in metrics if not one.needs_probabilities},
        }
