"""Train every candidate of each method in every run, and select across the runs, as the smoothing paper does."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlpbench.benchmark.splits import Split, Splits
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.records.record import Params
from mlpbench.core.runner.runner import Checkpoints, Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.methods.method import Method, OneNet, Run, SearchSpace, params_of
from mlpbench.methods.mlp import MLP, Size, share_mlp, shared_mlp
from mlpbench.methods.selection import SettingRanks, rank, train_candidates
from mlpbench.nets.net import Fit, Net

SCORES = ("validation_accuracy", "validation_error", "test_accuracy", "best_epoch")
SELECTION_DRAWS = 100

LONG_JOB = 5e9  # nets times rows times epochs, which is about 30,000 of Ripley's nets


class WinnerRun(NamedTuple):
    """The selected setting in one run."""

    answers: IntArray  # on the test rows
    curves: FloatArray | None  # [epoch, (training, validation)], of a second training
    best_epoch: int


@dataclass(frozen=True, eq=False)
class SearchScores:
    """A candidate is one of the settings at one of the rates. They are numbered rate by rate."""

    settings: Sequence[Any]
    rates: Sequence[float]
    scores: FloatArray  # [candidate, run, score], in the order of SCORES; NaN where a net diverged
    winner_runs: list[WinnerRun] = field(default_factory=list)  # if it was examined

    def __len__(self) -> int:
        return len(self.scores)

    def at(self, index: int) -> tuple[Any, float]:
        rate, setting = divmod(index, len(self.settings))
        return self.settings[setting], self.rates[rate]

    def score(self, name: str) -> FloatArray:
        return self.scores[..., SCORES.index(name)]

    def params(self, index: int) -> Params:
        setting, rate = self.at(index)
        return params_of(setting) | ({"learning_rate": rate} if len(self.rates) > 1 else {})

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        """By axis, each candidate's value."""
        rows = (
            [tuple(params_of(one).values()) for one in self.settings]
            if hasattr(self.settings[0], "params")
            else self.settings
        )
        columns = [column * len(self.rates) for column in zip(*rows, strict=True)]
        columns.append(tuple(rate for rate in self.rates for _ in self.settings))
        return dict(zip(self.params(0), columns, strict=False))

    @cached_property
    def ranking(self) -> SettingRanks:
        keys = self.settings if len(self.rates) == 1 else [self.at(index) for index in range(len(self))]
        return rank(keys, self.score("validation_accuracy"), self.score("validation_error"), min(self.rates))

    def winners_among(self, counts: Sequence[IntArray]) -> IntArray:
        """For each resample, which says how often it takes each run. Ties go by the rank on all runs."""
        order = self.ranking.order
        on_validation = self.score("validation_accuracy")[order]
        return order[[(on_validation @ taken).round(6).argmax() for taken in counts]]

    def selection_spread(self) -> float:
        """The standard deviation of the winner's mean test accuracy, if resampled runs select it."""
        runs = self.scores.shape[1]
        draws = Seed(0).child("selection").integers(runs, SELECTION_DRAWS, runs)
        winners = self.winners_among([np.bincount(draw, minlength=runs) for draw in draws])
        return round(float(self.score("test_accuracy")[winners].mean(axis=1).std()), 6)

    def selection_curve(self) -> list[list[float]]:
        """For k of 1, 2, 4 and so on up to all: k, and the winner's mean validation and test accuracy among k."""
        ranked = self.scores[self.ranking.order][..., [0, 2]].mean(axis=1)
        sizes = dict.fromkeys([*(2**power for power in range(len(ranked).bit_length())), len(ranked)])
        return [[k, *(chances_to_win(len(ranked), k)[:, None] * ranked).sum(axis=0).round(8).tolist()] for k in sizes]


def chances_to_win(candidates: int, drawn: int) -> FloatArray:
    """For each rank, best first, the chance that it is the best of that many drawn at random."""
    left = np.arange(candidates, 0, -1)
    none_so_far = np.cumprod(np.r_[1, ((left - drawn) / left).clip(0)[:-1]])
    return np.asarray(none_so_far * drawn / left)


