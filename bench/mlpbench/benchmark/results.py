"""A benchmark's fold results as the cells and series of a record, and as a table of every answer."""

import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.benchmark.execution import Benchmark, FoldResults
from mlpbench.benchmark.fold_results import Scores, candidate_count
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.statistics import differences
from mlpbench.core.arrays import Array, BoolArray
from mlpbench.core.metrics import Metric, Predictions
from mlpbench.core.records.record import AgainstControl, Cell, Failure, Interval
from mlpbench.core.seeds import Seed
from mlpbench.core.wording import csv_field
from mlpbench.core.writing import atomic_write
from mlpbench.methods.ensembles.ensemble import CombiningMethod
from mlpbench.methods.ensembles.rules import rejection_curve

PREDICTIONS_FILE = "predictions.csv.gz"


@dataclass(frozen=True, eq=False)
class BenchmarkResult:
    benchmark: Benchmark
    outcomes: FoldResults
    baseline: str
    metric: Metric  # the one that decides

    @cached_property
    def answers(self) -> dict[str, list[Predictions]]:
        """Of the methods that finished every run: a mean over some runs could not be set beside the others."""
        splits = self.benchmark.splits
        labels = [splits.table.targets[splits.test_rows(run)] for run in range(self.benchmark.runs)]
        return {
            method: [
                Predictions(truth, outcome.predicted, outcome.probabilities, splits.table.rare_class)
                for truth, outcome in zip(labels, runs, strict=True)
                if outcome.predicted is not None
            ]
            for method, runs in self.outcomes.items()
            if not any(outcome.report.failure for outcome in runs)
        }

    @cached_property
    def _results(self) -> dict[str, Scores]:
        """By method, trained or stored."""
        found = dict(self.benchmark.stored)
        for method, answers in self.answers.items():
            reports = [outcome.report for outcome in self.outcomes[method]]
            found[method] = Scores.measured(method, answers, reports, self.metric.task)
        in_order = [*(method.name for method in self.benchmark.methods), *found]
        return {method: found[method] for method in in_order if method in found}

    @cached_property
    def scores(self) -> dict[str, dict[str, Cell]]:
        """By method and metric."""
        return {method: its.cells(self.benchmark.dataset, method) for method, its in self._results.items()}

    @cached_property
    def sizes(self) -> differences.Sizes:
        splits, runs = self.benchmark.splits, range(self.benchmark.runs)
        return differences.Sizes(
            rows=len(splits.table),
            test_rows=[len(splits.test_rows(run)) for run in runs],
            earlier_rows=[len(splits.known_rows(period)) for period in range(len(splits.periods))],
        )

    def cells(self) -> list[Cell]:
        return [
            cell for method, scores in self.scores.items() for cell in (*scores.values(), *self._difference(method))
        ]

    def controls(self) -> Iterator[AgainstControl]:
        """Each of a user's methods against its own. An estimator's is the baseline."""
        for method in (one for one in self.benchmark.methods if one.is_users):
            control = self.baseline if isinstance(method, OutsideMethod) else str(method.control)
            ours, theirs = (self.scores.get(name, {}).get(self.metric.name) for name in (method.name, control))
            if ours and theirs and ours is not theirs:
                interval = self._interval(differences.difference(ours, theirs, self.metric, self.sizes), theirs)
                counts = self.outcomes[method.name][0].report.candidates, self._candidates_of(control)
                yield differences.against_control(ours, theirs, interval, self.metric.direction, counts)

    def committee_curves(self) -> dict[str, list[Any]]:
        """The committee paper's figures: the error in per cent, by the rows rejected and by the number of members."""
        series = {}
        for method in (one.name for one in self.benchmark.methods if isinstance(one, CombiningMethod)):
            runs = list(zip(self.answers.get(method, ()), self.outcomes.get(method, ()), strict=False))
            if curves := [
                rejection_curve(one.probabilities, one.labels) for one, _ in runs if one.probabilities is not None
            ]:
                series[f"rejection/{method}"] = (100 * np.mean(curves, axis=0)).round(4).tolist()
            errors: dict[int, list[float]] = {}
            for answered, outcome in runs:
                for row in () if outcome.by_size is None else outcome.by_size:
                    errors.setdefault(int(row[0]), []).append(100 * (row[1:] != answered.labels).mean())
            if errors:
                whole = {size: its for size, its in errors.items() if len(its) == len(runs)}
                series[f"size/{method}"] = [[size, round(float(np.mean(its)), 4)] for size, its in whole.items()]
        return series

    def failures(self) -> list[Failure]:
        """Each method's first."""
        failures: dict[str, Failure] = {}
        for method, runs in self.outcomes.items():
            for run, outcome in enumerate(runs):
                if message := outcome.report.failure:
                    failures.setdefault(
                        method, Failure(dataset=self.benchmark.dataset, method=method, run=run, message=message)
                    )
        return list(failures.values())

    def series(self) -> dict[str, list[Any]]:
        classes = self.benchmark.splits.table.classes
        series = {name: runs for its in self._results.values() for name, runs in its.series.items()}
        return {"classes": list(classes), **series} if classes else series

    def means_on(self, rows: BoolArray) -> dict[str, float]:
        """By method, the deciding metric on some of the fixed test rows, where it can be measured."""
        measured = {
            method: [self.metric.measure(answered.take(rows)) for answered in runs]
            for method, runs in self.answers.items()
        }
        return {method: float(np.mean(np.array(its, float))) for method, its in measured.items() if None not in its}

    def cpu_seconds(self) -> dict[str, float]:
        """The mean for one run."""
        return {method: its.cpu_seconds for method, its in self._results.items()}

    def _candidates_of(self, name: str) -> int | None:
        """Stored scores do not say, so the method does, unless it is a peer."""
        if name in self.outcomes:
            return self.outcomes[name][0].report.candidates
        return next(
            (candidate_count(one, self.benchmark.space) for one in self.benchmark.methods if one.name == name), None
        )

    def _difference(self, method: str) -> Iterator[Cell]:
        """The deciding metric minus the baseline's, if both have it."""
        ours, theirs = (self.scores.get(name, {}).get(self.metric.name) for name in (method, self.baseline))
        if method != self.baseline and ours and theirs:
            cell = differences.difference(ours, theirs, self.metric, self.sizes)
            yield differences.with_verdict(cell, self._interval(cell, theirs), self.metric)

    def _interval(self, cell: Cell, theirs: Cell) -> Interval | None:
        splits = self.benchmark.splits
        if not splits.has_one_test_set:
            return differences.resplit_interval(cell, theirs, self.metric, self.sizes)
        answers = self.answers[cell.method], self.answers[theirs.method]
        return differences.fixed_rows_interval(*answers, self.metric, Seed(splits.seed), splits.test_groups)


