"""`speed`: our trainers beside their peers, in one run on one core."""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import PositiveInt
from threadpoolctl import threadpool_limits

from mlpbench.core.experiment import Experiment
from mlpbench.core.records.record import Cell, Record
from mlpbench.core.runner.runner import Runner
from mlpbench.data.datasets.load import load_table
from mlpbench.kernels.simd import peak, vector
from mlpbench.methods.smoothing.grid import GRIDS
from mlpbench.papers.paper import SweepSpace
from mlpbench.papers.smoothing.protocol import search_of, smoothing_setup
from mlpbench.speed.jax_peer import jax_batch_contenders, jax_contenders
from mlpbench.speed.loop_peers import c_contenders, fann_contenders, numba_contenders, sklearn_contenders
from mlpbench.speed.race import LANE_ROW_EPOCHS, Timed, checked_gap, fastest, in_turns, our_coupled, our_lanes, our_wide
from mlpbench.speed.torch_peer import compiled_contenders, torch_batch_contenders, torch_contenders
from mlpbench.speed.work import BatchWork, Contender, Work

SHAPES = {"ripley": Work(200, 50, 2), "ionosphere": Work(161, 40, 34), "tictactoe": Work(460, 115, 9)}
DIGITS = Work(10_000, 5_000, 64, hidden=66, classes=10, unit="logistic", rate=0.5)
MANY_CLASSES = (Work(400, 100, 9, 4, classes=3), Work(600, 150, 19, 8, classes=7), Work(1000, 250, 32, 16, classes=10))
BATCHED = Work(2048, 128, 50, hidden=64, classes=5, rate=0.01, batch=64)

Peers = dict[str, Callable[[Work], Iterator[Contender]]]
LOOPS: Peers = {"fann": fann_contenders, "numba loop": numba_contenders}
PEERS: Peers = {
    "c": c_contenders,
    "jax": jax_contenders,
    "torch": torch_contenders,
    "torch.compile": compiled_contenders,
    **LOOPS,
    "scikit-learn": sklearn_contenders,
}
WIDE_PEERS: Peers = {
    "c": partial(c_contenders, batches=(1, 8, 16)),
    "jax": partial(jax_contenders, batches=(1, 32)),
    **LOOPS,
}
BATCH_PEERS: Peers = {"jax": jax_batch_contenders, "torch.compile": torch_batch_contenders}

TWO_CORE_GRID = replace(GRIDS["full"], n_st=(4,), mu=(0.3, 1.0, 1.6))
PEAK_STEPS = 20_000_000
MICROSECONDS = "microseconds_per_net_epoch"


class _Race(NamedTuple):
    trainer: str
    contender: Contender
    peers: Peers


def _races() -> dict[str, _Race]:
    """By shape."""
    return {shape: _Race("lanes", our_lanes(work), PEERS) for shape, work in SHAPES.items()} | {
        DIGITS.shape: _Race("wide", our_wide(DIGITS, epochs=4), WIDE_PEERS),
        MANY_CLASSES[1].shape: _Race("lanes", our_lanes(MANY_CLASSES[1]), PEERS),
        BATCHED.shape: _Race("batch", BatchWork(BATCHED).ours(), BATCH_PEERS),
    }


