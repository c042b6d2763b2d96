"""`compare`: every method on one table, with all selection inside each split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from mlpbench.arrays import IntArray
from mlpbench.data.source import AnySource
from mlpbench.errors import RunError
from mlpbench.evaluation.contest import Contest
from mlpbench.evaluation.outcomes import Outcome
from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
from mlpbench.evaluation.splits import Splits
from mlpbench.experiments.experiment import Experiment, Runs
from mlpbench.methods.grid import GRIDS, Grid
from mlpbench.methods.method import Method
from mlpbench.methods.registry import METHODS, resolve
from mlpbench.methods.run import Space
from mlpbench.papers.smoothing.cells import CONTROL_NOTE, EDR_NOTE
from mlpbench.records.record import Cell, Failure, Interval, MethodEntry, Record
from mlpbench.runner.runner import Runner
from mlpbench.schema import Model
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap, percent
from mlpbench.stats.intervals import mean_interval, side_of

# What a record of format 1 ran. It does not list them.
_FORMAT_1_RULES = ("best", "average", "weighted", "probability", "product", "vote")
FORMAT_1_METHODS = (
    *("mlp", "mlp_st", "mlp_continued", "edr", "majority", "logistic"),
    *(f"{ensemble}/{rule}" for ensemble in ("init", "subsets") for rule in _FORMAT_1_RULES),
)


class Contenders(Model):
    """What the net methods select from."""

    sizes: tuple[PositiveInt, ...] = Field(default=(4, 8, 16), min_length=1)
    learning_rates: tuple[PositiveFloat, ...] = Field(default=(0.001, 0.01), min_length=1)
    grid: Grid = GRIDS["quick"]
    members: PositiveInt = 5

    def space(self, setup: TableSetup) -> Space:
        return Space(self.sizes, self.sizes, setup.edr_r, self.grid, self.members, self.learning_rates)


class Compare(Experiment):
    name: ClassVar[str] = "compare"
    file: AnySource
    runs: Runs
    setup: TableSetup
    contenders: Contenders = Contenders()
    methods: tuple[str, ...] = FORMAT_1_METHODS

    def checksums(self) -> dict[str, str]:
        return {self.setup.dataset: self.file.table.checksum}

    def label(self) -> str:
        return f"compare-{self.file.stem}"

    def seen_from(self, directory: object) -> Self:
        return self.but(file=self.file.seen_from(directory))

    def defining_settings(self) -> dict[str, Any]:
        """Methods may come and go, and the schedule's rate is an outcome: `contenders` has the rates to try."""
        rates = self.contenders.learning_rates
        unselected = self._at_rate(rates[0] if len(rates) == 1 else PLAIN_SCHEDULE.learning_rate)
        return unselected.model_dump(mode="json", exclude={"methods"})

    def contest(self) -> Contest:
        methods = [METHODS[name] for name in resolve(["mlp", *self.methods])]
        splits = Splits(self.file.table, self.setup, self.seed)
        return Contest(splits, methods, self.contenders.space(self.setup), self.runs)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        contest = self.contest()
        outcomes = contest.play(runner)
        failures = [
            Failure(dataset=contest.dataset, method=method, run=run, message=outcome.account.failure)
            for method, runs in outcomes.items()
            for run, outcome in enumerate(runs)
            if outcome.account.failure
        ]
        for failure in failures:
            if failure.method == "mlp":
                raise RunError(failure.message)
            outcomes.pop(str(failure.method), None)
        labels = np.array([self.file.table.labels[contest.splits.test_rows(run)] for run in range(self.runs)])
        selected = {method: [one.account.selected for one in runs] for method, runs in outcomes.items()}
        ((rate, _),) = Counter(params["learning_rate"] for params in selected["mlp"]).most_common(1)
        return Record(
            experiment=self.name,
            settings=self._at_rate(rate).model_dump(mode="json"),
            methods={method.name: _entry(method, contest.space) for method in contest.suited},
            cells=[cell for method in outcomes for cell in self._cells(method, outcomes, labels)],
            failures=failures,
            series={
                "classes": list(self.file.table.classes),
                **{f"selected/{method}": runs for method, runs in selected.items() if any(runs)},
            },
            notes={"compare": self._notes(contest)},
            provenance=self.file.whereabouts(),
        )

    def _at_rate(self, rate: Any) -> Self:
        return self.but(setup=self.setup.but(schedule=replace(self.setup.schedule, learning_rate=rate)))

    def _cells(self, method: str, outcomes: dict[str, list[Outcome]], labels: IntArray) -> list[Cell]:
        right = np.array([one.predicted for one in outcomes[method]]) == labels
        mlp_right = np.array([one.predicted for one in outcomes["mlp"]]) == labels
        balanced = [
            100 * np.mean([marks[truth == label].mean() for label in np.unique(truth)])
            for marks, truth in zip(right, labels, strict=True)
        ]
        chosen = Counter(tuple(one.account.selected.items()) for one in outcomes[method]).most_common(1)[0][0]
        dataset = self.setup.dataset
        cells = [
            Cell.of(None, dataset, method, "accuracy", percent(right), **dict(chosen)),
            Cell.of(None, dataset, method, "balanced_accuracy", balanced),
        ]
        if method == "mlp":
            return cells
        by_row = right.astype(np.int8) - mlp_right
        difference = Cell.of(None, dataset, method, "difference", percent(by_row))
        interval = self._interval(difference, by_row)
        verdict = (
            side_of(interval, 0, below="hurts", around="cannot tell", above="helps") if interval else "cannot tell"
        )
        return [*cells, difference.but(interval=interval, verdict=verdict)]

    def _interval(self, difference: Cell, by_row: IntArray) -> Interval | None:
        runs, rows = by_row.shape
        if self.setup.split == "random" or runs == 1:
            if difference.std == 0:
                # A few runs can agree by chance, and no score is finer than one test row.
                difference = difference.but(std=100 / rows)
            return mean_interval(difference, test_to_train=rows / (len(self.file.table) - rows))
        bootstrap = Bootstrap(runs, rows, Seed(self.seed).child("bootstrap"))
        return bootstrap.estimate(bootstrap.percent(by_row)).interval

    def _notes(self, contest: Contest) -> list[str]:
        fixed = self.setup.split == "fixed"
        how = "a paired bootstrap over runs and test rows" if fixed else "the Nadeau-Bengio corrected t"
        intervals = f"Intervals come from {how}, uncorrected for the number of methods."
        skipped = contest.obstacles.get("mlp_st")
        return [
            intervals if self.runs > 1 else "One run gives no interval.",
            "Sizes, rates and smoothing are selected on a 20% holdout of each run's training rows.",
            f"Smoothing is skipped: {skipped}." if skipped else CONTROL_NOTE,
            EDR_NOTE,
        ]


def _entry(method: Method, space: Space) -> MethodEntry:
    settings: Sequence[Any] = method.settings(space)
    candidates = {axis: sorted({getattr(one, axis) for one in settings}) for axis in settings[0]._fields}
    if method.takes_mlps_rate:
        candidates["learning_rate"] = list(space.learning_rates)
    return MethodEntry(about=method.about, candidates=candidates, fixed=method.fixed_values(space))
