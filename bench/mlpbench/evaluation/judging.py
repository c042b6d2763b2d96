"""A contest's outcomes as the cells and series of a record."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.evaluation.contest import Contest, Outcomes
from mlpbench.folds import deal_folds
from mlpbench.methods.registry import family_of
from mlpbench.metrics import METRICS, Metric, Predictions
from mlpbench.records.record import Cell, Failure, Interval
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap, percent
from mlpbench.stats.intervals import Estimate, mean_interval, side_of

JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Judged:
    contest: Contest
    outcomes: Outcomes
    baseline: str
    metric: Metric  # the one that decides

    @cached_property
    def answers(self) -> dict[str, list[Predictions]]:
        """Of the methods that finished every run: a mean over some runs could not be set beside the others."""
        splits = self.contest.splits
        labels = [splits.table.targets[splits.test_rows(run)] for run in range(self.contest.runs)]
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
    def scores(self) -> dict[str, dict[str, Cell]]:
        """By method and metric."""
        return {method: {cell.metric: cell for cell in self._scores_of(method)} for method in self.answers}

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
                        method, Failure(dataset=self.contest.dataset, method=method, run=run, message=message)
                    )
        return list(failures.values())

    def series(self) -> dict[str, list[Any]]:
        """The classes; by run, what each method selected, among how many equals, and a committee's diversity."""
        classes = self.contest.splits.table.classes
        series: dict[str, list[Any]] = {"classes": list(classes)} if classes else {}
        for method in self.answers:
            reports = [outcome.report for outcome in self.outcomes[method]]
            if any(report.selected for report in reports):
                series[f"selected/{family_of(method)}"] = [report.selected for report in reports]
            if reports[0].diversity:
                series[f"diversity/{family_of(method)}"] = [report.diversity for report in reports]
            if any(report.ties > 1 for report in reports):
                series[f"ties/{method}"] = [report.ties for report in reports]
            if any(report.tied_votes for report in reports):
                series[f"tied_votes/{method}"] = [report.tied_votes for report in reports]
        return series

    def cpu_seconds(self) -> dict[str, float]:
        """The mean for one run."""
        means = {method: np.mean([one.report.seconds for one in self.outcomes[method]]) for method in self.answers}
        return {method: float(f"{seconds:.3g}") for method, seconds in means.items()}

    def _scores_of(self, method: str) -> Iterator[Cell]:
        selections = Counter(tuple(outcome.report.selected.items()) for outcome in self.outcomes[method])
        ((most_often, _),) = selections.most_common(1)
        metrics = [metric for metric in METRICS.values() if metric.task == self.metric.task]
        for metric in metrics:
            values = [value for answered in self.answers[method] if (value := metric.measure(answered)) is not None]
            if len(values) == self.contest.runs:
                cell = Cell.of(None, self.contest.dataset, method, metric.name, values)
                yield cell.but(params=dict(most_often)) if metric is metrics[0] else cell

    def _difference(self, method: str) -> Iterator[Cell]:
        """The deciding metric minus the baseline's, if both have it."""
        ours, theirs = (self.scores.get(name, {}).get(self.metric.name) for name in (method, self.baseline))
        if method == self.baseline or ours is None or theirs is None:
            return
        if self.metric.by_row:
            runs = [float(percent(by_row)) for by_row in self._gains_by_row(method)]
        else:
            runs = np.subtract(ours.runs, theirs.runs).tolist()
        cell = Cell.of(None, self.contest.dataset, method, "difference", runs)
        interval, verdict = self._interval(cell), "cannot tell"
        if interval:
            below, above = ("hurts", "helps") if self.metric.direction > 0 else ("helps", "hurts")
            verdict = side_of(interval, 0, below=below, around=verdict, above=above)
        yield cell.but(interval=interval, verdict=verdict)

    def _gains_by_row(self, method: str) -> list[Any]:
        pairs = zip(self.answers[method], self.answers[self.baseline], strict=True)
        marks = self.metric.by_row
        assert marks
        return [marks(ours).astype(np.int8) - marks(theirs) for ours, theirs in pairs]

    def _interval(self, difference: Cell) -> Interval | None:
        splits, runs = self.contest.splits, self.contest.runs
        rows = float(np.mean([len(answered.labels) for answered in self.answers[self.baseline]]))
        if not splits.has_fixed_test or runs == 1:
            if difference.std == 0:
                # A few runs can agree by chance, and no score is finer than one test row.
                score = self.scores[self.baseline][self.metric.name].mean
                difference = difference.but(std=self.metric.of_one_row(rows, score))
            return mean_interval(difference, test_to_train=rows / (len(splits.table) - rows))
        if not self.metric.by_row:
            return self._jackknife(difference).interval
        bootstrap = Bootstrap(runs, int(rows), Seed(splits.seed).child("bootstrap"))
        return bootstrap.estimate(bootstrap.percent(np.array(self._gains_by_row(difference.method)))).interval

    def _jackknife(self, difference: Cell) -> Estimate:
        """For shared test rows and a metric that is no mean over rows: leave out one block of them at a time."""
        splits = self.contest.splits
        metric, labels = self.metric.measure, splits.table.labels[splits.test_rows(0)]
        blocks = min(JACKKNIFE_BLOCKS, len(labels))
        block_of = deal_folds(labels, blocks, Seed(self.contest.splits.seed).child("jackknife"))

        def mean_without(method: str, block: int) -> float:
            values = [metric(answered.take(block_of != block)) for answered in self.answers[method]]
            return float(np.mean(np.array(values, float)))

        left_out = [mean_without(difference.method, one) - mean_without(self.baseline, one) for one in range(blocks)]
        from_rows = (blocks - 1) * float(np.nanvar(left_out)) if blocks > 1 else 0.0
        over_runs = Estimate.of_mean(difference.runs)
        return Estimate(
            difference.mean, math.sqrt(from_rows + over_runs.error**2), min(over_runs.freedom, max(blocks - 1, 1))
        )
