"""Methods against each other on tables, with all selection inside each run. Finished work is kept and reused."""

import hashlib
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

from threadpoolctl import ThreadpoolController

from mlpbench.evaluation.estimate import describe, reference_seconds, slowness
from mlpbench.evaluation.outcomes import Outcome, evaluate
from mlpbench.evaluation.splits import Splits
from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.core.method import Encoding, Method
from mlpbench.methods.core.run import Run, Space
from mlpbench.methods.registry import family_of
from mlpbench.runner.checkpoints import Checkpoints
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.wording import listed, slug

Outcomes: TypeAlias = dict[str, list[Outcome]]  # by method, run by run


@dataclass(frozen=True, eq=False)
class Contest:
    splits: Splits
    methods: Sequence[Method]
    space: Space
    runs: int

    @property
    def dataset(self) -> str:
        return self.splits.setup.dataset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why methods are skipped, by name."""
        return {name: survey for name, survey in self._surveys.items() if isinstance(survey, str)}

    @property
    def suited(self) -> list[Method]:
        return [method for method in self.methods if method.name not in self.obstacles]

    def seconds_per_run(self, methods: Sequence[Method]) -> float:
        """On the reference core. A family shares its work, so it counts once."""
        return sum({family_of(method.name): float(self._surveys[method.name]) for method in methods}.values())

    def checkpoints(self, folder: Path) -> Checkpoints:
        splits = self.splits
        identity = (
            splits.table.identity,
            splits.setup.model_dump_json(),
            splits.seed,
            splits.folds,
            splits.max_training_rows,
            self.space,
        )
        return Checkpoints(folder / "checkpoints", repr(identity))

    @cached_property
    def _surveys(self) -> dict[str, str | float]:
        """By method, judged on the first run: its obstacle, or else its seconds on the reference core."""
        surveys: dict[str, str | float] = {}
        for encoding, methods in _by_encoding(self.methods).items():
            run = Run(self.splits.of_run(0, encoding).trial, self.space)
            surveys |= {method.name: method.why_unsuited(run) or reference_seconds(method, run) for method in methods}
        return surveys


@dataclass(frozen=True, eq=False)
class _Round:
    """One run of one contest, which is one task."""

    contest: Contest
    number: int
    checkpoints: Checkpoints | None
    outcomes: dict[str, Outcome]

    @property
    def missing(self) -> list[Method]:
        return [method for method in self.contest.suited if method.name not in self.outcomes]

    def load(self) -> None:
        for method in self.contest.suited:
            if self.checkpoints and (arrays := self.checkpoints.load(self._checkpoint_of(method))):
                self.outcomes[method.name] = Outcome.from_arrays(arrays)

    def task(self) -> Task[dict[str, Outcome]]:
        contest, methods = self.contest, self.missing
        milliseconds = 1 + int(1000 * contest.seconds_per_run(methods))
        return Task(_play_round, (contest.splits, methods, contest.space, self.number), milliseconds)

    def keep(self, outcomes: dict[str, Outcome]) -> None:
        """A failure is not saved: its cause, such as a lack of memory, may be gone next time."""
        for method in self.missing:
            outcome = self.outcomes[method.name] = outcomes[method.name]
            if self.checkpoints and not outcome.report.failure:
                self.checkpoints.save(self._checkpoint_of(method), outcome.as_arrays())

    def _checkpoint_of(self, method: Method) -> str:
        digest = hashlib.sha256(f"{method.name}/{method.signature}".encode()).hexdigest()
        return f"run{self.number}-{slug(method.name)[:40]}-{digest[:12]}"


def play(contests: Sequence[Contest], runner: Runner, folder: Path | None) -> list[Outcomes]:
    """Each contest's outcomes. Only what the folder's checkpoints lack is trained."""
    rounds = {
        contest: [
            _Round(contest, run, contest.checkpoints(folder) if folder else None, {}) for run in range(contest.runs)
        ]
        for contest in contests
    }
    every_round = [one for its in rounds.values() for one in its]
    for one in every_round:
        one.load()
    # The longest go first, so that no core waits long at the end.
    to_do = sorted((one for one in every_round if one.missing), key=lambda one: -one.task().weight)
    tasks = [one.task() for one in to_do]
    for contest in {one.contest for one in to_do}:
        for method in {family_of(method.name): method for method in contest.suited}.values():
            method.compile(len(contest.splits.table.classes), runner.say)
    _announce(every_round, tasks, runner)
    # What an estimator prints must not end up among the results.
    with _thread_pools(_libraries(contests[0].methods)).limit(limits=1), redirect_stdout(sys.stderr):
        for index, outcomes in runner.each("Training", tasks, unit=None):
            to_do[index].keep(outcomes)
    return [
        {method.name: [one.outcomes[method.name] for one in its] for method in contest.suited}
        for contest, its in rounds.items()
    ]


def _announce(rounds: Sequence[_Round], tasks: Sequence[Task[object]], runner: Runner) -> None:
    done = sum(len(one.outcomes) for one in rounds)
    left = [method.name for one in rounds for method in one.missing]
    if done:
        families = listed(dict.fromkeys(map(family_of, left))) if left else "nothing"
        runner.say(f"Resuming: {done:,} of {done + len(left):,} fits are already done. Left to train: {families}.")
    if tasks and not runner.quiet:
        seconds = slowness() * sum(task.weight for task in tasks) / 1000
        runner.say(f"Estimated time: {describe(seconds, min(runner.threads, len(tasks)))}.")


def _play_round(splits: Splits, methods: Sequence[Method], space: Space, number: int) -> dict[str, Outcome]:
    # OpenMP's limit holds for one thread only, so each task sets it.
    _thread_pools(_libraries(methods)).limit(limits=1)
    outcomes: dict[str, Outcome] = {}
    for encoding, its_methods in _by_encoding(methods).items():
        split = splits.of_run(number, encoding)
        run = Run(split.trial, space)
        outcomes |= {method.name: evaluate(method, run, split.test.x) for method in its_methods}
    return outcomes


def _by_encoding(methods: Sequence[Method]) -> dict[Encoding, list[Method]]:
    return {one.encoding: [method for method in methods if method.encoding == one.encoding] for one in methods}


def _libraries(methods: Sequence[Method]) -> frozenset[str]:
    """Import what the methods need, so that no import is timed as training and no thread pool is missed."""
    return frozenset(type(one.estimator()).__module__ for one in methods if isinstance(one, LibraryMethod))


@cache
def _thread_pools(_libraries: frozenset[str]) -> ThreadpoolController:
    """Those of BLAS and OpenMP, found once for each set of libraries."""
    return ThreadpoolController()
