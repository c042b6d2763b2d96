"""One dataset of Table 1 or of a sweep: a search and a user's estimators, as cells, controls and footnotes."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mlpbench.benchmark.fold_results import FoldResult, evaluate_outside
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.benchmark.statistics.differences import against_control, fixed_rows_interval
from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError, RunError
from mlpbench.core.metrics import METRICS, Predictions, accuracy
from mlpbench.core.records.record import Cell
from mlpbench.core.runner.runner import Checkpoints, Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.runner.workers import Workers
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import against_published
from mlpbench.data.table import Table
from mlpbench.methods.method import Method
from mlpbench.papers.paper import Findings
from mlpbench.papers.smoothing.protocol import ACCURACY, OPTIMA, PUBLISHED_RUNS, is_calibrated
from mlpbench.papers.smoothing.search import Search, SearchScores

CONTROL_NOTE = "Continued training is our control: MLP_ST's second training on unsmoothed targets."
EDR_NOTE = "EDR is a reconstruction: Cachin's text was not available to us."
CALIBRATION_NOTE = (
    "Calibrated to land near those cells, which therefore confirm nothing: Ripley's inputs × 5; Tic-tac-toe's "
    "ordinal coding and a patience of 50; EDR's R = 3. The other cells inherit these choices."
)


@dataclass(frozen=True, eq=False)
class Contest:
    search: Search
    estimators: Sequence[OutsideMethod] = ()
    also_judged: Sequence[Method] = ()  # against their controls, as a user's methods always are

    def try_out(self) -> None:
        """Before the long work."""
        for estimator in self.estimators:
            if estimator.name in {*self.search.net_counts, "mlp_st_omniscient"}:
                raise InputError(f"the label {estimator.name!r} is taken by a method of this table; choose another")
        run = self.search.first_run()
        for method in self.search.methods:
            if why := method.why_unsuited(run):
                raise InputError(f"{method.name} does not suit {self.search.splits.table.name}: {why}")
            method.try_out(run)

    def run(self, runner: Runner, checkpoints: Checkpoints | None = None) -> tuple[dict[str, SearchScores], Findings]:
        splits, setup = self.search.splits, self.search.splits.setup
        judged = [*(one for one in self.search.methods if one.is_users), *self.estimators, *self.also_judged]
        outside = {method.name: self._fit(method, runner, checkpoints) for method in self.estimators}
        examined = {name for method in judged for name in (method.name, method.control) if name}
        found = self.search.run(runner, checkpoints, examined)

        labels = splits.table.labels[splits.test_rows(0)]
        answers = {name: [Predictions(labels, run.answers) for run in its.winner_runs] for name, its in found.items()}
        candidates = {name: len(scores) for name, scores in found.items()}
        findings = Findings(winner_cells(setup, found))
        for name, runs in outside.items():
            answers[name] = [Predictions(labels, run.predicted) for run in runs if run.predicted is not None]
            candidates[name] = runs[0].report.candidates
            paper = findings.cells[0].paper
            findings.cells.append(Cell.of(paper, setup.dataset, name, "accuracy", map(accuracy, answers[name])))
        cells = {cell.method: cell for cell in findings.cells}
        for name, control in ((method.name, str(method.control)) for method in judged):
            pair = answers[name], answers[control]
            interval = fixed_rows_interval(*pair, METRICS["accuracy"], Seed(splits.seed), splits.test_groups)
            counts = candidates[name], candidates[control]
            findings.controls.append(against_control(cells[name], cells[control], interval, 1, counts))
        # From these, `check` knows how much of a change may be the luck of the selection.
        searched = {name: scores for name, scores in found.items() if len(scores) > 1}
        findings.series = {
            f"selection_spread/{setup.dataset}/{name}": [its.selection_spread()] for name, its in searched.items()
        }
        return found, findings

    def _fit(self, method: OutsideMethod, runner: Runner, checkpoints: Checkpoints | None) -> list[FoldResult]:
        splits = self.search.splits
        with closing(Workers(runner.warn)) as workers:
            tasks = [
                Task(_fit_estimator, (method, splits, run, workers), 1, f"run{run}-{method.stem}", is_users=True)
                for run in range(self.search.runs)
            ]
            return list(map(FoldResult.from_arrays, runner.run(f"{splits.table.name}: estimators", tasks, checkpoints)))


def _fit_estimator(method: OutsideMethod, splits: Splits, run: int, workers: Workers) -> dict[str, Array]:
    """A paper's table has no place for a method that failed, so that ends the run."""
    result = evaluate_outside(method, splits, run, workers)
    if result.report.failure:
        places = re.findall(r'File "(.+)", line (\d+)', result.report.traceback)
        where = "".join(f" ({Path(file).name}, line {line})" for file, line in places[:1])
        raise RunError(f"the estimator {method.name!r}{where} failed on {splits.table.name}: {result.report.failure}")
    return result.as_arrays()


def accuracy_cell(setup: TableSetup, method: str, scores: SearchScores, index: int) -> Cell:
    runs, dataset = scores.score("test_accuracy")[index], setup.dataset
    paper = "smoothing" if dataset in OPTIMA else None
    cell = Cell.of(paper, dataset, method, "accuracy", runs, **scores.params(index))
    if published := ACCURACY.get((dataset, method)):
        return against_published(cell, published, PUBLISHED_RUNS, is_calibrated(setup, method))
    return cell


def winner_cells(setup: TableSetup, results: dict[str, SearchScores]) -> list[Cell]:
    return [accuracy_cell(setup, method, scores, scores.ranking.winner) for method, scores in results.items()]


def smoothing_notes(protocol: str, tables: list[Table]) -> list[str]:
    notes = [CALIBRATION_NOTE] if protocol == "paper" else []
    notes += [EDR_NOTE, CONTROL_NOTE]
    shares = [f"{table.name} {_larger_test_class(table):.1f}" for table in tables if table.is_test is not None]
    if shares:
        notes.append(f"Always answering the larger test class scores: {', '.join(shares)}.")
    return notes


def _larger_test_class(table: Table) -> float:
    counts = np.bincount(table.labels[table.is_test])
    return float(100 * counts.max() / counts.sum())
