"""Rules that make soft targets from the original ones and an auxiliary net's outputs, and training by any such rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.methods.smoothing.emphasized import auxiliary_error, emphasis, smoothed_target
from mlpbench.methods.smoothing.grid import Activation
from mlpbench.methods.smoothing.second_training import SecondTraining, auxiliary_outputs
from mlpbench.methods.user_function import UserFunction
from mlpbench.nets.net import Rows


def distillation(target: FloatArray, auxiliary: FloatArray, epsilon: float = 0.5) -> FloatArray:
    """Plain distillation, as a target rule: every row takes the same share from the auxiliary net.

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
    """The smoothing paper's equations 1 and 2, as a target rule.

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
    """In the order of MLP_ST's, so that ties break alike."""

    n_st: int
    n_t: int
    point: int  # of the rule's own grid
    activation: Activation
    values: Mapping[str, Any]  # at that point

    @property
    def params(self) -> dict[str, Any]:
        return {"n_st": self.n_st, "n_t": self.n_t, **self.values, "activation": self.activation}


@dataclass(frozen=True)
class TargetRule:
    """A function that makes targets, with the values of its parameters to try."""

    function: UserFunction
    points: Sequence[Mapping[str, Any]]

    @classmethod
    def on_axes(cls, function: UserFunction, axes: Mapping[str, Sequence[Any]]) -> "TargetRule":
        """At every combination of the axes' values."""
        return cls(function, [dict(zip(axes, values, strict=True)) for values in product(*axes.values())])

    def targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        """[setting, row, output]. A setting has `n_t` and `point`."""
        target = targets_of(rows.labels, run.trial.classes)
        auxiliaries = {n_t: auxiliary_outputs(run, n_t, rows) for n_t in {setting.n_t for setting in settings}}
        targets, offered = np.empty((len(settings), *target.shape), np.float32), dict[str, Any](X=rows.x)
        for soft, setting in zip(targets, settings, strict=True):
            if "rng" in self.function.parameters:  # anew for each, so that a setting is the same in any company
                offered["rng"] = np.random.Generator(run.trial.seed.child("rule").stream())
            arrays = target, auxiliaries[setting.n_t]
            soft[:] = self.function(arrays, offered, self.points[setting.point], target.shape)
        return targets


class RuleTraining(SecondTraining):
    about = "An MLP trained again, on the targets of a rule."
    is_default = False

    def __init__(self, rule: TargetRule, name: str = "soft_targets", *, is_users: bool = True) -> None:
        self.rule, self.name, self.is_users = rule, name, is_users
        self.signature = f"{rule.function.version}/{rule.points}"

    def settings(self, space: SearchSpace) -> list[RuleSetting]:
        return [
            RuleSetting(n_st, n_t, point, activation, values)
            for n_st, activation in space.grid.starts
            for n_t in space.grid.n_t
            for point, values in enumerate(self.rule.points)
        ]

    def try_out(self, run: Run) -> None:
        settings = self.settings(run.space)[: len(self.rule.points)]
        for batch in self.batches(run, settings):
            self.targets(run, run.trial.train, batch.settings)

    def targets(self, run: Run, rows: Rows, settings: Sequence[RuleSetting]) -> FloatArray:
        return self.rule.targets(run, rows, settings)
