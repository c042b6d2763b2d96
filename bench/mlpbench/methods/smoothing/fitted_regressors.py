"""Classifying by regression on ±1 or softened targets, which is how smoothing reaches learners that are no net."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.methods.codes import classes_from, probabilities_from, targets_of
from mlpbench.methods.method import Fitted
from mlpbench.nets.net import Rows, Trial

# Kernel matrices and experts' outputs are made for this many rows at a time.
PREDICTED_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Regression:
    """Some of a regressor's outputs. One regressor may hold those of many settings side by side."""

    regressor: Any
    columns: slice

    def predict(self, x: FloatArray) -> IntArray:
        return classes_from(_predict(self.regressor, x)[:, self.columns])

    def probabilities(self, x: FloatArray) -> FloatArray:
        return probabilities_from(_predict(self.regressor, x)[:, self.columns])


def one_each(trial: Trial, regressors: Sequence[Any]) -> Fitted:
    return _fitted(trial, [Regression(regressor, slice(None)) for regressor in regressors])


def side_by_side(trial: Trial, fit: Callable[[FloatArray], Any], targets: FloatArray) -> Fitted:
    """For a regressor whose outputs do not affect each other. `targets` is [setting, row, output]."""
    regressor, outputs = fit(np.hstack(list(targets))), targets.shape[2]
    columns = [slice(first, first + outputs) for first in range(0, len(targets) * outputs, outputs)]
    return _fitted(trial, [Regression(regressor, its) for its in columns])


def _fitted(trial: Trial, regressions: Sequence[Regression]) -> Fitted:
    on_validation = _outputs(regressions, trial.validation.x)
    target = targets_of(trial.validation.labels, trial.classes)

    def accuracies(rows: Rows) -> FloatArray:
        by_setting = on_validation if rows is trial.validation else _outputs(regressions, rows.x)
        return np.array([rows.percent_right(classes_from(outputs)) for outputs in by_setting])

    errors = np.array([np.mean((target - outputs) ** 2) for outputs in on_validation])
    return Fitted(regressions.__getitem__, accuracies, errors, np.zeros(len(regressions), int))


def as_regressors_take(targets: FloatArray) -> FloatArray:
    """scikit-learn wants one output as a flat array."""
    return (targets[:, 0] if targets.shape[1] == 1 else targets).astype(np.float64)


def _outputs(regressions: Sequence[Regression], x: FloatArray) -> list[FloatArray]:
    regressors = {id(one.regressor): one.regressor for one in regressions}
    predicted = {key: _predict(regressor, x) for key, regressor in regressors.items()}
    return [predicted[id(one.regressor)][:, one.columns] for one in regressions]


def _predict(regressor: Any, x: FloatArray) -> FloatArray:
    """[row, output]."""
    chunks = [x[first : first + PREDICTED_ROWS].astype(np.float64) for first in range(0, len(x), PREDICTED_ROWS)]
    return np.concatenate([np.reshape(regressor.predict(chunk), (len(chunk), -1)) for chunk in chunks])
