"""Methods against each other on one table, with all selection inside each run; and training what is left to do."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TypeAlias

from mlpbench.benchmark.fold_results import FoldResult, Scores, evaluate, evaluate_outside
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.splits import Splits
from mlpbench.core.runner.runner import CHECKPOINTS, Checkpoints, Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.runner.workers import Workers
from mlpbench.core.threads import one_blas_thread, thread_pools
from mlpbench.core.wording import counted, listed
from mlpbench.methods.baselines import LibraryMethod
from mlpbench.methods.method import Encoding, Method, Run, SearchSpace
from mlpbench.registry import family_of
from mlpbench.report.table import printable

FoldResults: TypeAlias = dict[str, list[FoldResult]]  # by method, run by run


@dataclass(frozen=True, eq=False)
class Benchmark:
    splits: Splits
    methods: Sequence[Method]
    space: SearchSpace
    runs: int
    stored: Mapping[str, Scores] = field(default_factory=dict)  # by method; these are not trained

    @property
    def dataset(self) -> str:
        return self.splits.setup.dataset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why methods are skipped, by name. The first run decides."""
        found: dict[str, str] = {}
        for encoding, methods in by_encoding(self._to_train).items():
            run = Run(self.splits.of_run(0, encoding).trial, self.space)
            found |= {method.name: why for method in methods if (why := method.why_unsuited(run))}
        return found

    @property
    def suited(self) -> list[Method]:
        return [method for method in self._to_train if method.name not in self.obstacles]

    @property
    def _to_train(self) -> list[Method]:
        return [method for method in self.methods if method.name not in self.stored]

    def try_out(self) -> None:
        """A mistake in a user's function shows here, before the long work."""
        if methods := [method for method in self.suited if method.is_users and method.is_nets]:
            run = Run(self.splits.of_run(0).trial, self.space)
            for method in methods:
                method.try_out(run)

    def weight(self, methods: Sequence[Method]) -> int:
        """A rough measure of one run's work, for the progress bar."""
        table = self.splits.table
        size = len(table) * (len(table.columns) + 5 * len(table.classes) + 10)
        return 1 + int(size * sum(method.weight for method in methods))

    def checkpoints(self, folder: Path) -> Checkpoints:
        splits = self.splits
        identity = (
            splits.table.identity,
            hashlib.sha256(ascii([(one.name, one.levels) for one in splits.table.columns]).encode()).hexdigest(),
            splits.setup.model_dump_json(),
            splits.seed,
            splits.folds,
            splits.max_training_rows,
            self.space,
            *splits.periods,
        )
        return Checkpoints(folder / CHECKPOINTS, repr(identity))


def by_encoding(methods: Sequence[Method]) -> dict[Encoding, list[Method]]:
    return {one.encoding: [method for method in methods if method.encoding == one.encoding] for one in methods}


@dataclass(frozen=True, eq=False)
class _Fold:
    """One run of one benchmark."""

    benchmark: Benchmark
    number: int
    checkpoints: Checkpoints | None
    outcomes: dict[str, FoldResult]

    def load(self, runner: Runner) -> None:
        for method in self.benchmark.suited:
            name = f"run{self.number}-{method.stem}"
            if self.checkpoints and (arrays := runner.finished(self.checkpoints, name, method.is_users)):
                self.outcomes[method.name] = FoldResult.from_arrays(arrays)

    def keep(self, method: Method, outcome: FoldResult) -> None:
        """A failure is not saved: its cause, such as a lack of memory, may be gone next time."""
        self.outcomes[method.name] = outcome
        if self.checkpoints and not outcome.report.failure:
            self.checkpoints.save(f"run{self.number}-{method.stem}", outcome.as_arrays())

    def batches(self) -> list["_Batch"]:
        """What is missing. The nets share work, so they stay together; any other method is a task of its own."""
        together: dict[str | None, list[Method]] = {}
        for method in self.benchmark.suited:
            if method.name not in self.outcomes:
                together.setdefault(None if method.takes_mlps_rate else method.name, []).append(method)
        return [_Batch(self, methods) for methods in together.values()]


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some of a fold's methods, which are one task."""

    fold: _Fold
    methods: list[Method]

    @property
    def weight(self) -> int:
        return self.fold.benchmark.weight(self.methods)

    def task(self, workers: Workers) -> Task[dict[str, FoldResult]]:
        benchmark = self.fold.benchmark
        arguments = (benchmark.splits, self.methods, benchmark.space, self.fold.number, workers)
        return Task(_fit_methods, arguments, self.weight)


