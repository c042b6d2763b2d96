"""A perceptron with one hidden layer, and the terms on which one is trained."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.errors import DivergedError, InputError
from mlpbench.seeds import Seed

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


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded samples, checked once so that the kernels need not check them."""

    x: FloatArray  # [row, input]
    labels: IntArray  # [row], class numbers from 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", as_inputs(self.x))
        object.__setattr__(self, "labels", np.array(self.labels, np.int64))
        if self.labels.shape != (len(self.x),) or not len(self.x) or self.labels.min() < 0:
            raise InputError("training needs at least one row, and one class number for each row")

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: IntArray) -> "Rows":
        return Rows(self.x[rows], self.labels[rows])


@dataclass(frozen=True, eq=False)
class Trial:
    """All that one run may learn from. It holds no test rows, so they can choose nothing."""

    train: Rows
    validation: Rows
    classes: int
    schedule: Schedule
    seed: Seed

    def __post_init__(self) -> None:
        if self.train.x.shape[1] != self.validation.x.shape[1]:
            raise InputError("training and validation rows differ in their number of inputs")
        if max(self.train.labels.max(), self.validation.labels.max()) >= self.classes:
            raise InputError(f"class numbers must be below {self.classes}")


@dataclass(frozen=True, eq=False)
class Net:
    hidden_weights: FloatArray  # [hidden, input + 1], bias last
    output_weights: FloatArray  # [output, hidden + 1], bias last
    hidden_unit: Unit = "tanh"
    output_unit: Unit = "tanh"

    @property
    def inputs(self) -> int:
        return int(self.hidden_weights.shape[1]) - 1

    @property
    def hidden(self) -> int:
        return len(self.hidden_weights)

    @property
    def outputs(self) -> int:
        return len(self.output_weights)


@dataclass(frozen=True, eq=False)
class Fit:
    """A net at its best epoch."""

    net: Net
    best_epoch: int
    epochs: int
    validation_error: float
    diverged: bool
    learning_rate: float

    def sound(self) -> "Fit":
        """This fit, unless it diverged."""
        if self.diverged:
            raise DivergedError.at_rate(self.learning_rate)
        return self


def as_inputs(x: FloatArray, inputs: int | None = None) -> FloatArray:
    """`x` as the kernels take it: finite, float32, contiguous and writable."""
    with np.errstate(over="ignore"):
        x = np.require(x, np.float32, ["C", "W", "A", "E"])
    if x.ndim != 2 or inputs not in (None, x.shape[1]):
        raise InputError(f"expected a table of {inputs or 'some'} inputs a row, got shape {x.shape}")
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise InputError(f"input {column} of row {row} is NaN, infinite or too large for float32")
    return x


def random_net(trial: Trial, hidden: int, outputs: int, units: tuple[Unit, Unit], seed: Seed) -> Net:
    """A net with uniform weights. `units` are the hidden and the output activation."""
    if not 1 <= hidden <= MAX_UNITS:
        raise InputError(f"a net has 1 to {MAX_UNITS} hidden units, not {hidden}")
    limit, inputs = trial.schedule.init_range, trial.train.x.shape[1]
    return Net(
        seed.child("hidden").uniform(-limit, limit, hidden, inputs + 1).astype(np.float32),
        seed.child("output").uniform(-limit, limit, outputs, hidden + 1).astype(np.float32),
        *units,
    )


def activate(unit: Unit, logits: FloatArray) -> FloatArray:
    """Outputs in float64, with exact tails."""
    logits = logits.astype(np.float64)
    if unit == "logistic":
        return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -700))))
    return np.tanh(logits) if unit == "tanh" else logits
