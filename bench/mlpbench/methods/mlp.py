"""The plain MLP: the baseline, and the net that other methods start from or take their size and rate from.

In regression it learns the target standardised, through one linear output.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale
from mlpbench.kernels.simd.vector import WIDTH
from mlpbench.methods.codes import standard_code
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.selection import rank, shared_winner, train_candidates
from mlpbench.nets import backprop
from mlpbench.nets.net import Fit, Net, Rows, Trial, Unit, random_net


class Size(NamedTuple):
    n: int


class Variant(NamedTuple):
    """A net of `n` tanh units. Without a seed, it takes the starting weights and sample orders of that size's MLP."""

    n: int
    target_size: float = 1.0
    scans: int = 1
    seed: Seed | None = None


def train_mlp(trial: Trial, n: int, output: Unit = "tanh", *, restart: int = 0) -> Fit:
    """A net of `n` tanh units, on numbers or targets of ±1. Each `restart` has its own random numbers."""
    return train_variants(trial, [Variant(n, seed=trial.seed.child("mlp", n, restart))], output)[0]


def train_variants(trial: Trial, variants: Sequence[Variant], output: Unit = "tanh") -> list[Fit]:
    words, jobs = standard_code(trial.classes).words, []
    if trial.task == REGRESSION:
        words, output, trial = trial.scale.standardised(trial.all_targets)[:, None], "linear", _row_by_row(trial)
    for n, target_size, scans, own_seed in variants:
        seed = own_seed or trial.seed.child("mlp", n, 0)
        start = random_net(trial, n, words.shape[1], "tanh", output, seed)
        jobs.append(backprop.NetJob(start, words * target_size, seed.child("order"), scans))
    return backprop.train_each(trial, jobs)


def _row_by_row(trial: Trial) -> Trial:
    """The single-net trainer looks a row's target up by its class, so here each row is a class of its own."""
    train, validation = np.split(np.arange(trial.row_count), [len(trial.train)])
    rows = Rows(trial.train.x, train), Rows(trial.validation.x, validation)
    return replace(trial, train=rows[0], validation=rows[1], classes=trial.row_count)


def batches_of_variants(name: str, run: Run, settings: Sequence[Any]) -> list[Batch]:
    """Nets with one output are quicker together, as long as every thread has some."""
    size = min(WIDTH, math.ceil(len(settings) / run.threads)) if run.trial.classes <= 2 else 1
    return [Batch(f"{name}-{first}", settings[first : first + size]) for first in range(0, len(settings), size)]


def shared_mlp(run: Run, n: int, among: Sequence[int] = ()) -> Fit:
    """The run's MLP of that size, which is trained once. `among` are the sizes that will all be asked for."""
    return run.shared_among(
        "mlp", n, among or [n], lambda sizes: train_variants(run.trial, [Variant(n) for n in sizes], run.space.output)
    )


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

    def batches(self, run: Run, settings: Sequence[Size]) -> list[Batch]:
        return batches_of_variants(self.name, run, settings)

    def fit(self, run: Run, settings: Sequence[Size]) -> Fitted:
        fits = [shared_mlp(run, n, among=[one.n for one in settings]) for (n,) in settings]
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
