"""A perceptron with one hidden layer, what it learns from, and on what terms."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray, as_inputs
from mlpbench.core.errors import DivergedError, InputError
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION, TaskType
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale, root_mean_square
from mlpbench.kernels.online.stopping import DIVERGED

Unit: TypeAlias = Literal["linear", "tanh", "logistic"]

MAX_UNITS = 4096


@dataclass(frozen=True)
class Schedule:
    """Backpropagation with an update after each sample, and cross-stopping after each epoch."""

    learning_rate: float
    max_epochs: int
    patience: int | None = None  # None keeps the best of all epochs
    init_range: float = 0.1
    stop_on: Literal["squared_error", "error_rate"] = "squared_error"

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate < np.inf:
            raise InputError(f"the learning rate must be a finite number above 0, not {self.learning_rate}")
        if self.max_epochs < 1 or (self.patience is not None and self.patience < 1):
            raise InputError("the epoch limit and the patience must be at least 1")

    @property
    def epochs_without_gain(self) -> int:
        """After how many of them training stops."""
        return int(self.patience or self.max_epochs)


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded samples, checked once so that the kernels need not check them."""

    x: FloatArray  # [row, input]
    labels: IntArray  # [row], class numbers from 0; all 0 in regression
    y: FloatArray | None = None  # [row]: the target in regression, in its own units

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", as_inputs(self.x))
        object.__setattr__(self, "labels", np.array(self.labels, np.int64))
        if self.labels.shape != (len(self.x),) or not len(self.x) or self.labels.min() < 0:
            raise InputError("training needs at least one row, and one class number for each row")

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: IntArray) -> "Rows":
        return Rows(self.x[rows], self.labels[rows], None if self.y is None else self.y[rows])

    def percent_right(self, answers: IntArray) -> float:
        return 100 * int((answers == self.labels).sum()) / len(self)

    @property
    def targets(self) -> Array:
        return self.labels if self.y is None else self.y

    def score(self, answers: Array) -> float:
        """What selects among candidates: the per cent of rows that are right, or of the variance that is explained."""
        if self.y is None:
            return self.percent_right(answers)
        return 100 * (1 - (root_mean_square(answers - self.y) / TargetScale.of(self.y).deviation) ** 2)


@dataclass(frozen=True, eq=False)
class Trial:
    """All that one run may learn from. It holds no test rows, so they can choose nothing."""

    train: Rows
    validation: Rows
    classes: int  # 1 in regression
    schedule: Schedule
    seed: Seed
    column_of_input: IntArray | None = None  # where one column of the table gives several inputs
    groups: IntArray | None = None  # of `all_rows`, for a method that splits them again
    has_found_groups: bool = False  # they are only duplicates, which nobody asked to keep together
    times: IntArray | None = None  # of `all_rows`, if they are in time order: each one's instant
    weights: FloatArray | None = None  # of `all_rows`, above 0
    numbered_inputs: tuple[int, ...] = ()  # those that only number categories, in the robust encoding
    time_input: int | None = None  # the one that holds the time itself, in the robust encoding
    continues_trend: bool = True  # if backtests bear one out
    has_copies: bool = True  # or else rows that repeat are separate cases; known in the robust encoding
    keeps_curves: bool = False  # whether fits note their errors after each epoch
    is_long_job: bool = False  # whether a faster kernel is worth the wait for its compiling

    def __post_init__(self) -> None:
        if self.train.x.shape[1] != self.validation.x.shape[1]:
            raise InputError("training and validation rows differ in their number of inputs")
        if max(self.train.labels.max(), self.validation.labels.max()) >= self.classes:
            raise InputError(f"class numbers must be below {self.classes}")

    @property
    def inputs(self) -> int:
        return int(self.train.x.shape[1])

    @property
    def row_count(self) -> int:
        return len(self.train) + len(self.validation)

    @property
    def task(self) -> TaskType:
        return CLASSIFICATION if self.train.y is None else REGRESSION

    @property
    def all_targets(self) -> Array:
        """Of `all_rows`."""
        return np.concatenate([self.train.targets, self.validation.targets])

    @property
    def scale(self) -> TargetScale:
        return TargetScale.of(self.all_targets)

    def all_rows(self) -> Rows:
        """The training rows and then the validation rows, for a method that needs no holdout."""
        x = np.concatenate([self.train.x, self.validation.x])
        labels = np.concatenate([self.train.labels, self.validation.labels])
        return Rows(x, labels, None if self.train.y is None else self.all_targets)


