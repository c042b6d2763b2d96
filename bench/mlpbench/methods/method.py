"""What a method is: the run that it is given, with the settings to try and shared work, and what it gives back."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.cpu_time import CpuTimer
from mlpbench.core.metrics import CLASSIFICATION, TaskType
from mlpbench.core.threads import on_threads
from mlpbench.core.wording import slug
from mlpbench.methods.codes import MIN_PROBABILITY, classes_from, probabilities_from, standard_code
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.smoothing.grid import GRIDS, Activation, Grid
from mlpbench.nets import backprop
from mlpbench.nets.compiling import compile_lanes, compile_single_net
from mlpbench.nets.net import Fit, Net, Rows, Trial, activate

Item = TypeVar("Item")
Value = TypeVar("Value")

EDR_SCANS = (2, 3, 5, 10)

# Which of `Encoder`'s two ways makes a method's inputs.
Encoding: TypeAlias = Literal["standard", "robust"]


@dataclass(frozen=True, eq=False)
class OneNet:
    """A net with one ±1 output for two classes, and otherwise one for each class."""

    net: Net
    curves: FloatArray | None = None  # those of its fit

    def predict(self, x: FloatArray) -> IntArray:
        return classes_from(backprop.logits(self.net, x))

    def probabilities(self, x: FloatArray) -> FloatArray:
        logits = backprop.logits(self.net, x).astype(np.float64)
        if self.net.outputs == 1 or self.net.output_unit != "tanh":
            return probabilities_from(activate(self.net.output_unit, logits))
        # For tanh, equation 4's s / (1 - s) is exp(2·logit), which keeps the order of saturated outputs.
        odds = np.exp(2 * (logits - logits.max(axis=1, keepdims=True))).clip(MIN_PROBABILITY)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Fitted:
    """The candidates of one batch, in the order of their settings."""

    predictor: Callable[[int], Predictor]
    accuracies: Callable[[Rows], FloatArray]
    validation_errors: FloatArray  # they break ties in accuracy; NaN marks a candidate that failed
    best_epochs: IntArray

    @classmethod
    def of_nets(cls, fits: Sequence[Fit], predictors: Sequence[Predictor] = ()) -> "Fitted":
        """They answer as `OneNet`, unless `predictors` are given."""
        predictors = predictors or [OneNet(fit.net, fit.curves) for fit in fits]
        errors, epochs = np.array([fit.validation_error for fit in fits]), np.array([fit.best_epoch for fit in fits])
        return cls(predictors.__getitem__, partial(_scores, predictors), errors, epochs)

    @classmethod
    def of_one(cls, predictor: Predictor) -> "Fitted":
        return cls(lambda _: predictor, partial(_scores, [predictor]), np.zeros(1), np.zeros(1, int))


def _scores(predictors: Sequence[Predictor], rows: Rows) -> FloatArray:
    return np.array([rows.score(predictor.predict(rows.x)) for predictor in predictors])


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

    def shared_among(self, name: str, item: Item, items: Sequence[Item], make: Callable[[Any], list[Value]]) -> Value:
        """`shared` by name and item, where `make` is quicker on all the items at once. Threads make one each."""
        asked = tuple(items) if self.threads == 1 else (item,)
        return self.shared((name, item), lambda: self.shared((name, asked), lambda: make(asked))[asked.index(item)])

    def share(self, key: Hashable, value: object) -> None:
        self.shared_work.keep((self.learning_rate, key), value)


def params_of(setting: Any) -> dict[str, Any]:
    """What records show of a setting: its fields, unless it has `params`."""
    return dict(setting.params if hasattr(setting, "params") else setting._asdict()) if setting else {}


class Backtest(NamedTuple):
    """What was learnt from earlier rows answers later ones. Rows are given by their places in a trial's `all_rows`."""

    earlier: IntArray
    out_of_fold: FloatArray  # the answers to those, or none
    later: IntArray
    predicted: FloatArray


class Batch(NamedTuple):
    """Settings that are fitted in one call. In a sweep each is a task, so no two may have one name."""

    name: str
    settings: Sequence[Any]


class Method(ABC):
    """A way to get from a run's rows to a classifier: settings to try, and how to fit them.

    A setting is a NamedTuple. Its fields are the parameters that records show, and among equally good candidates
    the smallest setting wins. A method keeps no state, so one instance serves every run and thread.
    """

    name: str
    about: str  # one line of plain words
    tasks: tuple[TaskType, ...] = (CLASSIFICATION,)
    is_default = True  # whether `compare` and `suite` run it without being asked
    takes_mlps_rate = True  # whether it trains at the learning rate that was selected for the MLP
    builds_on_mlps = False  # whether it trains on from other nets, which a sweep then trains first
    is_nets = True  # whether its winner is made of our own nets, which a model file can hold
    takes_weights = False  # whether it heeds the trial's
    trains_on_from: tuple[str, ...] = ()  # the families whose nets it starts from, beside the MLP's
    weight = 2.0  # about how many times as long as the MLP it takes; only the progress bar and the tasks' order use it
    encoding: Encoding = "standard"
    is_users = False  # whether it runs a user's code
    control: str | None = None  # the method that differs from it in nothing but the idea that it tries
    signature = ""  # what a saved result depends on beside mlpbench's own source

    @property
    def gives_probabilities(self) -> bool:
        return True

    @property
    def stem(self) -> str:
        """What the names of its checkpoints start with."""
        return f"{slug(self.name)[:40]}-{hashlib.sha256(ascii((self.name, self.signature)).encode()).hexdigest()[:12]}"

    def why_unsuited(self, run: Run) -> str | None:
        if run.trial.task not in self.tasks:
            return f"it needs {self.tasks[0].targets} as its target, and the task is {run.trial.task.name}"
        return self.obstacle(run)

    def obstacle(self, run: Run) -> str | None:
        """Why the method does not suit this run's data, though it suits its task."""
        return None

    @abstractmethod
    def settings(self, space: SearchSpace) -> Sequence[Any]: ...

    def batches(self, run: Run, settings: Sequence[Any]) -> list[Batch]:
        return [Batch("-".join([self.name, *map(str, setting)]), [setting]) for setting in settings]

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        """Compile the kernels that it needs, so that no fit's time includes that."""
        if self.is_nets or self.builds_on_mlps:
            compile_single_net(say)
        if self.builds_on_mlps:
            compile_lanes(standard_code(classes).bits, say)

    def try_out(self, run: Run) -> None:  # noqa: B027
        """Raise now what a user's function would raise later, in the long work."""

    def prepare(self, run: Run, settings: Sequence[Any]) -> None:  # noqa: B027
        """Do what several batches share, before they are fitted on several threads."""

    @abstractmethod
    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        """One candidate for each setting of a batch."""

    def out_of_fold(self, run: Run) -> Array | None:
        """Answers for the trial's `all_rows` that were not learnt from them, if it makes folds of its own."""
        return None

    def backtests(self, run: Run) -> Sequence[Backtest]:
        """Those that it makes of its own accord."""
        return ()

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        """What a record should say that the method used, beside the settings that it selects from."""
        return {}

    def derived_values(self, run: Run) -> dict[str, Any]:
        """The same for values that it takes over from the run, such as the size of the best MLP."""
        return {}

    def diversity(self, run: Run) -> dict[str, float]:
        """How the members of a committee differ on validation rows."""
        return {}


class UntunedMethod(Method):
    """It has no settings to select from, and just trains one model."""

    @abstractmethod
    def train(self, run: Run) -> Predictor: ...

    def settings(self, space: SearchSpace) -> Sequence[Any]:
        return [()]

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        return Fitted.of_one(self.train(run))