def execute(benchmarks: Sequence[Benchmark], runner: Runner, folder: Path | None) -> list[FoldResults]:
    """Each benchmark's results. Only what the folder's checkpoints lack is trained."""
    folds = {
        benchmark: [
            _Fold(benchmark, run, benchmark.checkpoints(folder) if folder else None, {})
            for run in range(benchmark.runs)
        ]
        for benchmark in benchmarks
    }
    every_fold = [one for its in folds.values() for one in its]
    for one in every_fold:
        one.load(runner)
    outside = [method for method in benchmarks[0].methods if isinstance(method, OutsideMethod)]
    with closing(Workers(runner.warn)) as workers:
        to_fit = [method for one in every_fold for method in outside if method.name not in one.outcomes]
        for method in () if runner.scheduler else to_fit[: runner.threads]:
            workers.start_early(method.identity)
        _train(every_fold, runner, workers)
    return [
        {method.name: [one.outcomes[method.name] for one in its] for method in benchmark.suited}
        for benchmark, its in folds.items()
    ]


def _train(folds: list[_Fold], runner: Runner, workers: Workers) -> None:
    for benchmark in {one.benchmark for one in folds if len(one.outcomes) < len(one.benchmark.suited)}:
        for method in {family_of(method.name): method for method in benchmark.suited}.values():
            method.compile(len(benchmark.splits.table.classes), runner.say)
    batches = _in_working_order([batch for one in folds for batch in one.batches()])
    # Before them all, each outside estimator's smallest fit, so that a mistake in it shows at once.
    smallest = {batch.methods[0].name: batch for batch in batches if isinstance(batch.methods[0], OutsideMethod)}
    batches.sort(key=lambda batch: batch not in smallest.values())
    has_failed: set[str] = set()
    _say_what_is_reused(folds, batches, runner)
    with one_blas_thread(_libraries([method for batch in batches for method in batch.methods])):
        for index, outcomes in runner.each("Training", [batch.task(workers) for batch in batches], unit=None):
            for method in batches[index].methods:
                fold, report = batches[index].fold, outcomes[method.name].report
                fold.keep(method, outcomes[method.name])
                if report.failure and method.name in smallest and method.name not in has_failed:
                    has_failed.add(method.name)
                    where = f"{method.name} failed on {fold.benchmark.dataset}, and the run goes on"
                    runner.warn(f"Warning: {printable(where)}:\n{report.traceback}{printable(report.failure)}")


def _in_working_order(batches: list[_Batch]) -> list[_Batch]:
    """The longest first, so that no core waits long at the end.

    scikit-learn's fits are spread among the others: they hold the GIL, so two at once would only take turns.
    """
    batches = sorted(batches, key=lambda batch: -batch.weight)
    share_done: dict[_Batch, float] = {}
    for is_library in (False, True):
        its = [batch for batch in batches if isinstance(batch.methods[0], LibraryMethod) == is_library]
        *starts, whole = accumulate((batch.weight for batch in its), initial=0)
        share_done |= {batch: start / whole for batch, start in zip(its, starts, strict=True)}
    return sorted(batches, key=share_done.__getitem__)


def _say_what_is_reused(folds: list[_Fold], batches: list[_Batch], runner: Runner) -> None:
    done = Counter(family_of(name) for one in folds for name in one.outcomes)
    left = Counter(family_of(method.name) for batch in batches for method in batch.methods)
    if done:
        runner.say(
            f"Resuming: {done.total():,} of {counted(done.total() + left.total(), 'fit')} are already done. "
            f"Reused: {listed(f'{name} ({count:,})' for name, count in done.items())}. "
            f"Left to train: {listed(left or ['nothing'])}. --fresh reuses nothing."
        )


def _fit_methods(
    splits: Splits, methods: Sequence[Method], space: SearchSpace, number: int, workers: Workers
) -> dict[str, FoldResult]:
    if isinstance(methods[0], OutsideMethod):
        return {methods[0].name: evaluate_outside(methods[0], splits, number, workers)}
    # OpenMP's limit holds for one thread only, so each task sets it.
    outcomes: dict[str, FoldResult] = {}
    with (
        one_blas_thread(libraries := _libraries(methods)),
        thread_pools(libraries).select(user_api="openmp").limit(limits=1),
    ):
        for encoding, its_methods in by_encoding(methods).items():
            split = splits.of_run(number, encoding)
            run = Run(split.trial, space)
            outcomes |= {method.name: evaluate(method, run, split.test.x) for method in its_methods}
    return outcomes


def _libraries(methods: Sequence[Method]) -> frozenset[str]:
    """Import what the methods need, so that no import is timed as training and no thread pool is missed."""
    return frozenset(type(one.estimator()).__module__ for one in set(methods) if isinstance(one, LibraryMethod))