def measures_of(results: Sequence[BenchmarkResult]) -> dict[str, Any]:
    """For a record's provenance."""
    splits = [one.benchmark.splits for one in results]
    grouped = [one.setup.dataset for one in splits if one.has_one_test_set and one.table.groups is not None]
    return ({"groups_resampled": grouped} if grouped else {}) | {
        "cpu_seconds": {one.benchmark.dataset: one.cpu_seconds() for one in results},
        "sizes": {one.benchmark.dataset: one.sizes.model_dump(mode="json", exclude_defaults=True) for one in results},
    }


def write_predictions(results: BenchmarkResult, folder: Path) -> None:
    """Lines are formatted directly, which is several times as fast as a CSV writer on millions of them."""
    splits = results.benchmark.splits
    names = np.array([csv_field(name) for name in splits.table.classes], object)

    def spelled(targets: Array) -> list[Any]:
        return list((names[targets] if len(names) else targets).tolist())

    header = ["run", "row", "method", "label", "predicted", *(csv_field(f"p_{name}") for name in splits.table.classes)]
    numbers = np.arange(len(splits.table)) if splits.table.row_numbers is None else splits.table.row_numbers
    test_rows = [numbers[splits.test_rows(run)].tolist() for run in range(results.benchmark.runs)]
    with atomic_write(folder / PREDICTIONS_FILE) as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        packed.write(",".join(header).encode() + b"\n")
        for method, runs in results.answers.items():
            for run, (answered, rows) in enumerate(zip(runs, test_rows, strict=True)):
                columns = [rows, [csv_field(method)] * len(rows), spelled(answered.labels), spelled(answered.predicted)]
                chances = "," * len(names)
                if answered.probabilities is not None:
                    columns += answered.probabilities.T.tolist()
                    chances = ",%.12g" * len(names)
                line = f"{run},%d,%s,%s,%s{chances}\n"
                packed.write("".join([line % fields for fields in zip(*columns, strict=True)]).encode())