class Speed(Experiment):
    name: ClassVar[str] = "speed"
    rounds: PositiveInt

    def checksums(self) -> dict[str, str]:
        return {}

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells, gaps, missing = [], [], set[str]()
        scaling = [self._two_cores()] if runner.threads > 1 else []
        with _one_core():
            for shape, race in _races().items():
                runner.say(f"Timing the {shape} shape.")
                contenders = {race.trainer: race.contender} | _installed(race, missing)
                gaps += [100 * checked_gap(name, contender) for name, contender in contenders.items()]
                cells += self._times(shape, contenders)
            figures = [*_leads(cells), *self._shares_of_peak(), self._ten_times_the_rows(), *scaling]
            figures += map(self._many_classes, MANY_CLASSES)
            figures.append(self.coupled_committees())
        figures.append(Cell.of(None, "every race", "largest gap from our error", "per cent of its change", [max(gaps)]))
        notes = [
            f"Best of {self.rounds} rounds, in which the trainers take turns. The named shapes have 10 hidden units.",
            "Each trainer starts from the same weights, takes the same sample orders, and reaches the same error.",
            *([f"Not installed: {', '.join(sorted(missing))}."] if missing else []),
        ]
        versions = {name: metadata.version(name) for name in ("jax", "torch", "scikit-learn") if name not in missing}
        return Record(
            experiment=self.name, cells=cells + figures, notes={"speed": notes}, provenance={"peers": versions}
        )

    def _times(self, shape: str, contenders: dict[str, Contender]) -> list[Cell]:
        times = in_turns([Timed.per_net_epoch(contender) for contender in contenders.values()], self.rounds)
        return [
            Cell.of(None, shape, name, MICROSECONDS, its, **contender.params)
            for (name, contender), its in zip(contenders.items(), times, strict=True)
        ]

    def _best_ratio(self, first: Timed, second: Timed) -> float:
        slow, fast = map(min, in_turns([first, second], self.rounds))
        return slow / fast

    def _shares_of_peak(self) -> Iterator[Cell]:
        spin = min(map(_spin, peak.SPINS), key=lambda one: min(in_turns([one], 3)[0]))
        for words, shape, contender in (
            ("share", "ionosphere", our_lanes(SHAPES["ionosphere"])),
            ("batch trainer's share", BATCHED.shape, BatchWork(BATCHED).ours()),
        ):
            share = 100 * contender.work.multiply_adds * self._best_ratio(spin, Timed.per_net_epoch(contender))
            yield Cell.of(None, shape, f"{words} of the core's FMA peak", "per cent", [share])

    def _ten_times_the_rows(self) -> Cell:
        work = SHAPES["ionosphere"]
        larger = work._replace(train=10 * work.train, validation=10 * work.validation)
        ratio = self._best_ratio(_lanes(larger), _lanes(work))
        return Cell.of(None, "ionosphere", "epoch on ten times the rows", "times", [ratio])

    def _many_classes(self, work: Work) -> Cell:
        """Smoothing's settings in lanes, against one at a time on the single-net trainer."""
        ratio = self._best_ratio(Timed.per_net_epoch(our_wide(work, LANE_ROW_EPOCHS // work.train)), _lanes(work))
        return Cell.of(None, work.shape, "lanes over wide", "times", [ratio])

    def coupled_committees(self) -> Cell:
        """Sixteen values of λ on the joint trainer, against as many committees one net at a time."""
        together = our_coupled(MANY_CLASSES[1])
        checked_gap("the joint trainer", together)
        apart = our_wide(together.work, together.epochs)
        ratio = self._best_ratio(Timed.per_net_epoch(apart), Timed.per_net_epoch(together))
        return Cell.of(None, together.work.shape, "joint over wide", "times", [ratio])

    def _two_cores(self) -> Cell:
        """A slice of the real sweep, with all its bookkeeping."""
        space = SweepSpace.around(TWO_CORE_GRID)
        search = search_of(load_table("ionosphere"), smoothing_setup("ionosphere", "paper"), space, runs=4, seed=0)
        one, two = (Timed(partial(search.run, Runner(jobs))) for jobs in (1, 2))
        ratio = self.but(rounds=min(self.rounds, 10))._best_ratio(one, two)
        return Cell.of(None, "ionosphere", "two cores over one", "times", [ratio])


def _leads(times: list[Cell]) -> list[Cell]:
    best = {(cell.dataset, cell.method): min(cell.runs) for cell in times}

    def lead(shape: str, trainer: str) -> float:
        return min(best[shape, peer] for peer in PEERS if (shape, peer) in best) / best[shape, trainer]

    digits, classes = DIGITS.shape, MANY_CLASSES[1].shape
    on_papers = statistics.geometric_mean(lead(shape, "lanes") for shape in SHAPES)
    is_raced = any((BATCHED.shape, peer) in best for peer in BATCH_PEERS)
    batch = [lead(BATCHED.shape, "batch")] if is_raced else []
    wide = {peer: best[digits, peer] / best[digits, "wide"] for peer in WIDE_PEERS if (digits, peer) in best}
    return [
        Cell.of(None, "geometric mean", "lanes over the fastest peer", "times", [on_papers]),
        *(Cell.of(None, digits, f"wide over {peer}", "times", [ratio]) for peer, ratio in wide.items()),
        Cell.of(None, classes, "many-class lanes over the fastest peer", "times", [lead(classes, "lanes")]),
        *(Cell.of(None, BATCHED.shape, "batch over the fastest peer", "times", [ratio]) for ratio in batch),
    ]


def _lanes(work: Work) -> Timed:
    return Timed.per_net_epoch(our_lanes(work))


def _spin(chains: int) -> Timed:
    """Counts each multiply-add as one unit of work."""
    return Timed(partial(peak.SPINS[chains], vector.zeros(chains + 1), PEAK_STEPS), PEAK_STEPS * chains * vector.WIDTH)


def _installed(race: _Race, missing: set[str]) -> dict[str, Contender]:
    """Each installed peer at its best batch size. Adds the others to `missing`."""
    found = {}
    for name, contenders in race.peers.items():
        try:
            found[name] = fastest(contenders(race.contender.work))
        except ImportError:
            missing.add(name)
    return found


@contextmanager
def _one_core() -> Iterator[None]:
    """Threads that a peer starts later inherit the pinning, where the system offers it."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    try:
        if cores:
            os.sched_setaffinity(0, {max(cores)})
        with threadpool_limits(1):
            yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)
