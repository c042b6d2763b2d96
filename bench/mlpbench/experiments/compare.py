"""`compare`: every method on a user's own file, with all selection inside each split."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from mlpbench.arrays import IntArray
from mlpbench.data.dataset import Table
from mlpbench.data.files.source import FileSource
from mlpbench.evaluation.estimate import Estimate, lane_seconds, wide_epoch_seconds
from mlpbench.evaluation.trials import prepare
from mlpbench.experiments.experiment import Experiment, Runs
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.methods.committee.members import consult, similarities_of, train_committee
from mlpbench.methods.committee.rules import RULES
from mlpbench.methods.edr import train_edr
from mlpbench.methods.grid import GRIDS, Grid
from mlpbench.methods.mlp import classify, train_mlp
from mlpbench.methods.selection import best_fit, search_smoothed
from mlpbench.papers.smoothing.cells import CONTROL_NOTE, EDR_NOTE
from mlpbench.records.record import Cell, Interval, Model, Params, Record
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap
from mlpbench.stats.intervals import mean_interval, side_of, t_interval
from mlpbench.training.net import Fit, Rows, Trial

ENSEMBLES = ("init", "subsets")


class Contenders(Model):
    sizes: tuple[PositiveInt, ...] = Field(default=(4, 8, 16), min_length=1)
    learning_rates: tuple[PositiveFloat, ...] = Field(default=(0.001, 0.01), min_length=1)
    grid: Grid = GRIDS["quick"]
    members: PositiveInt = 5


@dataclass(frozen=True, eq=False)
class Outcome:
    """One split."""

    labels: IntArray
    answers: dict[str, IntArray]
    selected: dict[str, Params]


class Compare(Experiment):
    name: ClassVar[str] = "compare"
    file: FileSource
    runs: Runs
    setup: SmoothingSetup
    contenders: Contenders = Contenders()

    def checksums(self) -> dict[str, str]:
        return {self.setup.dataset: self.file.table.checksum}

    def label(self) -> str:
        return f"compare-{self.file.stem}"

    def estimate(self) -> Estimate:
        trial, contenders = prepare(self.file.table, self.setup, self.seed, 0).trial, self.contenders
        mlps = [wide_epoch_seconds(trial, n) for n in contenders.sizes]
        edrs = [wide_epoch_seconds(trial, n, r) for n in contenders.sizes for r in self.setup.edr_r]
        epoch = sum(mlps) * len(contenders.learning_rates) + sum(edrs) + max(mlps) * (contenders.members + 1)
        seconds = epoch * trial.schedule.max_epochs + (
            lane_seconds(trial, contenders.grid) if trial.classes == 2 else 0
        )
        return Estimate(seconds * self.runs, trial.schedule.patience is not None)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        table, contenders = self.file.table, self.contenders
        nets = len(contenders.sizes) * (len(contenders.learning_rates) + len(self.setup.edr_r)) + 2 * contenders.members
        nets += len(contenders.grid) + len(contenders.grid.starts) if len(table.classes) == 2 else 0
        tasks = [Task(_run, (table, self.setup, contenders, self.seed, run), nets) for run in range(self.runs)]
        outcomes = runner.run(table.name, tasks)
        return Record(
            experiment=self.name,
            cells=[cell for method in outcomes[0].answers for cell in self._cells(method, outcomes)],
            series={
                "classes": list(table.classes),
                **{f"selected/{method}": [one.selected[method] for one in outcomes] for method in outcomes[0].selected},
            },
            notes={"compare": self._notes()},
            provenance=self.file.whereabouts(),
        )

    def _cells(self, method: str, outcomes: list[Outcome]) -> list[Cell]:
        right, mlp_right = (np.array([one.answers[name] == one.labels for one in outcomes]) for name in (method, "mlp"))
        balanced = [
            100 * np.mean([marks[one.labels == label].mean() for label in np.unique(one.labels)])
            for marks, one in zip(right, outcomes, strict=True)
        ]
        chosen = Counter(tuple(one.selected.get(method, {}).items()) for one in outcomes).most_common(1)[0][0]
        rows, dataset = right.shape[1], self.setup.dataset
        cells = [
            Cell.of(None, dataset, method, "accuracy", 100 * right.sum(axis=1) / rows, **dict(chosen)),
            Cell.of(None, dataset, method, "balanced_accuracy", balanced),
        ]
        if method == "mlp":
            return cells
        difference = Cell.of(
            None, dataset, method, "difference", 100 * (right.sum(axis=1) - mlp_right.sum(axis=1)) / rows
        )
        interval = self._interval(difference, right.astype(np.int8) - mlp_right)
        verdict = side_of(interval, 0, ("hurts", "cannot tell", "helps")) if interval else "cannot tell"
        return [*cells, difference.but(interval=interval, verdict=verdict)]

    def _interval(self, difference: Cell, by_row: IntArray) -> Interval | None:
        runs, rows = by_row.shape
        if not self.file.test or runs == 1:
            if difference.std == 0:
                # A few runs can agree by chance, and no score is finer than one test row.
                difference = difference.but(std=100 / rows)
            return mean_interval(difference, test_to_train=rows / (len(self.file.table) - rows))
        draws = Bootstrap(runs, rows, Seed(self.seed).child("bootstrap")).percent(by_row)
        return t_interval(difference.mean, float(draws[1:].std(ddof=1)), runs - 1)

    def _notes(self) -> list[str]:
        classes = len(self.file.table.classes)
        how = "a paired bootstrap over runs and test rows" if self.file.test else "the Nadeau-Bengio corrected t"
        return [
            f"Intervals come from {how}, uncorrected for the number of methods."
            if self.runs > 1
            else "One run gives no interval.",
            "Sizes, rates and smoothing are selected on a 20% holdout of each run's training rows.",
            CONTROL_NOTE
            if classes == 2
            else f"Smoothing is skipped: the paper is binary, and there are {classes} classes.",
            EDR_NOTE,
        ]


def _run(table: Table, setup: SmoothingSetup, contenders: Contenders, seed: int, run: int) -> Outcome:
    prepared, sizes = prepare(table, setup, seed, run), contenders.sizes
    at_rate = {
        rate: replace(prepared.trial, schedule=replace(setup.schedule, learning_rate=rate))
        for rate in contenders.learning_rates
    }
    mlps = {(n, rate): train_mlp(trial, n) for n in sizes for rate, trial in at_rate.items()}
    (size, rate), mlp = best_fit(prepared.trial, mlps)
    trial, x = at_rate[rate], prepared.test.x
    winners: dict[str, tuple[Params, Fit]] = {"mlp": ({"n": size}, mlp)}
    if trial.classes == 2:
        starts = {n: (mlps.get((n, rate)) or train_mlp(trial, n)) for n in contenders.grid.sizes}
        smoothed, continued = search_smoothed(trial, starts, contenders.grid)
        setting, fit = best_fit(trial, smoothed)
        winners["mlp_st"] = setting._asdict(), fit
        (n_st, activation), fit = best_fit(trial, continued)
        winners["mlp_continued"] = {"n_st": n_st, "activation": activation}, fit
    (n, r), fit = best_fit(trial, {(n, r): train_edr(trial, n, r) for n in sizes for r in setup.edr_r})
    winners["edr"] = {"n": n, "r": r}, fit
    answers = {method: classify(fit.net, x) for method, (_, fit) in winners.items()}
    for ensemble in ENSEMBLES:
        members = train_committee(trial, size, ensemble, contenders.members)
        opinions = consult(
            [member.code for member in members],
            similarities_of(members, x),
            similarities_of(members, trial.validation.x),
            trial.validation.labels,
        )
        answers |= {f"{ensemble}/{rule}": opinions.decide(rule) for rule in RULES}
    selected: dict[str, Params] = {method: {**params, "learning_rate": rate} for method, (params, _) in winners.items()}
    return Outcome(prepared.test.labels, answers | _yardsticks(trial, prepared.test), selected)


def _yardsticks(trial: Trial, test: Rows) -> dict[str, IntArray]:
    """Neither needs a holdout, so both learn from all the training rows."""
    from sklearn.linear_model import LogisticRegression

    x = np.concatenate([trial.train.x, trial.validation.x], dtype=np.float64)
    labels = np.concatenate([trial.train.labels, trial.validation.labels])
    # A tight tolerance, so that the answers do not hang on where the solver happened to stop.
    logistic = LogisticRegression(max_iter=10_000, tol=1e-8).fit(x, labels)
    return {
        "majority": np.full(len(test), np.bincount(labels).argmax()),
        "logistic": logistic.predict(test.x),
    }
