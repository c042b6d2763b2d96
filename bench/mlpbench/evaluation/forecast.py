"""How long a list of tasks will take: said first from the methods' costs, and corrected as tasks finish."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mlpbench.evaluation.estimate import describe, slowness
from mlpbench.runner.runner import Runner
from mlpbench.wording import listed

LONG_SECONDS = 120  # past this, the costliest methods are named
NAMED_SHARE = 0.1
OVERDUE_SHARE = 0.1  # of its time is taken to be left of a task that should have ended
CORRECTED_SHARE, SECONDS_BETWEEN_CORRECTIONS = 0.2, 10


@dataclass(frozen=True)
class Work:
    """One task."""

    dataset: str
    costs: dict[str, float]  # by family of methods: seconds on the reference core

    @property
    def seconds(self) -> float:
        return sum(self.costs.values()) + 1e-3

    @property
    def likenesses(self) -> tuple[object, ...]:
        """The tasks whose times say most about this one's, closest first."""
        return (self.dataset, *self.costs), tuple(self.costs)


class Forecast:
    def __init__(self, tasks: Sequence[Work], runner: Runner, are_guesses: bool = False) -> None:
        """Costs that are mere guesses are not worth timing this machine for, which needs the compiler."""
        self._left, self._runner = dict(enumerate(tasks)), runner
        self._cores = min(runner.threads, len(tasks))
        self._expected: dict[object, float] = defaultdict(float)
        self._taken: dict[object, float] = defaultdict(float)
        self._has_named = False
        self._began = dict.fromkeys(range(self._cores), time.monotonic())  # tasks begin in order, as cores come free
        if tasks and not runner.quiet:
            self._slowness = 1.0 if are_guesses else slowness(runner.say)
            self._started = self._last_checked = time.monotonic()
            self._say("Estimated time")

    def finished(self, index: int, seconds: float) -> None:
        work = self._left.pop(index)
        for likeness in work.likenesses:
            self._expected[likeness] += work.seconds
            self._taken[likeness] += seconds
        now = self._began[len(self._began)] = time.monotonic()
        if self._runner.quiet or not self._left or now - self._last_checked < SECONDS_BETWEEN_CORRECTIONS:
            return
        self._last_checked = now
        if abs(now + self._seconds_left() - self._promised_end) > CORRECTED_SHARE * (
            self._promised_end - self._started
        ):
            self._say("Corrected estimate of the time left")

    def _pace(self, work: Work) -> float:
        """Seconds here for each on the reference core."""
        known = next((likeness for likeness in work.likenesses if self._expected[likeness]), None)
        return self._taken[known] / self._expected[known] if known else self._slowness

    def _seconds_left(self) -> float:
        now, seconds = time.monotonic(), []
        for index, work in self._left.items():
            whole = self._pace(work) * work.seconds
            seconds.append(max(whole - (now - self._began.get(index, now)), OVERDUE_SHARE * whole))
        return max(sum(seconds) / self._cores, *seconds)

    def _say(self, opening: str) -> None:
        seconds = self._seconds_left()
        self._promised_end = time.monotonic() + seconds
        sentence = f"{opening}: {describe(seconds * self._cores, self._cores)}."
        if seconds > LONG_SECONDS and not self._has_named:
            self._has_named, sentence = True, f"{sentence} {self._costliest()}"
        self._runner.say(sentence)

    def _costliest(self) -> str:
        by_family: dict[str, float] = defaultdict(float)
        for work in self._left.values():
            for family, cost in work.costs.items():
                by_family[family] += cost * self._pace(work)
        shares = sorted(
            ((seconds / sum(by_family.values()), name) for name, seconds in by_family.items()), reverse=True
        )
        named = [f"{name} ({share:.0%})" for share, name in shares[:3] if share >= min(NAMED_SHARE, shares[0][0])]
        return f"Most of it goes to {listed(named)}; --method picks fewer."
