"""A mixture of experts on the original and on smoothed targets: the smoothing paper's second proposal.

The paper gives no recipe, so this one is ours. A softmax gate mixes linear experts, each of which models the targets
as Gaussian around its output, and EM fits them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.selection import shared_winner
from mlpbench.methods.smoothing.emphasized import MLP_ST, Smoothing, smoothings_in
from mlpbench.methods.smoothing.fitted_regressors import Regression, one_each

EXPERT_COUNTS = (2, 4, 8)
STEPS = 10
SECOND_STEPS = 2  # on smoothed targets, from the fitted mixture
GATE_STEPS = 5  # in each EM step
RIDGE = 1.0

# Hard targets would let an expert's variance fall to zero, and take every row that it fits for good.
MIN_VARIANCE = 0.05


@dataclass(frozen=True, eq=False)
class Mixture:
    gate: FloatArray  # [input + 1, expert]
    experts: FloatArray  # [expert, input + 1, output]
    variances: FloatArray  # [expert]

    def predict(self, x: FloatArray) -> FloatArray:
        x = _with_bias(x)
        return np.asarray(np.einsum("re,ero->ro", _softmax(x @ self.gate), x @ self.experts))


class ExpectationMaximisation:
    """On one set of rows, for any targets."""

    def __init__(self, x: FloatArray) -> None:
        self.x = _with_bias(x)
        self.ridge = RIDGE * np.eye(self.x.shape[1])
        # Böhning's bound on the gate's Hessian, with which a step can never overshoot.
        self.gate_step = np.linalg.inv(self.x.T @ self.x / 2 + self.ridge)

    def start(self, targets: FloatArray, experts: int, seed: Seed) -> Mixture:
        """Each expert begins with the rows nearest to one row drawn at random."""
        centres = self.x[np.resize(seed.permutation(len(self.x)), experts)]
        nearest = (self.x @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        return self._maximise(np.zeros((self.x.shape[1], experts)), np.eye(experts)[nearest], targets)

    def improve(self, mixture: Mixture, targets: FloatArray, steps: int) -> Mixture:
        for _ in range(steps):
            squares = self._squared_errors(mixture.experts, targets)
            log_likelihoods = -(squares / mixture.variances + targets.shape[1] * np.log(mixture.variances)) / 2
            responsibilities = _softmax(self.x @ mixture.gate + log_likelihoods)
            mixture = self._maximise(mixture.gate, responsibilities, targets)
        return mixture

    def _maximise(self, gate: FloatArray, responsibilities: FloatArray, targets: FloatArray) -> Mixture:
        x, by_expert = self.x, []
        for shares in responsibilities.T:
            weighted = x.T * shares
            by_expert.append(np.linalg.solve(weighted @ x + self.ridge, weighted @ targets))
        experts = np.array(by_expert)
        squares = (responsibilities * self._squared_errors(experts, targets)).sum(axis=0)
        variances = squares / (targets.shape[1] * responsibilities.sum(axis=0) + 1e-12)
        for _ in range(GATE_STEPS):
            gradient = x.T @ (responsibilities - _softmax(x @ gate)) - RIDGE * gate
            gate = gate + self.gate_step @ gradient
        return Mixture(gate, experts, np.maximum(variances, MIN_VARIANCE))

    def _squared_errors(self, experts: FloatArray, targets: FloatArray) -> FloatArray:
        """[row, expert]."""
        errors = self.x @ experts - targets
        return np.asarray(np.einsum("ero,ero->re", errors, errors))


class Experts(NamedTuple):
    experts: int


class MixtureOfExperts(Method):
    name = "experts"
    about = "Our extension: a mixture of linear experts, fitted by EM."
    is_default = False
    takes_mlps_rate = False
    is_nets = False

    def settings(self, space: SearchSpace) -> list[Any]:
        return [Experts(count) for count in EXPERT_COUNTS]

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        trial = run.trial
        em, targets = ExpectationMaximisation(trial.train.x), targets_of(trial.train.labels, trial.classes)
        starts = [em.start(targets, count, trial.seed.child("experts", count)) for (count,) in settings]
        return one_each(trial, [em.improve(start, targets, STEPS) for start in starts])


class SmoothedMixtureOfExperts(MixtureOfExperts):
    name = "experts_st"
    about = "Our extension: experts, fitted on to targets smoothed with an MLP's outputs."
    takes_mlps_rate = True
    builds_on_mlps = True

    def settings(self, space: SearchSpace) -> list[Any]:
        return smoothings_in(space)

    def obstacle(self, run: Run) -> str | None:
        return MLP_ST.obstacle(run)

    def batches(self, run: Run, settings: Sequence[Smoothing]) -> list[Batch]:
        return [Batch(self.name, settings)]

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        first = shared_winner(EXPERTS, run).predictor
        assert isinstance(first, Regression)
        em = ExpectationMaximisation(run.trial.train.x)
        by_setting = MLP_ST.targets(run, run.trial.train, settings)
        mixtures = [em.improve(first.regressor, targets, SECOND_STEPS) for targets in by_setting]
        return one_each(run.trial, mixtures)

    def derived_values(self, run: Run) -> dict[str, Any]:
        return shared_winner(EXPERTS, run).params


EXPERTS = MixtureOfExperts()
METHODS = (EXPERTS, SmoothedMixtureOfExperts())


def _with_bias(x: FloatArray) -> FloatArray:
    return np.column_stack([x, np.ones(len(x))])


def _softmax(logits: FloatArray) -> FloatArray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
