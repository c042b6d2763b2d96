"""One run as a method sees it: the trial, the values to choose from, and the work that methods share."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt

from mlpbench.core.cpu_time import CpuTimer
from mlpbench.core.threads import on_threads
from mlpbench.methods.smoothing.grid import GRIDS, Activation, Grid
from mlpbench.nets.trial import Trial

Item = TypeVar("Item")
Value = TypeVar("Value")

EDR_SCANS = (2, 3, 5, 10)


@dataclass(frozen=True)
class SearchSpace:
    """The values that the net methods make their settings from. Records of `compare` and `suite` hold it."""

    sizes: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (4, 8, 16)
    learning_rates: tuple[PositiveFloat, ...] = ()  # with none, the trial's own
    grid: Grid = GRIDS["quick"]
    members: PositiveInt = 5
    edr_sizes: tuple[PositiveInt, ...] = ()  # with none, the MLP's
    edr_r: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = EDR_SCANS
    output: Activation = "tanh"  # of MLP and EDR
    stop_on_smoothed: bool = False
    second_patience: PositiveInt | None = None  # with none, the trial's own

    @classmethod
    def for_tables(cls, hidden: Sequence[int] | None = None, learning_rate: float | None = None) -> "SearchSpace":
        """That of `compare`, `suite` and `train`, with what the user has fixed."""
        space = cls(learning_rates=(0.001, 0.01) if learning_rate is None else (learning_rate,))
        if hidden is None:
            return space
        grid = replace(space.grid, n_t=tuple(hidden), n_st=tuple(hidden))
        return replace(space, sizes=grid.sizes, grid=grid)


@dataclass(frozen=True)
class _Entry:
    value: Any
    seconds: dict[Hashable, float]  # its own CPU time and that of everything it drew on, by key


class SharedWork:
    """Makes each piece of shared work once, and charges its CPU time to everything that draws on it.

    A method's time is thus what it would take alone, whichever methods ran before it.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._drawn: dict[Hashable, float] = {}  # by the piece that is being made
        self._booked = 0.0

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._entries:
            self._make(key, make)
        entry = self._entries[key]
        self._drawn |= entry.seconds
        value: Value = entry.value
        return value

    def keep(self, key: Hashable, value: object) -> None:
        """Enter a piece that was made elsewhere."""
        self._entries.setdefault(key, _Entry(value, {key: 0.0}))

    def seconds(self, key: Hashable) -> float:
        return sum(self._entries[key].seconds.values())

    def _make(self, key: Hashable, make: Callable[[], object]) -> None:
        drawn_by_caller, self._drawn = self._drawn, {}
        timer, booked = CpuTimer(), self._booked
        try:
            value = make()
            own_seconds = max(0.0, timer.seconds() - (self._booked - booked))
            self._booked += own_seconds
            self._entries[key] = _Entry(value, self._drawn | {key: own_seconds})
        finally:
            self._drawn = drawn_by_caller


@dataclass(frozen=True, eq=False)
class Run:
    trial: Trial
    space: SearchSpace = SearchSpace()
    shared_work: SharedWork = field(default_factory=SharedWork)
    threads: int = 1  # with more, the shared work's times mean nothing
    advance: Callable[[float], object] | None = None  # told of each share of a method's work that is done

    @property
    def learning_rate(self) -> float:
        return self.trial.schedule.learning_rate

    def each(self, work: Callable[[Item], Value], items: Sequence[Item], share: float = 0) -> list[Value]:
        """On the run's threads. Together the items are that share of a method's work."""

        def work_and_report(item: Item) -> Value:
            value = work(item)
            if self.advance:
                self.advance(share / len(items))
            return value

        return on_threads(self.threads, work_and_report, items)

    def at_rate(self, learning_rate: float) -> "Run":
        schedule = replace(self.trial.schedule, learning_rate=learning_rate)
        return replace(self, trial=replace(self.trial, schedule=schedule))

    def shared(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` gives, made once for all the methods that ask by this key at this learning rate."""
        return self.shared_work.get((self.learning_rate, key), make)

    def share(self, key: Hashable, value: object) -> None:
        self.shared_work.keep((self.learning_rate, key), value)
