"""One method on one dataset: selected and tested in each run, and then all that a record holds of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from mlpbench.benchmark.outside.fitting import load_outside_fit
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.splits import Splits
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import MlpbenchError, RunError
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import METRICS, Predictions, TaskType
from mlpbench.core.records.record import Cell, Params
from mlpbench.core.runner.workers import Workers
from mlpbench.methods.baselines import training_rows
from mlpbench.methods.ensembles.members import Committee, answers_by_size, similarities_of
from mlpbench.methods.ensembles.rules import CONTROL_RULE
from mlpbench.methods.method import Method, Run, SearchSpace
from mlpbench.methods.mlp import MLP, at_selected_rate
from mlpbench.methods.selection import shared_winner
from mlpbench.registry import family_of


class FitReport(FrozenModel):
    """What came of it, beside the answers."""

    selected: Params = {}
    candidates: int = 1
    ties: int = 1  # candidates that share the winner's validation accuracy
    tied_votes: int = 0  # test rows
    diversity: dict[str, float] = {}  # of a committee's members, on validation rows
    seconds: float = 0.0  # of CPU time, with the shared nets that the method drew on
    failure: str | None = None
    traceback: str = ""  # of an outside estimator's failure, through its own code


@dataclass(frozen=True, eq=False)
class FoldResult:
    report: FitReport
    predicted: Array | None = None  # None after a failure
    probabilities: FloatArray | None = None
    by_size: IntArray | None = None  # a committee's answers [size, row], with that number of members in front

    def as_arrays(self) -> dict[str, Array]:
        arrays = {
            "report": np.array(self.report.model_dump_json()),
            "predicted": self.predicted,
            "probabilities": self.probabilities,
            "by_size": self.by_size,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "FoldResult":
        return cls(
            FitReport.model_validate_json(str(arrays["report"])),
            arrays["predicted"],
            arrays.get("probabilities"),
            arrays.get("by_size"),
        )


def evaluate(method: Method, run: Run, test_x: FloatArray) -> FoldResult:
    """The test labels never come here. A failure is an outcome too, so that the other methods go on."""
    key = ("outcome", method.name)
    try:
        outcome = run.shared_work.get(key, lambda: _select_and_answer(method, run, test_x))
    except (MlpbenchError, np.linalg.LinAlgError) as error:
        return FoldResult(FitReport(failure=str(error)))
    return replace(outcome, report=outcome.report.but(seconds=run.shared_work.seconds(key)))


def evaluate_outside(method: OutsideMethod, splits: Splits, run: int, workers: Workers) -> FoldResult:
    """The same for an outside estimator, in a worker process."""
    split = splits.of_run(run)
    rows, test_x = training_rows(split.trial), split.test.x
    if method.is_raw:
        from mlpbench.data.frames import raw_frames  # pandas is slow to import

        x, test_x = raw_frames(splits.table, split.rows, splits.test_rows(run))
        rows = replace(rows, x=x)
    try:
        load = partial(load_outside_fit, method.pickled_maker, rows, test_x)
        what = f"{method.name} on {splits.setup.dataset}"
        answers = workers.call(load, method.identity, method.time_limit, what)
    except RunError as error:
        return FoldResult(FitReport(failure=str(error), traceback="".join(getattr(error, "__notes__", ()))))
    report = FitReport(selected=answers.best_params, candidates=answers.candidates, seconds=answers.seconds)
    return FoldResult(report, answers.predicted, answers.probabilities)


def candidate_count(method: Method, space: SearchSpace) -> int:
    """The MLP selects the learning rate too, and the other nets take it."""
    return len(method.settings(space)) * (max(1, len(space.learning_rates)) if method is MLP else 1)


def _select_and_answer(method: Method, run: Run, test_x: FloatArray) -> FoldResult:
    if method.takes_mlps_rate:
        run = at_selected_rate(run)
    winner = shared_winner(method, run)
    selected = winner.params | method.derived_values(run)
    if method.takes_mlps_rate:
        selected["learning_rate"] = run.learning_rate
    predictor = winner.predictor
    candidates = candidate_count(method, run.space)
    report = FitReport(selected=selected, candidates=candidates, ties=winner.ties, diversity=method.diversity(run))
    result = FoldResult(report, predictor.predict(test_x), predictor.probabilities(test_x))
    return _of_committee(result, predictor, run, test_x) if isinstance(predictor, Committee) else result


def _of_committee(result: FoldResult, committee: Committee, run: Run, test_x: FloatArray) -> FoldResult:
    rule, validation = committee.combination, run.trial.validation
    if committee.rule == "vote":
        return replace(result, report=result.report.but(tied_votes=committee.tied_votes(test_x)))
    if rule is not CONTROL_RULE and not rule.function:
        return result
    on_test, on_validation = (similarities_of(committee.members, x) for x in (test_x, validation.x))
    answers = answers_by_size(on_test, (on_validation, validation.labels), rule)
    return replace(result, by_size=np.array([[size, *its] for size, its in answers.items()], np.int16))


class Scores(FrozenModel):
    runs: dict[str, list[float]]  # by metric
    params: Params  # those selected most often
    series: dict[str, list[Any]]  # by name, run by run
    cpu_seconds: float  # the mean for one run

    @classmethod
    def measured(
        cls, method: str, answers: Sequence[Predictions], reports: Sequence[FitReport], task: TaskType
    ) -> Self:
        values: dict[str, list[Any]] = {
            name: list(map(metric.measure, answers)) for name, metric in METRICS.items() if metric.task == task
        }
        ((most_often, _),) = Counter(tuple(report.selected.items()) for report in reports).most_common(1)
        selected, diversity, ties, tied_votes = series_names(method)
        series: dict[str, list[Any]] = {}
        if any(report.selected for report in reports):
            series[selected] = [report.selected for report in reports]
        if reports[0].diversity:
            series[diversity] = [report.diversity for report in reports]
        if any(report.ties > 1 for report in reports):
            series[ties] = [report.ties for report in reports]
        if any(report.tied_votes for report in reports):
            series[tied_votes] = [report.tied_votes for report in reports]
        return cls(
            runs={name: runs for name, runs in values.items() if None not in runs},
            params=dict(most_often),
            series=series,
            cpu_seconds=float(f"{np.mean([report.seconds for report in reports]):.3g}"),
        )

    def cells(self, dataset: str, method: str) -> dict[str, Cell]:
        """By metric. The first has the parameters."""
        first, *others = (Cell.of(None, dataset, method, metric, runs) for metric, runs in self.runs.items())
        return {cell.metric: cell for cell in (first.but(params=self.params), *others)}


def series_names(method: str) -> tuple[str, ...]:
    """What it selected, a committee's diversity, among how many equals it selected, and its tied votes."""
    return f"selected/{family_of(method)}", f"diversity/{family_of(method)}", f"ties/{method}", f"tied_votes/{method}"
