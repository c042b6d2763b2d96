"""A benchmark's fold results as the cells and series of a record."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.benchmark.benchmark import Benchmark, FoldResults
from mlpbench.benchmark.scores import Scores
from mlpbench.benchmark.statistics.differences import Sizes, difference, resplit_interval, with_verdict
from mlpbench.core.arrays import BoolArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.metrics import Metric, Predictions
from mlpbench.core.records.record import Cell, Failure, Interval
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.bootstrap import Bootstrap
from mlpbench.core.stats.intervals import Estimate

JACKKNIFE_BLOCKS = 20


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
    def sizes(self) -> Sizes:
        splits, runs = self.benchmark.splits, range(self.benchmark.runs)
        return Sizes(
            rows=len(splits.table),
            test_rows=[len(splits.test_rows(run)) for run in runs],
            earlier_rows=[len(splits.known_rows(period)) for period in range(len(splits.periods))],
        )

    def cells(self) -> list[Cell]:
        return [
            cell for method, scores in self.scores.items() for cell in (*scores.values(), *self._difference(method))
        ]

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

    def _difference(self, method: str) -> Iterator[Cell]:
        """The deciding metric minus the baseline's, if both have it."""
        ours, theirs = (self.scores.get(name, {}).get(self.metric.name) for name in (method, self.baseline))
        if method != self.baseline and ours and theirs:
            cell = difference(ours, theirs, self.metric, self.sizes)
            yield with_verdict(cell, self._interval(cell, theirs), self.metric)

    def _interval(self, cell: Cell, theirs: Cell) -> Interval | None:
        splits, runs, marks = self.benchmark.splits, self.benchmark.runs, self.metric.by_row
        if not splits.has_one_test_set or runs == 1:
            return resplit_interval(cell, theirs, self.metric, self.sizes)
        if not marks:
            return self._jackknife(cell)
        pairs = zip(self.answers[cell.method], self.answers[self.baseline], strict=True)
        gains = np.array([marks(first).astype(np.int8) - marks(second) for first, second in pairs])
        bootstrap = Bootstrap(runs, self.sizes.test_rows[0], Seed(splits.seed).child("bootstrap"))
        return bootstrap.estimate(bootstrap.percent(gains)).interval

    def _jackknife(self, cell: Cell) -> Interval | None:
        """For shared test rows and a metric that is no mean over rows: leave out one block of them at a time."""
        splits = self.benchmark.splits
        metric, labels = self.metric.measure, splits.table.labels[splits.test_rows(0)]
        blocks = min(JACKKNIFE_BLOCKS, len(labels))
        block_of = assign_folds(labels, blocks, Seed(self.benchmark.splits.seed).child("jackknife"))

        def mean_without(method: str, block: int) -> float:
            values = [metric(answered.take(block_of != block)) for answered in self.answers[method]]
            return float(np.mean(np.array(values, float)))

        left_out = [mean_without(cell.method, one) - mean_without(self.baseline, one) for one in range(blocks)]
        if np.isnan(left_out).any():
            return None  # the metric rests on one block, as AUC does on a class's only row
        from_rows = (blocks - 1) * float(np.var(left_out)) if blocks > 1 else 0.0
        over_runs = Estimate.of_mean(cell.runs)
        freedom = min(over_runs.freedom, max(blocks - 1, 1))
        return Estimate(cell.mean, math.sqrt(from_rows + over_runs.error**2), freedom).interval


def measures_of(results: Sequence[BenchmarkResult]) -> dict[str, Any]:
    """For a record's provenance."""
    return {
        "cpu_seconds": {one.benchmark.dataset: one.cpu_seconds() for one in results},
        "sizes": {one.benchmark.dataset: one.sizes.model_dump(mode="json", exclude_defaults=True) for one in results},
    }
