"""Rules that make soft targets from the original ones and an auxiliary net's outputs, and training by any such rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.methods.codes import targets_of
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.smoothing.emphasized import auxiliary_error, emphasis, smoothed_target
from mlpbench.methods.smoothing.grid import Activation
from mlpbench.methods.smoothing.second_training import SecondTraining, auxiliary_outputs
from mlpbench.nets.trial import Rows


def distillation(target: FloatArray, auxiliary: FloatArray, epsilon: float = 0.5) -> FloatArray:
    """Plain distillation, as a rule for `SoftTargetClassifier`: every row takes the same share from the auxiliary net.

    Parameters
    ----------
    target, auxiliary : ndarray of shape (n_rows, n_outputs)
        The ±1 targets, and the auxiliary net's outputs.
    epsilon : float, default=0.5
        The auxiliary net's share.

    Returns
    -------
    ndarray of shape (n_rows, n_outputs)

    Examples
    --------
    >>> import numpy as np
    >>> distillation(np.array([[1.0]]), np.array([[0.5]]), epsilon=0.5).tolist()
    [[0.75]]
    """
    return (1 - epsilon) * target + epsilon * auxiliary


def emphasized_smoothing(
    target: FloatArray, auxiliary: FloatArray, mu: float, alpha1: float, alpha2: float
) -> FloatArray:
    """The smoothing paper's equations 1 and 2, as a rule for `SoftTargetClassifier`.

    Parameters
    ----------
    target, auxiliary : ndarray of shape (n_rows, n_outputs)
        The ±1 targets, and the auxiliary net's outputs.
    mu : float
        The error at which a row keeps all of its target.
    alpha1, alpha2 : float
        The widths of the emphasis below and above `mu`.

    Returns
    -------
    ndarray of shape (n_rows, n_outputs)

    Examples
    --------
    >>> import numpy as np
    >>> emphasized_smoothing(np.array([[1.0], [1.0]]), np.array([[0.0], [0.9]]), 1, 0.01, 0.01).round(3).tolist()
    [[1.0], [0.9]]
    """
    kept = emphasis(auxiliary_error(target, auxiliary), mu, alpha1, alpha2)
    return smoothed_target(target, auxiliary, kept)


class RuleSetting(NamedTuple):
    n_st: int
    n_t: int
    activation: Activation
    point: int  # of the rule's own grid


@dataclass(frozen=True)
class TargetRule:
    """A user's rule, with the values of its parameters to try."""

    function: Callable[..., Any]
    points: Sequence[Mapping[str, Any]]

    def targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        """[setting, row, output]. A setting has `n_t` and `point`."""
        target = targets_of(rows.labels, run.trial.classes)
        auxiliaries = {n_t: auxiliary_outputs(run, n_t, rows) for n_t in {setting.n_t for setting in settings}}
        return np.stack([self._apply(target, auxiliaries[one.n_t], self.points[one.point]) for one in settings])

    def _apply(self, target: FloatArray, auxiliary: FloatArray, point: Mapping[str, Any]) -> FloatArray:
        values = ", ".join(f"{name}={value!r}" for name, value in point.items()) or "no parameters"
        where = f"the rule {getattr(self.function, '__name__', self.function)}, with {values},"
        try:
            # Copies, so that a rule may work in place.
            soft = np.asarray(self.function(target.copy(), auxiliary.copy(), **point), np.float32)
        except Exception as error:
            raise InputError(f"{where} failed: {type(error).__name__}: {error}") from error
        if soft.shape != target.shape:
            raise InputError(f"{where} returned shape {soft.shape}, and the targets have shape {target.shape}")
        if not np.isfinite(soft).all():
            raise InputError(f"{where} returned NaN or an infinite value")
        return soft


class RuleTraining(SecondTraining):
    name = "soft_targets"
    about = "An MLP trained again, on the targets of a user's rule."

    def __init__(self, rule: TargetRule) -> None:
        self.rule = rule

    def settings(self, space: SearchSpace) -> list[RuleSetting]:
        return [
            RuleSetting(n_st, n_t, activation, point)
            for n_st, activation in space.grid.starts
            for n_t in space.grid.n_t
            for point in range(len(self.rule.points))
        ]

    def targets(self, run: Run, rows: Rows, settings: Sequence[RuleSetting]) -> FloatArray:
        return self.rule.targets(run, rows, settings)
