"""Emphasized target smoothing (El Jelali, Lyhyaoui and Figueiras-Vidal), and its control."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.errors import InputError
from mlpbench.training import backprop, lockstep
from mlpbench.training.net import Net, Rows, Trial, Unit

Values: TypeAlias = float | FloatArray


class Smoothing(NamedTuple):
    """What decides the targets: the auxiliary net's size, and the shape of λ."""

    n_t: int
    mu: float
    alpha1: float
    alpha2: float


def emphasis(error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
    """Share of the original target that a sample keeps: λ(|e|), equation 2."""
    distance = np.abs(error) - mu
    return np.asarray(np.exp(-(distance**2) / np.where(distance <= 0, alpha1, alpha2)))


def smoothed_target(
    target: FloatArray, auxiliary: FloatArray, mu: Values, alpha1: Values, alpha2: Values
) -> FloatArray:
    """t_s, equation 1."""
    kept = emphasis(target - auxiliary, mu, alpha1, alpha2)
    return kept * target + (1 - kept) * auxiliary


def signed_targets(rows: Rows) -> FloatArray:
    return 2.0 * rows.labels - 1


def target_table(rows: Rows, mlps: Mapping[int, Net], smoothings: Sequence[Smoothing | None]) -> FloatArray:
    """Targets [smoothing, row]. None stands for λ = 1, which keeps the original targets."""
    target = signed_targets(rows)
    table = np.tile(target.astype(np.float32), (len(smoothings), 1))
    for n_t in {smoothing.n_t for smoothing in smoothings if smoothing}:
        shapes = {at: smoothing[1:] for at, smoothing in enumerate(smoothings) if smoothing and smoothing.n_t == n_t}
        auxiliary = backprop.outputs(mlps[n_t], rows.x)[:, 0]
        table[list(shapes)] = smoothed_target(target, auxiliary, *np.array(list(shapes.values())).T[..., None])
    return table


def train_smoothed(
    trial: Trial,
    mlps: Mapping[int, Net],
    n_st: int,
    activation: Unit,
    smoothings: Sequence[Smoothing | None],
    stop_on_smoothed: bool = False,
) -> lockstep.Batch:
    """One MLP_ST for each smoothing, all starting from the run's trained MLP of size `n_st`.

    A smoothing of None gives `mlp_continued`: the same second training on the original targets.
    """
    if trial.classes != 2:
        raise InputError(f"target smoothing is defined for two classes, not {trial.classes}")
    validation = trial.validation
    return lockstep.train(
        replace(mlps[n_st], output_unit=activation),
        trial,
        target_table(trial.train, mlps, smoothings),
        target_table(validation, mlps, smoothings) if stop_on_smoothed else signed_targets(validation),
        trial.seed.child("mlp_st", n_st, "order"),
    )
