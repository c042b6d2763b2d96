"""The plain MLP: the baseline, and the net that other methods start from or take their size and rate from.

In regression it learns the target standardised, through one linear output.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale
from mlpbench.methods.codes import standard_code
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.selection import rank, shared_winner, train_candidates
from mlpbench.nets import backprop
from mlpbench.nets.net import Fit, Net, Rows, Trial, Unit, random_net


class Size(NamedTuple):
    n: int


class Variant(NamedTuple):
    """How a training differs from the plain MLP's."""

    target_size: float = 1.0
    scans: int = 1


def train_mlp(trial: Trial, n: int, output: Unit = "tanh", *, restart: int = 0) -> Fit:
    """A net of `n` tanh units, on numbers or targets of ±1. Each `restart` has its own random numbers."""
    if trial.task == REGRESSION:
        return train_regressor(trial, n, trial.seed.child("mlp", n, restart))
    return train_variants(trial, n, output, [Variant()], restart)[0]


def train_variants(trial: Trial, n: int, output: Unit, variants: Sequence[Variant], restart: int = 0) -> list[Fit]:
    """All start from the weights of that MLP, and take its sample orders."""
    seed, code = trial.seed.child("mlp", n, restart), standard_code(trial.classes)
    start = random_net(trial, n, code.bits, "tanh", output, seed)
    copies = [(code.words * one.target_size, one.scans) for one in variants]
    return backprop.train_copies(start, trial, copies, seed.child("order"))


def batches_by_size(name: str, settings: Sequence[Any]) -> list[Batch]:
    """For a method whose settings are variants."""
    return [Batch(f"{name}-{n}", list(its)) for n, its in groupby(settings, lambda one: one.n)]


def shared_mlp(run: Run, n: int) -> Fit:
    """The run's MLP of that size, which is trained once."""
    return run.shared(("mlp", n), lambda: train_mlp(run.trial, n, run.space.output))


def share_mlp(run: Run, fit: Fit) -> None:
    """Give the run an MLP that an earlier task trained."""
    run.share(("mlp", fit.net.hidden), fit)


class PlainMLP(Method):
    name = "mlp"
    about = "One hidden layer of tanh units, trained by backpropagation. The baseline."
    tasks = (CLASSIFICATION, REGRESSION)
    weight = 1.0

    def settings(self, space: SearchSpace) -> list[Size]:
        return [Size(n) for n in space.sizes]

    def fit(self, run: Run, settings: Sequence[Size]) -> Fitted:
        fits = [shared_mlp(run, n) for (n,) in settings]
        if run.trial.task == REGRESSION:
            return Fitted.of_nets(fits, [NetAverage([fit.net], run.trial.scale) for fit in fits])
        return Fitted.of_nets(fits)


MLP = PlainMLP()
METHODS = (MLP,)


def at_selected_rate(run: Run) -> Run:
    """The run at the learning rate of the best MLP among all the space's sizes and rates."""
    rates = run.space.learning_rates or (run.learning_rate,)
    if len(rates) == 1:
        return run.at_rate(rates[0])
    return run.at_rate(run.shared("selected rate", lambda: _select_rate(run, rates)))


def selected_size(run: Run) -> int:
    """The size of the best MLP. With one size to choose from, no MLP is trained."""
    if len(run.space.sizes) == 1:
        return run.space.sizes[0]
    return int(shared_winner(MLP, run).setting.n)


def _select_rate(run: Run, rates: Sequence[float]) -> float:
    by_rate = [train_candidates(MLP, run.at_rate(rate)) for rate in rates]
    pairs = [(n, rate) for rate in rates for n in run.space.sizes]
    accuracies = np.concatenate([candidates.validation_accuracies for candidates in by_rate])
    errors = np.concatenate([candidates.validation_errors for candidates in by_rate])
    _, rate = pairs[rank(pairs, accuracies[:, None], errors[:, None], min(rates)).winner]
    return rate


@dataclass(frozen=True, eq=False)
class NetAverage:
    nets: Sequence[Net]
    scale: TargetScale

    def predict(self, x: FloatArray) -> FloatArray:
        return self.scale.in_units(np.mean([backprop.outputs(net, x)[:, 0] for net in self.nets], axis=0))

    def probabilities(self, x: FloatArray) -> None:
        return None


def train_regressor(trial: Trial, hidden: int, seed: Seed) -> Fit:
    """The single-net trainer looks a row's target up by its class, so here each row is a class of its own."""
    numbers = np.arange(trial.row_count)
    train = Rows(trial.train.x, numbers[: len(trial.train)])
    validation = Rows(trial.validation.x, numbers[len(trial.train) :])
    row_by_row = replace(trial, train=train, validation=validation, classes=trial.row_count)
    start = random_net(trial, hidden, 1, "tanh", "linear", seed)
    return backprop.train(start, row_by_row, trial.scale.standardised(trial.all_targets)[:, None], seed.child("order"))
