"""One method in one run: select on validation rows, then answer the test rows."""

from dataclasses import dataclass, replace

import numpy as np

from mlpbench.arrays import Array, FloatArray
from mlpbench.errors import MlpbenchError
from mlpbench.frozen_model import Model
from mlpbench.methods.committee.members import Committee
from mlpbench.methods.core.method import Method
from mlpbench.methods.core.run import Run
from mlpbench.methods.core.selection import shared_winner
from mlpbench.methods.mlp import at_selected_rate
from mlpbench.records.record import Params


class FitReport(Model):
    """What came of it, beside the answers."""

    selected: Params = {}
    ties: int = 1  # candidates that share the winner's validation accuracy
    tied_votes: int = 0  # test rows
    diversity: dict[str, float] = {}  # of a committee's members, on validation rows
    seconds: float = 0.0  # of CPU time, with the shared nets that the method drew on
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    report: FitReport
    predicted: Array | None = None  # None after a failure
    probabilities: FloatArray | None = None

    def as_arrays(self) -> dict[str, Array]:
        arrays = {
            "report": np.array(self.report.model_dump_json()),
            "predicted": self.predicted,
            "probabilities": self.probabilities,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Outcome":
        return cls(
            FitReport.model_validate_json(str(arrays["report"])), arrays["predicted"], arrays.get("probabilities")
        )


def evaluate(method: Method, run: Run, test_x: FloatArray) -> Outcome:
    """The test labels never come here. A failure is an outcome too, so that the other methods go on."""
    key = ("outcome", method.name)
    try:
        outcome = run.ledger.get(key, lambda: _select_and_answer(method, run, test_x))
    except (MlpbenchError, np.linalg.LinAlgError) as error:
        return Outcome(FitReport(failure=str(error)))
    return replace(outcome, report=outcome.report.but(seconds=run.ledger.seconds(key)))


def _select_and_answer(method: Method, run: Run, test_x: FloatArray) -> Outcome:
    if method.takes_mlps_rate:
        run = at_selected_rate(run)
    winner = shared_winner(method, run)
    selected = winner.params | method.derived_values(run)
    if method.takes_mlps_rate:
        selected["learning_rate"] = run.learning_rate
    classifier = winner.classifier
    report = FitReport(selected=selected, ties=winner.ties, diversity=method.diversity(run))
    if isinstance(classifier, Committee) and classifier.rule == "vote":
        report = report.but(tied_votes=classifier.tied_votes(test_x))
    return Outcome(report, classifier.predict(test_x), classifier.probabilities(test_x))
