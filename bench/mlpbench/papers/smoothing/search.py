"""Train every candidate of each method in every run, and select across the runs, as the smoothing paper does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.benchmark.splits import Split, Splits
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.records.record import Params
from mlpbench.core.runner.checkpoints import Checkpoints
from mlpbench.core.runner.runner import Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.methods.method import Method
from mlpbench.methods.mlp import MLP, Size, share_mlp, shared_mlp
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import SettingRanks, rank, train_candidates
from mlpbench.nets.net import Fit, Net

SCORES = ("validation_accuracy", "validation_error", "test_accuracy", "best_epoch")
SELECTION_DRAWS = 100
LONG_JOB = 5e9  # nets times rows times epochs, which is about 30,000 of Ripley's nets


@dataclass(frozen=True, eq=False)
class SearchScores:
    """One method's settings and their scores."""

    settings: Sequence[Any]
    scores: FloatArray  # [setting, run, score], in the order of SCORES; NaN where a net diverged
    learning_rate: float

    def score(self, name: str) -> FloatArray:
        return self.scores[..., SCORES.index(name)]

    def params(self, index: int) -> Params:
        return dict(self.settings[index]._asdict())

    @cached_property
    def ranking(self) -> SettingRanks:
        accuracies, errors = self.score("validation_accuracy"), self.score("validation_error")
        return rank(self.settings, accuracies, errors, self.learning_rate)

    def selection_spread(self) -> float:
        """The standard deviation of the winner's mean test accuracy, if resampled runs select it."""
        order, runs = self.ranking.order, self.scores.shape[1]
        on_validation, on_test = self.score("validation_accuracy")[order], self.score("test_accuracy")[order]
        draws = Seed(0).child("selection").integers(runs, SELECTION_DRAWS, runs)
        winners = [(on_validation @ np.bincount(draw, minlength=runs)).round(6).argmax() for draw in draws]
        return round(float(on_test[winners].mean(axis=1).std()), 6)


@dataclass(frozen=True, eq=False)
class Share:
    """One method's part in a task."""

    method: Method
    settings: Sequence[Any]


@dataclass(frozen=True, eq=False)
class Search:
    splits: Splits
    methods: Sequence[Method]  # beside the MLP, which is always trained
    space: SearchSpace
    runs: int

    @property
    def mlp_sizes(self) -> list[int]:
        """Of the MLPs to train: as candidates, auxiliary nets or starting points."""
        return sorted({*self.space.sizes, *self.space.grid.sizes})

    @cached_property
    def net_counts(self) -> dict[str, int]:
        per_run = {method.name: len(method.settings(self.space)) for method in self.methods}
        return {name: count * self.runs for name, count in ({MLP.name: len(self.mlp_sizes)} | per_run).items()}

    def plan(self) -> dict[str, list[Share]]:
        """One run's tasks by name, apart from the MLPs."""
        first_run = Run(self.splits.of_run(0).trial, self.space)
        plan: dict[str, list[Share]] = {}
        for method in self.methods:
            for batch in method.batches(first_run, method.settings(self.space)):
                plan.setdefault(batch.name, []).append(Share(method, batch.settings))
        return plan

    def compile(self, say: Callable[[str], None]) -> None:
        for method in self.methods:
            method.compile(len(self.splits.table.classes), say)

    def run(self, runner: Runner, checkpoints: Checkpoints | None = None) -> dict[str, SearchScores]:
        """The scores by method."""
        self.compile(runner.say)
        plan, runs, dataset = self.plan(), range(self.runs), self.splits.table.name
        later = [name for name, shares in plan.items() if shares[0].method.builds_on_mlps]
        first = [name for name in plan if name not in later]

        def task(run: int, name: str, mlps: Sequence[Fit]) -> Task[dict[str, Array]]:
            nets = sum(len(share.settings) for share in plan[name])
            return Task(_score_shares, (self, run, plan[name], mlps), nets, f"run{run}-{name}", may_borrow_cores=True)

        def results_of(title: str, tasks: list[Task[dict[str, Array]]]) -> dict[str, dict[str, Array]]:
            results = runner.run(f"{dataset}: {title}", tasks, checkpoints)
            return {task.name: result for task, result in zip(tasks, results, strict=True)}

        tasks = [task(run, name, ()) for run in runs for name in first]
        tasks += [Task(_train_mlp, (self, run, n), name=f"run{run}-mlp-{n}") for run in runs for n in self.mlp_sizes]
        results = results_of("first training", tasks)
        mlps = [[self._as_fit(results[f"run{run}-mlp-{n}"]) for n in self.mlp_sizes] for run in runs]
        # The largest nets go first, so that the last tasks are short and no core waits long.
        results |= results_of("second training", [task(run, name, mlps[run]) for name in later[::-1] for run in runs])

        mlp_plan = {f"mlp-{n}": [Share(MLP, [Size(n)])] for n in self.space.sizes}
        return {method.name: self._search_scores(method, mlp_plan | plan, results) for method in (MLP, *self.methods)}

    def _search_scores(
        self, method: Method, plan: dict[str, list[Share]], results: dict[str, dict[str, Array]]
    ) -> SearchScores:
        shares = {name: share for name, shares in plan.items() for share in shares if share.method is method}
        settings = [setting for share in shares.values() for setting in share.settings]
        scores = np.empty((len(settings), self.runs, len(SCORES)))
        for run in range(self.runs):
            scores[:, run] = np.concatenate([results[f"run{run}-{name}"][method.name] for name in shares])
        return SearchScores(settings, scores, self.splits.setup.schedule.learning_rate)

    def _as_fit(self, result: dict[str, Array]) -> Fit:
        net = Net(result["hidden_weights"], result["output_weights"], "tanh", self.space.output)
        best_epoch, epochs = result["epochs"].tolist()
        return Fit(net, best_epoch, epochs, float(result["error"]), self.splits.setup.schedule.learning_rate)


def _train_mlp(search: Search, number: int, n: int) -> dict[str, Array]:
    """Its scores, and the net itself for the tasks that build on it."""
    split = search.splits.of_run(number)
    run = Run(split.trial, search.space)
    fit = shared_mlp(run, n)
    return {
        MLP.name: _scores(Share(MLP, [Size(n)]), run, split),
        "hidden_weights": fit.net.hidden_weights,
        "output_weights": fit.net.output_weights,
        "epochs": np.array([fit.best_epoch, fit.epochs]),
        "error": np.array(fit.validation_error),
    }


def _score_shares(search: Search, number: int, shares: Sequence[Share], mlps: Sequence[Fit]) -> dict[str, Array]:
    split = search.splits.of_run(number)
    work = sum(search.net_counts.values()) * len(split.trial.train) * split.trial.schedule.max_epochs
    run = Run(replace(split.trial, is_long_job=work >= LONG_JOB), search.space)
    for fit in mlps:
        share_mlp(run, fit)
    return {share.method.name: _scores(share, run, split) for share in shares}


def _scores(share: Share, run: Run, split: Split) -> FloatArray:
    """[setting, score]."""
    candidates = train_candidates(share.method, run, share.settings)
    on_test, errors = candidates.accuracies(split.test), candidates.validation_errors
    scores = np.column_stack([candidates.validation_accuracies, errors, on_test, candidates.best_epochs])
    scores[np.isnan(errors)] = np.nan
    return scores
