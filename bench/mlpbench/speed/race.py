"""Time our trainers and their peers in turns, and refuse any peer that does not learn as ours does.

Ours are timed on their whole call: shuffling, packing and keeping the best weights too.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from mlpbench.core.errors import RunError
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.ensembles.negative_correlation import COUPLINGS
from mlpbench.nets import backprop, joint, many_nets
from mlpbench.speed.work import ORDER_SEED, BatchWork, Contender, Work

# Libraries round differently and have their own tanh. As a share of how far training moves our error.
LARGEST_GAP = 0.01
MOST_NETS = 1 << 16

LANES = 128
MEMBERS = 5
LANE_ROW_EPOCHS = 60_000


@dataclass(frozen=True)
class Timed:
    run: Callable[[], object]
    units_of_work: int = 1

    @classmethod
    def per_net_epoch(cls, contender: Contender) -> "Timed":
        return cls(contender.run, contender.nets * contender.epochs)

    def microseconds(self) -> float:
        started = time.perf_counter()
        self.run()
        return (time.perf_counter() - started) * 1e6 / self.units_of_work


def in_turns(runners: Sequence[Timed], rounds: int) -> list[list[float]]:
    """Each one's times. Taking turns spreads a noisy moment over all of them."""
    for runner in runners:
        runner.run()  # to warm the caches
    by_round = [[runner.microseconds() for runner in runners] for _ in range(rounds)]
    return [list(times) for times in zip(*by_round, strict=True)]


def fastest(contenders: Iterable[Contender]) -> Contender:
    entries = list(contenders)
    best = [min(times) for times in in_turns([Timed.per_net_epoch(entry) for entry in entries], rounds=3)]
    return entries[best.index(min(best))]


def up_to_the_best_batch(contender: Callable[..., Contender], batches: Sequence[int], *form: object) -> Contender:
    """The fastest `contender(nets, *form)`. While that is the largest, twice as many nets are tried."""
    best, largest = fastest(contender(nets, *form) for nets in batches), max(batches)
    while best.nets == largest < MOST_NETS:
        largest *= 2
        best = fastest([best, contender(largest, *form)])
    return best


def _ours(work: Work, epochs: int) -> float:
    return (BatchWork(work, epochs).ours() if work.batch > 1 else our_wide(work, epochs)).run()


def checked_gap(name: str, contender: Contender) -> float:
    """How far its error ends from that of our one net, as a share of how far that training moved it."""
    work = contender.work
    untrained, ours = _ours(work._replace(rate=1e-30), 1), _ours(work, contender.epochs)
    theirs = contender.run()
    if not abs(theirs - ours) < LARGEST_GAP * abs(untrained - ours):
        raise RunError(
            f"{name} does not learn as our trainer does on a {work.shape} net, so its time would mean nothing: "
            f"from an error of {untrained:.4f} it reaches {theirs:.4f}, and ours {ours:.4f}"
        )
    return abs(theirs - ours) / abs(untrained - ours)


def our_lanes(work: Work) -> Contender:
    """No two nets share targets. The first has the work's own."""
    trial, start = replace(work.trial(LANE_ROW_EPOCHS // work.train), is_long_job=True), work.start()
    original, stop_targets = (targets_of(rows.labels, work.classes) for rows in (trial.train, trial.validation))
    targets = original * Seed(2).uniform(0.5, 1, LANES, work.train, 1)
    targets[0] = original

    def train() -> float:
        fits = many_nets.train(start, trial, targets, stop_targets, ORDER_SEED)
        return float(fits.validation_errors[0]) * work.outputs  # which the lane trainer averages over

    return Contender(work, train, trial.schedule.max_epochs, LANES, {"nets": LANES})


def our_coupled(work: Work) -> Contender:
    """A committee for each λ of `ncl`. Its members start alike, so that its error is that of one net."""
    trial, words = work.trial(LANE_ROW_EPOCHS // work.train), standard_code(work.classes).words
    starts = [[work.start()] * MEMBERS] * len(COUPLINGS)

    def train() -> float:
        return joint.train(starts, COUPLINGS, trial, words, ORDER_SEED)[-1][0].validation_error

    return Contender(work, train, trial.schedule.max_epochs, MEMBERS * len(COUPLINGS))


def our_wide(work: Work, epochs: int) -> Contender:
    trial, start, words = work.trial(epochs), work.start(), standard_code(work.classes).words
    return Contender(work, lambda: backprop.train(start, trial, words, ORDER_SEED).validation_error, epochs)
