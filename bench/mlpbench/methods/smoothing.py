"""Emphasized target smoothing (El Jelali, Lyhyaoui and Figueiras-Vidal)."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray
from mlpbench.methods.codes import signed_targets
from mlpbench.methods.grid import Setting
from mlpbench.methods.mlp import shared_mlp
from mlpbench.methods.run import Run, Space
from mlpbench.methods.second_training import SecondTraining
from mlpbench.training import backprop
from mlpbench.training.trial import Rows

Values: TypeAlias = float | FloatArray


def emphasis(error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
    """Share of the original target that a sample keeps: λ(|e|), equation 2."""
    distance = np.abs(error) - mu
    return np.asarray(np.exp(-(distance**2) / np.where(distance <= 0, alpha1, alpha2)))


def smoothed_target(target: FloatArray, auxiliary: FloatArray, kept: Values) -> FloatArray:
    """t_s, equation 1, where `kept` is λ."""
    return kept * target + (1 - kept) * auxiliary


class TargetSmoothing(SecondTraining):
    name = "mlp_st"
    about = "An MLP trained again, on targets blended with another MLP's outputs. The smoothing paper's method."

    def settings(self, space: Space) -> list[Setting]:
        return space.grid.settings

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return emphasis(error, mu, alpha1, alpha2)

    def targets(self, run: Run, rows: Rows, settings: Sequence[Setting]) -> FloatArray:
        target = signed_targets(rows.labels)
        auxiliary_sizes = np.array([setting.n_t for setting in settings])
        # Columns, so that each setting meets every row.
        mu = np.array([setting.mu for setting in settings])[:, None]
        alpha1 = np.array([setting.alpha1 for setting in settings])[:, None]
        alpha2 = np.array([setting.alpha2 for setting in settings])[:, None]
        targets = np.empty((len(settings), len(rows)), np.float32)
        for n_t in np.unique(auxiliary_sizes).tolist():
            auxiliary = backprop.outputs(shared_mlp(run, n_t).net, rows.x)[:, 0]
            its = auxiliary_sizes == n_t
            kept = self.emphasis(target - auxiliary, mu[its], alpha1[its], alpha2[its])
            targets[its] = smoothed_target(target, auxiliary, kept)
        return targets

    def rests_on_diverged_net(self, run: Run, settings: Sequence[Setting]) -> BoolArray:
        auxiliary_sizes = [setting.n_t for setting in settings]
        diverged = [n_t for n_t in set(auxiliary_sizes) if shared_mlp(run, n_t).diverged]
        return super().rests_on_diverged_net(run, settings) | np.isin(auxiliary_sizes, diverged)


MLP_ST = TargetSmoothing()
METHODS = (MLP_ST,)
