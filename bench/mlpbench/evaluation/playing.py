"""Training the contests: what is left to do, in which tasks, and which finished fits may be reused."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from threadpoolctl import ThreadpoolController

from mlpbench.evaluation.contest import Contest, Outcomes, by_encoding
from mlpbench.evaluation.outcomes import Outcome, evaluate, evaluate_outside
from mlpbench.evaluation.splits import Splits
from mlpbench.methods.baselines.library import LibraryMethod
from mlpbench.methods.baselines.outside import OutsideMethod
from mlpbench.methods.core.method import Method
from mlpbench.methods.core.run import Run, Space
from mlpbench.methods.registry import family_of
from mlpbench.runner.checkpoints import Checkpoints
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.runner.workers import Workers
from mlpbench.wording import counted, listed, slug


@dataclass(frozen=True, eq=False)
class _Round:
    """One run of one contest."""

    contest: Contest
    number: int
    checkpoints: Checkpoints | None
    outcomes: dict[str, Outcome]

    def load(self) -> None:
        for method in self.contest.suited:
            if self.checkpoints and (arrays := self.checkpoints.load(f"run{self.number}-{_stem(method)}")):
                self.outcomes[method.name] = Outcome.from_arrays(arrays)

    def keep(self, method: Method, outcome: Outcome) -> None:
        """A failure is not saved: its cause, such as a lack of memory, may be gone next time."""
        self.outcomes[method.name] = outcome
        if self.checkpoints and not outcome.report.failure:
            self.checkpoints.save(f"run{self.number}-{_stem(method)}", outcome.as_arrays())

    def pieces(self) -> list["_Piece"]:
        """What is missing. The nets share work, so they stay together; any other method is a task of its own."""
        together: dict[str | None, list[Method]] = {}
        for method in self.contest.suited:
            if method.name not in self.outcomes:
                together.setdefault(None if method.takes_mlps_rate else method.name, []).append(method)
        return [_Piece(self, methods) for methods in together.values()]


@dataclass(frozen=True, eq=False)
class _Piece:
    """Some of a round's methods, which are one task."""

    round: _Round
    methods: list[Method]

    @property
    def weight(self) -> int:
        return self.round.contest.weight(self.methods)

    def task(self, workers: Workers) -> Task[dict[str, Outcome]]:
        contest = self.round.contest
        arguments = (contest.splits, self.methods, contest.space, self.round.number, workers)
        return Task(_play, arguments, self.weight)


def play(contests: Sequence[Contest], runner: Runner, folder: Path | None) -> list[Outcomes]:
    """Each contest's outcomes. Only what the folder's checkpoints lack is trained."""
    rounds = {
        contest: [
            _Round(contest, run, contest.checkpoints(folder) if folder else None, {}) for run in range(contest.runs)
        ]
        for contest in contests
    }
    every_round = [one for its in rounds.values() for one in its]
    for one in () if runner.fresh else every_round:
        one.load()
    with closing(Workers(runner.warn)) as workers:
        outside = [method for method in contests[0].methods if isinstance(method, OutsideMethod)]
        to_fit = [method for one in every_round for method in outside if method.name not in one.outcomes]
        for method in () if runner.scheduler else to_fit[: runner.threads]:
            workers.start_early(method.identity)
        if folder:
            for method in outside:
                _forget_unless_it_repeats(method, every_round, folder, runner, workers)
        _train(every_round, runner, workers)
    return [
        {method.name: [one.outcomes[method.name] for one in its] for method in contest.suited}
        for contest, its in rounds.items()
    ]


def _forget_unless_it_repeats(
    method: OutsideMethod, rounds: list[_Round], folder: Path, runner: Runner, workers: Workers
) -> None:
    """No hash of source can know all that an estimator reads, so one of its finished fits is made again."""
    finished = sorted(
        (one for one in rounds if method.name in one.outcomes), key=lambda one: one.contest.weight([method])
    )
    if finished:
        probe = finished[len(finished) // 2]  # large enough to show a change, and not the slowest
        (outcomes,) = runner.run(f"Fitting {method.name} again", [_Piece(probe, [method]).task(workers)])
        again, where = outcomes[method.name], f"run {probe.number} on {probe.contest.dataset}"
        if again.repeats(probe.outcomes[method.name]):
            runner.say(f"{method.name} repeats its {where}, so its finished fits are reused.")
            return
        how = f"fails ({again.report.failure})" if again.report.failure else "gives other answers"
        runner.warn(
            f"Warning: {method.name} now {how} in {where}: something that it uses has changed, or it is not "
            "repeatable. All its fits are trained again."
        )
    # Also those of other datasets, which would later lie among the new ones unchecked.
    Checkpoints.forget(folder, f"run*-{_stem(method)}")
    for one in finished:
        del one.outcomes[method.name]


def _train(rounds: list[_Round], runner: Runner, workers: Workers) -> None:
    for contest in {one.contest for one in rounds if len(one.outcomes) < len(one.contest.suited)}:
        for method in {family_of(method.name): method for method in contest.suited}.values():
            method.compile(len(contest.splits.table.classes), runner.say)
    # The longest go first, so that no core waits long at the end.
    pieces = sorted((piece for one in rounds for piece in one.pieces()), key=lambda piece: -piece.weight)
    _say_what_is_reused(rounds, pieces, runner)
    with _thread_pools(_libraries([method for piece in pieces for method in piece.methods])).limit(limits=1):
        for index, outcomes in runner.each("Training", [piece.task(workers) for piece in pieces], unit=None):
            for method in pieces[index].methods:
                pieces[index].round.keep(method, outcomes[method.name])


def _say_what_is_reused(rounds: list[_Round], pieces: list[_Piece], runner: Runner) -> None:
    done = Counter(family_of(name) for one in rounds for name in one.outcomes)
    left = Counter(family_of(method.name) for piece in pieces for method in piece.methods)
    if done:
        runner.say(
            f"Resuming: {done.total():,} of {counted(done.total() + left.total(), 'fit')} are already done. "
            f"Reused: {listed(f'{name} ({count:,})' for name, count in done.items())}. "
            f"Left to train: {listed(left or ['nothing'])}. --fresh reuses nothing."
        )


def _stem(method: Method) -> str:
    digest = hashlib.sha256(f"{method.name}/{method.signature}".encode()).hexdigest()
    return f"{slug(method.name)[:40]}-{digest[:12]}"


def _play(splits: Splits, methods: Sequence[Method], space: Space, number: int, workers: Workers) -> dict[str, Outcome]:
    if isinstance(methods[0], OutsideMethod):
        return {methods[0].name: evaluate_outside(methods[0], splits, number, workers)}
    # OpenMP's limit holds for one thread only, so each task sets it.
    _thread_pools(_libraries(methods)).limit(limits=1)
    outcomes: dict[str, Outcome] = {}
    for encoding, its_methods in by_encoding(methods).items():
        split = splits.of_run(number, encoding)
        run = Run(split.trial, space)
        outcomes |= {method.name: evaluate(method, run, split.test.x) for method in its_methods}
    return outcomes


def _libraries(methods: Sequence[Method]) -> frozenset[str]:
    """Import what the methods need, so that no import is timed as training and no thread pool is missed."""
    return frozenset(type(one.estimator()).__module__ for one in set(methods) if isinstance(one, LibraryMethod))


@cache
def _thread_pools(_libraries: frozenset[str]) -> ThreadpoolController:
    """Those of BLAS and OpenMP, found once for each set of libraries."""
    return ThreadpoolController()
