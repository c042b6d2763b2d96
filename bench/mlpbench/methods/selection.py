"""Choosing among settings on validation rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.errors import DivergedError
from mlpbench.methods.grid import Activation, Grid, Setting
from mlpbench.methods.mlp import accuracy
from mlpbench.methods.smoothing import train_smoothed
from mlpbench.training.net import Fit, Trial

Key = TypeVar("Key", bound=tuple[Any, ...])


@dataclass(frozen=True, eq=False)
class Ranking:
    order: IntArray  # the settings that never diverged, best first
    ties: int  # how many share the best mean accuracy, the winner included
    failures: int

    @property
    def winner(self) -> int:
        return int(self.order[0])


def rank(settings: Sequence[tuple[Any, ...]], accuracies: FloatArray, errors: FloatArray, rate: float) -> Ranking:
    """Best mean accuracy first; ties go by squared error, then by the settings' own values, units first.

    `accuracies` and `errors` are [setting, run], with NaN where a net diverged.
    """
    # Rounded, or the order of summation would split settings with equally many right answers.
    mean_accuracy, mean_error = accuracies.mean(axis=1).round(9), errors.mean(axis=1)
    by_value = np.array(sorted(range(len(settings)), key=settings.__getitem__))
    sound = by_value[np.isfinite(mean_accuracy + mean_error)[by_value]]
    if not len(sound):
        raise DivergedError.at_rate(rate, "every setting")
    order = sound[np.lexsort((mean_error[sound], -mean_accuracy[sound]))]
    return Ranking(order, int((mean_accuracy == mean_accuracy[order[0]]).sum()), len(settings) - len(sound))


def best_fit(trial: Trial, fits: Mapping[Key, Fit]) -> tuple[Key, Fit]:
    """The winner on one trial's validation rows."""
    keys = list(fits)
    accuracies = np.array([[accuracy(fit.net, trial.validation)] for fit in fits.values()])
    errors = np.array([[fit.validation_error] for fit in fits.values()])
    key = keys[rank(keys, accuracies, errors, min(fit.learning_rate for fit in fits.values())).winner]
    return key, fits[key]


def search_smoothed(
    trial: Trial, mlps: Mapping[int, Fit], grid: Grid
) -> tuple[dict[Setting, Fit], dict[tuple[int, Activation], Fit]]:
    """Every MLP_ST of the grid whose plain nets did not diverge, and `mlp_continued` for each size and output."""
    nets = {n: fit.net for n, fit in mlps.items() if not fit.diverged}
    n_t, n_st_sizes = (tuple(n for n in sizes if n in nets) for sizes in (grid.n_t, grid.n_st))
    if not n_t or not n_st_sizes:
        raise DivergedError.at_rate(trial.schedule.learning_rate, "every plain MLP")
    grid, smoothed, continued = replace(grid, n_t=n_t, n_st=n_st_sizes), {}, {}
    for n_st, activation in grid.starts:
        for smoothings in grid.batches(len(trial.train) + len(trial.validation), trial.train.x.shape[1]):
            batch = train_smoothed(trial, nets, n_st, activation, smoothings)
            for index, smoothing in enumerate(smoothings):
                if smoothing is None:
                    continued[n_st, activation] = batch.fit(index)
                else:
                    smoothed[Setting(n_st, *smoothing, activation)] = batch.fit(index)
    return smoothed, continued
