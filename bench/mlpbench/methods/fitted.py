"""What a method gives back: fitted candidates, each of which can answer rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.methods.codes import MIN_PROBABILITY, classes_from, probabilities_from
from mlpbench.methods.predictor import Predictor
from mlpbench.nets import backprop
from mlpbench.nets.many_nets import LaneFits
from mlpbench.nets.net import Fit, Net, activate
from mlpbench.nets.trial import Rows


class Fitted(Protocol):
    """The candidates of one batch, in the order of their settings."""

    @property
    def validation_errors(self) -> FloatArray:
        """They break ties in accuracy. NaN marks a candidate that failed."""

    @property
    def best_epochs(self) -> IntArray: ...

    def accuracies(self, rows: Rows) -> FloatArray: ...

    def predictor(self, index: int) -> Predictor: ...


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
class FittedApart:
    """Candidates that were fitted one at a time."""

    predictors: Sequence[Predictor]
    validation_errors: FloatArray
    best_epochs: IntArray

    @classmethod
    def of_nets(cls, fits: Sequence[Fit]) -> "FittedApart":
        return cls(
            [OneNet(fit.net, fit.curves) for fit in fits],
            np.array([fit.validation_error for fit in fits]),
            np.array([fit.best_epoch for fit in fits]),
        )

    @classmethod
    def of_one(cls, predictor: Predictor) -> "FittedApart":
        """For a method with nothing to select."""
        return cls([predictor], np.zeros(1), np.zeros(1, int))

    def accuracies(self, rows: Rows) -> FloatArray:
        return np.array([rows.score(predictor.predict(rows.x)) for predictor in self.predictors])

    def predictor(self, index: int) -> Predictor:
        return self.predictors[index]


@dataclass(frozen=True, eq=False)
class FittedInLanes:
    fits: LaneFits
    validation_errors: FloatArray

    @property
    def best_epochs(self) -> IntArray:
        return np.asarray(self.fits.progress["best_epoch"])

    def accuracies(self, rows: Rows) -> FloatArray:
        return self.fits.accuracies(rows)

    def predictor(self, index: int) -> OneNet:
        fit = self.fits.fit(index)
        return OneNet(fit.net, fit.curves)
