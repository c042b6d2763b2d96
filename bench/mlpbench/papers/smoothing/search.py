"""Train every candidate of each method in every run, and select across the runs, as the smoothing paper does."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlpbench.benchmark.splits import Split, Splits
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.runner.checkpoints import Checkpoints
from mlpbench.core.runner.runner import Runner
from mlpbench.core.runner.task import Task
from mlpbench.methods.fitted import OneNet
from mlpbench.methods.method import Method
from mlpbench.methods.mlp import MLP, Size, share_mlp, shared_mlp
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import train_candidates
from mlpbench.nets.net import Fit, Net
from mlpbench.papers.smoothing.search_scores import SCORES, SearchScores, WinnerRun

LONG_JOB = 5e9  # nets times rows times epochs, which is about 30,000 of Ripley's nets


class MethodSettings(NamedTuple):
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

    @property
    def rates(self) -> tuple[float, ...]:
        return self.space.learning_rates or (self.splits.setup.schedule.learning_rate,)

    @cached_property
    def net_counts(self) -> dict[str, int]:
        per_run = {MLP.name: len(self.mlp_sizes)} | {one.name: len(one.settings(self.space)) for one in self.methods}
        return {name: count * self.runs * len(self.rates) for name, count in per_run.items()}

    def first_run(self) -> Run:
        return Run(self.splits.of_run(0).trial, self.space).at_rate(self.rates[0])

    def plan(self) -> dict[str, list[MethodSettings]]:
        """One run's tasks at one rate by name, apart from the MLPs."""
        first_run = self.first_run()
        plan: dict[str, list[MethodSettings]] = {}
        for method in self.methods:
            for batch in method.batches(first_run, method.settings(self.space)):
                plan.setdefault(batch.name, []).append(MethodSettings(method, batch.settings))
        return plan

    def compile(self, say: Callable[[str], None]) -> None:
        for method in self.methods:
            method.compile(len(self.splits.table.classes), say)

    def run(
        self, runner: Runner, checkpoints: Checkpoints | None = None, examined: Collection[str] = ()
    ) -> dict[str, SearchScores]:
        """The scores by method. The winners of those that are `examined` train once more, for their answers."""
        self.compile(runner.say)
        plan, dataset = self.plan(), self.splits.table.name
        places = [(rate, run) for rate in self.rates for run in range(self.runs)]
        later = [name for name, parts in plan.items() if parts[0].method.builds_on_mlps]

        def task(place: tuple[float, int], name: str, mlps: Sequence[Fit]) -> Task[dict[str, Array]]:
            nets, is_users = sum(len(part.settings) for part in plan[name]), plan[name][0].method.is_users
            arguments = (self, place, plan[name], mlps)
            return Task(_score_parts, arguments, nets, _task_name(place, name), True, is_users)

        def results_of(title: str, tasks: list[Task[dict[str, Array]]]) -> dict[str, dict[str, Array]]:
            results = runner.run(f"{dataset}: {title}", tasks, checkpoints)
            return {task.name: result for task, result in zip(tasks, results, strict=True)}

        tasks = [task(place, name, ()) for place in places for name in plan if name not in later]
        tasks += [
            Task(_train_mlp, (self, at, n), name=_task_name(at, f"mlp-{n}")) for at in places for n in self.mlp_sizes
        ]
        results = results_of("first training", tasks)
        mlps = {at: [self._as_fit(results[_task_name(at, f"mlp-{n}")], at[0]) for n in self.mlp_sizes] for at in places}
        # The largest nets go first, so that the last tasks are short and no core waits long.
        results |= results_of("second training", [task(at, name, mlps[at]) for name in later[::-1] for at in places])
        plan = {f"mlp-{n}": [MethodSettings(MLP, [Size(n)])] for n in self.space.sizes} | plan
        found = {method.name: self._search_scores(method, plan, results) for method in (MLP, *self.methods)}
        for method in (one for one in (MLP, *self.methods) if one.name in examined):
            setting, rate = found[method.name].at(found[method.name].ranking.winner)
            again = [Task(_examine, (self, at, method, setting, mlps[at])) for at in places if at[0] == rate]
            found[method.name].winner_runs.extend(runner.run(f"{dataset}: the winners", again))
        return found

    def _search_scores(
        self, method: Method, plan: dict[str, list[MethodSettings]], results: dict[str, dict[str, Array]]
    ) -> SearchScores:
        parts = {name: part for name, its in plan.items() for part in its if part.method is method}
        settings = [setting for part in parts.values() for setting in part.settings]
        scores = np.empty((len(self.rates) * len(settings), self.runs, len(SCORES)))
        for run in range(self.runs):
            names = [_task_name((rate, run), name) for rate in self.rates for name in parts]
            scores[:, run] = np.concatenate([results[name][_key(method)] for name in names])
        return SearchScores(settings, self.rates, scores)

    def _as_fit(self, result: dict[str, Array], rate: float) -> Fit:
        net = Net(result["hidden_weights"], result["output_weights"], "tanh", self.space.output)
        best_epoch, epochs = result["epochs"].tolist()
        return Fit(net, best_epoch, epochs, float(result["error"]), rate)


def _task_name(place: tuple[float, int], name: str) -> str:
    return f"run{place[1]}-{place[0]}-{name}"


def _key(method: Method) -> str:
    """In a checkpoint's archive, where a user's label could be any text."""
    return "scores" if method.is_users else method.name


def _run_at(search: Search, place: tuple[float, int], mlps: Sequence[Fit] = (), **trial: bool) -> tuple[Run, Split]:
    rate, number = place
    split = search.splits.of_run(number)
    run = Run(replace(split.trial, **trial), search.space).at_rate(rate)  # type: ignore[arg-type]
    for fit in mlps:
        share_mlp(run, fit)
    return run, split


def _train_mlp(search: Search, place: tuple[float, int], n: int) -> dict[str, Array]:
    """Its scores, and the net itself for the tasks that build on it."""
    run, split = _run_at(search, place)
    fit = shared_mlp(run, n)
    return {
        MLP.name: _scores(MethodSettings(MLP, [Size(n)]), run, split),
        "hidden_weights": fit.net.hidden_weights,
        "output_weights": fit.net.output_weights,
        "epochs": np.array([fit.best_epoch, fit.epochs]),
        "error": np.array(fit.validation_error),
    }


def _score_parts(
    search: Search, place: tuple[float, int], parts: Sequence[MethodSettings], mlps: Sequence[Fit]
) -> dict[str, Array]:
    work = sum(search.net_counts.values()) * len(search.splits.known_rows(0)) * search.splits.setup.schedule.max_epochs
    run, split = _run_at(search, place, mlps, is_long_job=work >= LONG_JOB)
    return {_key(part.method): _scores(part, run, split) for part in parts}


def _scores(part: MethodSettings, run: Run, split: Split) -> FloatArray:
    """[setting, score]."""
    candidates = train_candidates(part.method, run, part.settings)
    on_test, errors = candidates.accuracies(split.test), candidates.validation_errors
    scores = np.column_stack([candidates.validation_accuracies, errors, on_test, candidates.best_epochs])
    scores[np.isnan(errors)] = np.nan
    return scores


def _examine(search: Search, place: tuple[float, int], method: Method, setting: Any, mlps: Sequence[Fit]) -> WinnerRun:
    run, split = _run_at(search, place, mlps, keeps_curves=True)
    winner = train_candidates(method, run, [setting]).winner()
    assert isinstance(winner.predictor, OneNet)
    return WinnerRun(winner.predictor.predict(split.test.x), winner.predictor.curves, winner.best_epoch)
