"""What a method gives back: fitted candidates, each of which can answer rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.core.codes import MIN_PROBABILITY, classes_from, probabilities_from
from mlpbench.methods.core.predictor import Predictor
from mlpbench.training import backprop
from mlpbench.training.lockstep import LaneFits
from mlpbench.training.net import Fit, Net, activate
from mlpbench.training.trial import Rows


class Fitted(Protocol):
    """The candidates of one batch, in the order of their settings."""

    @property
    def validation_errors(self) -> FloatArray:
        """They break ties in accuracy. NaN marks a candidate that failed."""

    @property
    def best_epochs(self) -> IntArray: ...

    def accuracies(self, rows: Rows) -> FloatArray: ...

    def classifier(self, index: int) -> Predictor: ...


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

    classifiers: Sequence[Predictor]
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
    def of_one(cls, classifier: Predictor) -> "FittedApart":
        """For a method with nothing to select."""
        return cls([classifier], np.zeros(1), np.zeros(1, int))

    def accuracies(self, rows: Rows) -> FloatArray:
        return np.array([rows.score(classifier.predict(rows.x)) for classifier in self.classifiers])

    def classifier(self, index: int) -> Predictor:
        return self.classifiers[index]


@dataclass(frozen=True, eq=False)
class FittedInLanes:
    fits: LaneFits
    validation_errors: FloatArray

    @property
    def best_epochs(self) -> IntArray:
        return np.asarray(self.fits.progress["best_epoch"])

    def accuracies(self, rows: Rows) -> FloatArray:
        return self.fits.accuracies(rows)

    def classifier(self, index: int) -> OneNet:
        fit = self.fits.fit(index)
        return OneNet(fit.net, fit.curves)
