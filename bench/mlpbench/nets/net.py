"""A perceptron with one hidden layer."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.errors import DivergedError, InputError
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online.stopping import DIVERGED
from mlpbench.nets.trial import Trial

Unit: TypeAlias = Literal["linear", "tanh", "logistic"]

MAX_UNITS = 4096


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
