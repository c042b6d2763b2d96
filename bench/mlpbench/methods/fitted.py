"""What a method gives back: fitted candidates, each of which can answer rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.methods.codes import MIN_PROBABILITY, classes_from, probabilities_from
from mlpbench.methods.predictor import Predictor
from mlpbench.nets import backprop
from mlpbench.nets.net import Fit, Net, activate
from mlpbench.nets.trial import Rows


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
