"""`speed`: our trainers beside their peers, in one run on one core."""

import os
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import ClassVar

from pydantic import PositiveInt
from threadpoolctl import threadpool_limits

from mlpbench.data.load import load_table
from mlpbench.experiments.experiment import Experiment
from mlpbench.kernels import peak, vector
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.grid import GRIDS
from mlpbench.papers.smoothing.protocol import search_of, smoothing_setup
from mlpbench.papers.sweep_space import SweepSpace
from mlpbench.records.record import Cell, Record
from mlpbench.runner.runner import Runner
from mlpbench.seeds import Seed
from mlpbench.speed.batched_peers import jax_contenders, torch_contenders
from mlpbench.speed.single_peers import fann_contenders, numba_contenders, sklearn_contenders
from mlpbench.speed.work import Contender, Work
from mlpbench.training import backprop, lockstep
from mlpbench.training.net import random_net

SHAPES = {"ripley": Work(200, 50, 2), "ionosphere": Work(161, 40, 34), "tictactoe": Work(460, 115, 9)}
DIGITS = Work(10_000, 5_000, 64, hidden=66, classes=10, unit="logistic", rate=0.5)
MANY_CLASSES = (Work(400, 100, 9, 4, classes=3), Work(600, 150, 19, 8, classes=7), Work(1000, 250, 32, 16, classes=10))

PEERS = {
    "jax": jax_contenders,
    "torch": torch_contenders,
    "fann": fann_contenders,
    "numba loop": numba_contenders,
    "scikit-learn": sklearn_contenders,
}
WIDE_PEERS = ("fann", "numba loop")

LANES = 128
LANE_ROW_EPOCHS = 60_000
PEAK_STEPS = 20_000_000
MICROSECONDS = "microseconds_per_net_epoch"


