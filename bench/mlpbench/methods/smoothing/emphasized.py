"""Emphasized target smoothing (El Jelali, Lyhyaoui and Figueiras-Vidal), and our extension of it to many classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import OneNet, Run, SearchSpace
from mlpbench.methods.mlp import share_mlp
from mlpbench.methods.selection import select
from mlpbench.methods.smoothing.grid import Setting
from mlpbench.methods.smoothing.second_training import SecondTraining, auxiliary_outputs
from mlpbench.nets.net import Fit, Rows, Trial

Values: TypeAlias = float | FloatArray


class Smoothing(NamedTuple):
    """What decides the targets: the auxiliary net's size, and the shape of λ."""

    n_t: int
    mu: float
    alpha1: float
    alpha2: float


def auxiliary_error(target: FloatArray, auxiliary: FloatArray) -> FloatArray:
    """e [row, 1], from ±1 targets and the auxiliary net's outputs [row, output].

    With several outputs it is 1 minus half the true class's lead over its best rival. As in the paper, it then runs
    from 0 to 2 and passes 1 at the border, and two mirrored outputs give the paper's own |e|.
    """
    if target.shape[1] == 1:
        return target - auxiliary
    of_true_class = auxiliary[target > 0]
    of_best_rival = np.where(target > 0, -np.inf, auxiliary).max(axis=1)
    return np.asarray(1 - (of_true_class - of_best_rival)[:, None] / 2)


def emphasis(error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
    """Share of the original target that a sample keeps: λ(|e|), equation 2."""
    distance = np.abs(error) - mu
    return np.asarray(np.exp(-(distance**2) / np.where(distance <= 0, alpha1, alpha2)))


def smoothed_target(target: FloatArray, auxiliary: FloatArray, kept: Values) -> FloatArray:
    """t_s, equation 1, where `kept` is λ."""
    return kept * target + (1 - kept) * auxiliary


def smoothings_in(space: SearchSpace) -> list[Smoothing]:
    """The grid without the final net's own parameters, for learners that are no net."""
    return list(dict.fromkeys(Smoothing(one.n_t, one.mu, one.alpha1, one.alpha2) for one in space.grid.settings))


class TargetSmoothing(SecondTraining):
    name = "mlp_st"
    about = "The smoothing paper's: an MLP trained again, on softened targets. Past two classes, our extension."
    weight = 6.0

    def settings(self, space: SearchSpace) -> list[Setting]:
        return space.grid.settings

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return emphasis(error, mu, alpha1, alpha2)

    def targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        """A setting needs only the fields of a `Smoothing`."""
        target = targets_of(rows.labels, run.trial.classes)
        auxiliary_sizes = np.array([setting.n_t for setting in settings])
        # [setting, 1, 1], so that each setting meets every row and output.
        mu = np.array([setting.mu for setting in settings])[:, None, None]
        alpha1 = np.array([setting.alpha1 for setting in settings])[:, None, None]
        alpha2 = np.array([setting.alpha2 for setting in settings])[:, None, None]
        targets = np.empty((len(settings), *target.shape), np.float32)
        for n_t in np.unique(auxiliary_sizes).tolist():
            auxiliary = auxiliary_outputs(run, n_t, rows)
            its = auxiliary_sizes == n_t
            kept = self.emphasis(auxiliary_error(target, auxiliary), mu[its], alpha1[its], alpha2[its])
            targets[its] = smoothed_target(target, auxiliary, kept)
        return targets


MLP_ST = TargetSmoothing()
METHODS = (MLP_ST,)


def smooth_from(first: Fit, trial: Trial, space: SearchSpace) -> OneNet:
    """Train a net again, as its own auxiliary net, with the space's best shape of λ."""
    size = (first.net.hidden,)
    run = Run(trial, replace(space, grid=replace(space.grid, n_t=size, n_st=size, activation=("tanh",))))
    share_mlp(run, first)
    winner = select(MLP_ST, run).predictor
    assert isinstance(winner, OneNet)
    return winner