@dataclass(frozen=True, eq=False)
class Net:
    hidden_weights: FloatArray  # [hidden, input + 1], bias last
    output_weights: FloatArray  # [output, hidden + 1], bias last
    hidden_unit: Unit = "tanh"
    output_unit: Unit = "tanh"

    def __post_init__(self) -> None:
        # The kernels check no index.
        if self.hidden_weights.ndim != 2 or self.output_weights.shape[1:] != (self.hidden + 1,):
            raise InputError("a net's two layers do not fit each other")

    @property
    def inputs(self) -> int:
        return int(self.hidden_weights.shape[1]) - 1

    @property
    def hidden(self) -> int:
        return len(self.hidden_weights)

    @property
    def outputs(self) -> int:
        return len(self.output_weights)

    @property
    def weight_count(self) -> int:
        return self.hidden_weights.size + self.output_weights.size

    def all_weights(self) -> FloatArray:
        """In one row, as a lane holds them."""
        return np.concatenate([self.hidden_weights.ravel(), self.output_weights.ravel()])

    def with_weights(self, weights: FloatArray) -> "Net":
        """A net of the same shape, with a copy of weights that are laid out as `all_weights` gives them."""
        hidden, output = np.split(weights.copy(), [self.hidden_weights.size])
        return replace(
            self,
            hidden_weights=hidden.reshape(self.hidden_weights.shape),
            output_weights=output.reshape(self.output_weights.shape),
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """A net at its best epoch."""

    net: Net
    best_epoch: int
    epochs: int
    validation_error: float  # NaN if it diverged
    learning_rate: float
    curves: FloatArray | None = None  # [epoch, 2]: training and validation error, if the trial keeps them

    @classmethod
    def from_progress(cls, net: Net, progress: Array, learning_rate: float, curves: FloatArray) -> "Fit":
        """`progress` is the net's entry, as a trainer left it."""
        error = np.nan if progress["state"] == DIVERGED else float(progress["best_error"])
        epochs = int(progress["epochs"])
        kept_curves = curves[:epochs].astype(np.float64) if len(curves) else None
        return cls(net, int(progress["best_epoch"]), epochs, error, learning_rate, kept_curves)

    @property
    def diverged(self) -> bool:
        return bool(np.isnan(self.validation_error))

    def raise_if_diverged(self) -> None:
        if self.diverged:
            raise DivergedError.at_rate(self.learning_rate)


def random_net(trial: Trial, hidden: int, outputs: int, hidden_unit: Unit, output_unit: Unit, seed: Seed) -> Net:
    """A net with uniform weights."""
    if not 1 <= hidden <= MAX_UNITS:
        raise InputError(f"a net has 1 to {MAX_UNITS} hidden units, not {hidden}")
    limit = trial.schedule.init_range
    hidden_weights = seed.child("hidden").uniform(-limit, limit, hidden, trial.inputs + 1)
    output_weights = seed.child("output").uniform(-limit, limit, outputs, hidden + 1)
    return Net(hidden_weights.astype(np.float32), output_weights.astype(np.float32), hidden_unit, output_unit)


def targets_for(unit: Unit, code: FloatArray) -> FloatArray:
    """Codewords of ±1, in the range of that output unit."""
    return (code + 1) / 2 if unit == "logistic" else code


def activate(unit: Unit, logits: FloatArray) -> FloatArray:
    """Outputs in float64, with exact tails."""
    logits = logits.astype(np.float64)
    if unit == "logistic":
        return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -700))))
    return np.tanh(logits) if unit == "tanh" else logits