class Speed(Experiment):
    name: ClassVar[str] = "speed"
    rounds: PositiveInt

    def checksums(self) -> dict[str, str]:
        return {}

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells, missing = [], set[str]()
        scaling = [self._two_cores()] if runner.threads > 1 else []
        with _one_core():
            for shape, work in SHAPES.items():
                runner.say(f"Timing the {shape} shape.")
                cells += self._race(shape, {"lanes": _lanes(work)} | _peers(work, tuple(PEERS), missing))
            runner.say("Timing the wide trainer.")
            cells += self._race("64-66-10", {"wide": _wide(DIGITS)} | _peers(DIGITS, WIDE_PEERS, missing))
            figures = [*_leads(cells), self._share_of_peak(), self._ten_times_the_rows(), *scaling]
            figures += map(self._many_classes, MANY_CLASSES)
        notes = [
            f"Best of {self.rounds} rounds, in which the trainers take turns. Lanes have 10 hidden units.",
            *([f"Not installed: {', '.join(sorted(missing))}."] if missing else []),
        ]
        versions = {name: metadata.version(name) for name in ("jax", "torch", "scikit-learn") if name not in missing}
        return Record(
            experiment=self.name,
            cells=cells + figures,
            notes={"speed": notes},
            provenance={"peers": versions},
        )

    def _race(self, shape: str, contenders: dict[str, Contender]) -> list[Cell]:
        """Taking turns spreads a noisy moment over all contenders."""
        for contender in contenders.values():
            contender.run()  # to warm the caches
        times: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(self.rounds):
            for name, contender in contenders.items():
                times[name].append(_microseconds(contender))
        return [Cell.of(None, shape, name, MICROSECONDS, times[name], **contenders[name].params) for name in contenders]

    def _best_ratio(self, first: Contender, second: Contender) -> float:
        slow, fast = (min(cell.runs) for cell in self._race("", {"first": first, "second": second}))
        return slow / fast

    def _share_of_peak(self) -> Cell:
        work, spin = SHAPES["ionosphere"], _fastest(map(_spin, peak.SPINS))
        share = 100 * work.multiply_adds * self._best_ratio(spin, _lanes(work))
        return Cell.of(None, "ionosphere", "share of the core's FMA peak", "per cent", [share])

    def _ten_times_the_rows(self) -> Cell:
        work = SHAPES["ionosphere"]
        larger = work._replace(train=10 * work.train, validation=10 * work.validation)
        ratio = self._best_ratio(_lanes(larger), _lanes(work))
        return Cell.of(None, "ionosphere", "epoch on ten times the rows", "times", [ratio])

    def _many_classes(self, work: Work) -> Cell:
        """Smoothing's settings in lanes, against one at a time on the wide trainer."""
        ratio = self._best_ratio(_wide(work, LANE_ROW_EPOCHS // work.train), _lanes(work))
        return Cell.of(None, f"{work.inputs}-{work.hidden}-{work.classes}", "lanes over wide", "times", [ratio])

    def _two_cores(self) -> Cell:
        """A slice of the real sweep, with all its bookkeeping."""
        space = SweepSpace.around(replace(GRIDS["full"], n_st=(4,), mu=(0.3, 1.0, 1.6)))
        search = search_of(load_table("ionosphere"), smoothing_setup("ionosphere", "paper"), space, runs=4, seed=0)
        one, two = (Contender(partial(search.run, Runner(jobs)), 1) for jobs in (1, 2))
        ratio = self.but(rounds=min(self.rounds, 4))._best_ratio(one, two)
        return Cell.of(None, "ionosphere", "two cores over one", "times", [ratio])


def _leads(times: list[Cell]) -> list[Cell]:
    best = {(cell.dataset, cell.method): min(cell.runs) for cell in times}
    leads = [
        min(best[shape, peer] for peer in PEERS if (shape, peer) in best) / best[shape, "lanes"] for shape in SHAPES
    ]
    wide = {
        peer: best["64-66-10", peer] / best["64-66-10", "wide"] for peer in WIDE_PEERS if ("64-66-10", peer) in best
    }
    return [
        Cell.of(None, "geometric mean", "lanes over the fastest peer", "times", [statistics.geometric_mean(leads)]),
        *(Cell.of(None, "64-66-10", f"wide over {peer}", "times", [lead]) for peer, lead in wide.items()),
    ]


def _lanes(work: Work) -> Contender:
    """The whole call: shuffling, packing and keeping the best weights too. No two nets share targets."""
    trial = work.trial(LANE_ROW_EPOCHS // work.train)
    start = random_net(trial, work.hidden, work.outputs, "tanh", "tanh", Seed(1))
    targets = targets_of(trial.train.labels, work.classes) * Seed(2).uniform(0.5, 1, LANES, work.train, 1)
    train = partial(lockstep.train, start, trial, targets, targets_of(trial.validation.labels, work.classes), Seed(3))
    return Contender(train, LANES * trial.schedule.max_epochs, {"nets": LANES})


def _wide(work: Work, epochs: int = 4) -> Contender:
    trial = work.trial(epochs)
    start = random_net(trial, work.hidden, work.outputs, work.unit, work.unit, Seed(1))
    return Contender(partial(backprop.train, start, trial, standard_code(work.classes).words, Seed(3)), epochs)


def _spin(chains: int) -> Contender:
    """Counts each multiply-add as one unit of work."""
    spin = partial(peak.SPINS[chains], vector.zeros(chains + 1), PEAK_STEPS)
    return Contender(spin, PEAK_STEPS * chains * vector.WIDTH)


def _peers(work: Work, names: tuple[str, ...], missing: set[str]) -> dict[str, Contender]:
    """Each installed peer at its best batch size. Adds the others to `missing`."""
    found = {}
    for name in names:
        try:
            found[name] = _fastest(PEERS[name](work))
        except ImportError:
            missing.add(name)
    return found


def _fastest(contenders: Iterable[Contender]) -> Contender:
    return min(contenders, key=lambda contender: min(_microseconds(contender) for _ in range(3)))


def _microseconds(contender: Contender) -> float:
    started = time.perf_counter()
    contender.run()
    return (time.perf_counter() - started) * 1e6 / contender.net_epochs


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
