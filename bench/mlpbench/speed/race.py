"""Time contenders in turns, and refuse any that does not learn as ours does."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mlpbench.core.errors import RunError
from mlpbench.speed.batch_work import BatchWork
from mlpbench.speed.ours import wide
from mlpbench.speed.work import Contender, Work

# Libraries round differently and have their own tanh. As a share of how far training moves our error.
LARGEST_GAP = 0.01
MOST_NETS = 1 << 16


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
    return (BatchWork(work, epochs).ours() if work.batch > 1 else wide(work, epochs)).run()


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