class Design(NamedTuple):
    """A method held to some of its settings."""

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

    def plan(self) -> dict[str, Design]:
        """One run's tasks at one rate by name, apart from the MLPs."""
        run = self.first_run()
        return {
            batch.name: Design(method, batch.settings)
            for method in self.methods
            for batch in method.batches(run, method.settings(self.space))
        }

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
        later = [name for name, design in plan.items() if design.method.builds_on_mlps]

        def task(place: tuple[float, int], name: str, mlps: Sequence[Fit]) -> Task[dict[str, Array]]:
            nets, is_users = len(plan[name].settings), plan[name].method.is_users
            return Task(_score_design, (self, place, plan[name], mlps), nets, _task_name(place, name), True, is_users)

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
        plan = {f"mlp-{n}": Design(MLP, [Size(n)]) for n in self.space.sizes} | plan
        found = {method.name: self._search_scores(method, plan, results) for method in (MLP, *self.methods)}
        for method in (one for one in (MLP, *self.methods) if one.name in examined):
            setting, rate = found[method.name].at(found[method.name].ranking.winner)
            again = [Task(_examine, (self, at, method, setting, mlps[at])) for at in places if at[0] == rate]
            found[method.name].winner_runs.extend(runner.run(f"{dataset}: the winners", again))
        return found

    def _search_scores(
        self, method: Method, plan: dict[str, Design], results: dict[str, dict[str, Array]]
    ) -> SearchScores:
        parts = {name: design for name, design in plan.items() if design.method is method}
        settings = [setting for part in parts.values() for setting in part.settings]
        scores = np.empty((len(self.rates) * len(settings), self.runs, len(SCORES)))
        for run in range(self.runs):
            names = [_task_name((rate, run), name) for rate in self.rates for name in parts]
            scores[:, run] = np.concatenate([results[name]["scores"] for name in names])
        return SearchScores(settings, self.rates, scores)

    def _as_fit(self, result: dict[str, Array], rate: float) -> Fit:
        net = Net(result["hidden_weights"], result["output_weights"], "tanh", self.space.output)
        best_epoch, epochs = result["epochs"].tolist()
        return Fit(net, best_epoch, epochs, float(result["error"]), rate)


def _task_name(place: tuple[float, int], name: str) -> str:
    return f"run{place[1]}-{place[0]}-{name}"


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
        "scores": _scores(Design(MLP, [Size(n)]), run, split),
        "hidden_weights": fit.net.hidden_weights,
        "output_weights": fit.net.output_weights,
        "epochs": np.array([fit.best_epoch, fit.epochs]),
        "error": np.array(fit.validation_error),
    }


def _score_design(search: Search, place: tuple[float, int], design: Design, mlps: Sequence[Fit]) -> dict[str, Array]:
    work = sum(search.net_counts.values()) * len(search.splits.known_rows(0)) * search.splits.setup.schedule.max_epochs
    run, split = _run_at(search, place, mlps, is_long_job=work >= LONG_JOB)
    return {"scores": _scores(design, run, split)}


def _scores(design: Design, run: Run, split: Split) -> FloatArray:
    """[setting, score]."""
    candidates = train_candidates(design.method, run, design.settings)
    on_test, errors = candidates.accuracies(split.test), candidates.validation_errors
    scores = np.column_stack([candidates.validation_accuracies, errors, on_test, candidates.best_epochs])
    scores[np.isnan(errors)] = np.nan
    return scores


def _examine(search: Search, place: tuple[float, int], method: Method, setting: Any, mlps: Sequence[Fit]) -> WinnerRun:
    run, split = _run_at(search, place, mlps, keeps_curves=True)
    winner = train_candidates(method, run, [setting]).winner()
    assert isinstance(winner.predictor, OneNet)
    return WinnerRun(winner.predictor.predict(split.test.x), winner.predictor.curves, winner.best_epoch)
