"""Controls for MLP_ST. Each trains the same MLPs again, and selects from as many candidates as MLP_ST does."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.mlp import shared_mlp
from mlpbench.methods.smoothing.emphasized import smoothed_target
from mlpbench.methods.smoothing.grid import Activation
from mlpbench.methods.smoothing.second_training import SecondTraining, auxiliary_outputs
from mlpbench.nets import backprop
from mlpbench.nets.net import Fit, Rows

LARGEST_EPSILON = 0.64


def _budget_per_start(space: SearchSpace) -> int:
    return len(space.grid) // len(space.grid.starts)


class Reordering(NamedTuple):
    n_st: int
    activation: Activation
    order: int


class Reordered(Method):
    """Lanes share one sample order, so these nets train one at a time."""

    name = "mlp_reordered"
    about = "Our control: continued training in as many fresh sample orders as mlp_st has settings."
    is_default = False
    builds_on_mlps = True

    def __init__(self, orders: int | None = None) -> None:
        self.orders = orders  # for each start, if not as many as MLP_ST has settings

    def settings(self, space: SearchSpace) -> list[Reordering]:
        orders = range(self.orders or _budget_per_start(space))
        return [Reordering(*start, order) for start in space.grid.starts for order in orders]

    def batches(self, run: Run, settings: Sequence[Reordering]) -> list[Batch]:
        by_start = groupby(settings, lambda one: f"{self.name}-{one.n_st}-{one.activation}")
        return [Batch(name, list(its)) for name, its in by_start]

    def fit(self, run: Run, settings: Sequence[Reordering]) -> Fitted:
        return Fitted.of_nets([self._train_again(run, setting) for setting in settings])

    def _train_again(self, run: Run, setting: Reordering) -> Fit:
        first = shared_mlp(run, setting.n_st)
        if first.diverged:
            return first
        start = replace(first.net, output_unit=setting.activation)
        seed = run.trial.seed.child(self.name, setting.n_st, setting.order)
        return backprop.train(start, run.trial, standard_code(run.trial.classes).words, seed)


class Shrinking(NamedTuple):
    n_st: int
    activation: Activation
    epsilon: float


class LabelSmoothedAgain(SecondTraining):
    name = "mlp_label_smoothed"
    about = "Our control: mlp_st's second training and budget, on targets of ±(1 - epsilon)."
    is_default = False

    def settings(self, space: SearchSpace) -> list[Shrinking]:
        epsilons = np.linspace(0, LARGEST_EPSILON, _budget_per_start(space) + 1)[1:].round(6).tolist()
        return [Shrinking(*start, epsilon) for start in space.grid.starts for epsilon in epsilons]

    def targets(self, run: Run, rows: Rows, settings: Sequence[Shrinking]) -> FloatArray:
        target = targets_of(rows.labels, run.trial.classes)
        return np.stack([(1 - setting.epsilon) * target for setting in settings], dtype=np.float32)


class Distilling(NamedTuple):
    n_st: int
    n_t: int
    kept: float  # λ
    activation: Activation


class Distilled(SecondTraining):
    name = "mlp_distilled"
    about = "Our control: mlp_st's second training and budget, with the same λ for every row."
    is_default = False

    def settings(self, space: SearchSpace) -> list[Distilling]:
        grid = space.grid
        shares = np.linspace(0, 1, _budget_per_start(space) // len(grid.n_t), endpoint=False).round(6).tolist()
        return [Distilling(n_st, n_t, kept, unit) for n_st, unit in grid.starts for n_t in grid.n_t for kept in shares]

    def targets(self, run: Run, rows: Rows, settings: Sequence[Distilling]) -> FloatArray:
        target = targets_of(rows.labels, run.trial.classes)
        auxiliaries = {n_t: auxiliary_outputs(run, n_t, rows) for n_t in {setting.n_t for setting in settings}}
        return np.stack([smoothed_target(target, auxiliaries[one.n_t], one.kept) for one in settings], dtype=np.float32)


METHODS = (Reordered(), LabelSmoothedAgain(), Distilled())
