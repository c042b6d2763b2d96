"""The study's runs: train every system, select on validation rows, and gather the mistakes on test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

import numpy as np

from mlpbench.benchmark.splits import Splits
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.errors import DivergedError
from mlpbench.core.records.record import Cell
from mlpbench.core.stats.bootstrap import percent
from mlpbench.methods.ensembles.members import Committee, Member, similarities_of
from mlpbench.methods.ensembles.negative_correlation import Candidate, as_committees, train_jointly
from mlpbench.methods.fitted import Fitted
from mlpbench.methods.mlp import at_selected_rate, selected_size
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.methods.selection import Candidates, shared_winner
from mlpbench.nets.net import Unit
from mlpbench.nets.trial import Rows, Trial
from mlpbench.papers.committees.digits import CLASSES, DigitRun, recipes, train_recipe
from mlpbench.papers.committees.protocol import CommitteeSetup
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.plan import WeightedHypothesis
from mlpbench.registry import METHODS

# By `key_of`. An error is by test row: whether it is wrong, or for members how many are. The rest is one number.
Measured: TypeAlias = dict[str, Array]

SELECTED = "coupling"

PAPER = "committees"


def key_of(system: str, measure: str) -> str:
    return f"{system} {measure}"


def nets_per_run(couplings: Sequence[float]) -> int:
    """Those that train jointly."""
    return len(couplings) * (2 * plan.MEMBERS + sum(plan.FEWER_MEMBERS)) - plan.MEMBERS


def measure_table(splits: Splits, space: SearchSpace, number: int, couplings: Sequence[float]) -> Measured:
    """At the size and rate of the run's best MLP, as in `suite`."""
    split = splits.of_run(number)
    run = at_selected_rate(Run(split.trial, space))
    methods = {plan.ONE_NET: "mlp", plan.ONE_LARGE_NET: "mlp_wide", plan.APART: "init/average"}
    rivals = {system: shared_winner(METHODS[name], run).predictor for system, name in methods.items()}
    return _errors(rivals, split.test) | _JointRun(run, selected_size(run), "tanh", couplings, split.test).measure()


def measure_digits(digits: DigitRun, setup: CommitteeSetup, couplings: Sequence[float]) -> Measured:
    """The rivals are the very nets of the paper's claims."""
    train, validation, test = (digits.samples(part, "distorting") for part in ("train", "validation", "hard"))

    def members(ensemble: str) -> list[Member]:
        return [train_recipe(digits, recipe) for recipe in recipes(ensemble, plan.MEMBERS, setup)]

    apart = members("init")
    rivals = {
        plan.ONE_NET: replace(Committee.of(apart, validation), rule="best"),
        plan.ONE_LARGE_NET: replace(Committee.of(members("one_large"), validation), rule="best"),
        plan.APART: replace(Committee.of(apart, validation), rule="average"),
    }
    run = Run(Trial(train, validation, CLASSES, setup.schedule, digits.seed))
    return _errors(rivals, test) | _JointRun(run, setup.hidden, "logistic", couplings, test).measure()


@dataclass(frozen=True, eq=False)
class _JointRun:
    run: Run
    hidden: int
    unit: Unit
    couplings: Sequence[float]
    test: Rows

    def measure(self) -> Measured:
        coupled = [Candidate(coupling) for coupling in self.couplings]
        uncoupled = [Candidate(0.0, restart) for restart in range(len(coupled))]
        both = list(dict.fromkeys([*coupled, *uncoupled]))
        fitted = self._train(plan.MEMBERS, both)
        candidates = Candidates(self.run, both, [fitted])
        winners = {plan.NCL: candidates.winner(coupled), plan.UNCOUPLED: candidates.winner(uncoupled)}
        for members in plan.FEWER_MEMBERS:
            winners[plan.ncl_of(members)] = Candidates(self.run, coupled, [self._train(members, coupled)]).winner()

        measured = _errors({system: winner.predictor for system, winner in winners.items()}, self.test)
        measured[key_of(plan.NCL, SELECTED)] = np.array(winners[plan.NCL].setting.coupling)
        for index, coupling in enumerate(self.couplings):
            if np.isnan(fitted.validation_errors[index]):
                raise DivergedError.at_rate(self.run.learning_rate)
            measured |= self._of_committee(plan.ncl_at(coupling), cast(Committee, fitted.predictor(index)))
        return measured

    def _train(self, members: int, candidates: Sequence[Candidate]) -> Fitted:
        return as_committees(train_jointly(self.run.trial, members, self.hidden, self.unit, candidates), self.run.trial)

    def _of_committee(self, system: str, committee: Committee) -> Measured:
        wrong = similarities_of(committee.members, self.test.x).argmax(axis=-1) != self.test.labels
        correlation = committee.diversity(self.test).get("error_correlation", np.nan)
        return _errors({system: committee}, self.test) | {
            key_of(system, plan.MEMBER_ERROR): wrong.sum(axis=0, dtype=np.uint8),
            key_of(system, plan.CORRELATION): np.array(correlation),
        }


def _errors(systems: Mapping[str, Predictor], test: Rows) -> Measured:
    return {key_of(system, plan.ERROR): one.predict(test.x) != test.labels for system, one in systems.items()}


@dataclass(frozen=True, eq=False)
class Results:
    dataset: str
    couplings: Sequence[float]
    runs: Sequence[Measured]

    def raw(self, system: str, measure: str) -> list[Array]:
        return [run[key_of(system, measure)] for run in self.runs]

    def by_run(self, system: str, measure: str) -> FloatArray:
        """Errors are in per cent. Faultless members have no correlation, and such a run is left out at every λ."""
        if measure == plan.CORRELATION:
            at_every_coupling = np.array([self.raw(plan.ncl_at(coupling), measure) for coupling in self.couplings])
            return np.asarray(np.array(self.raw(system, measure))[np.isfinite(at_every_coupling).all(axis=0)])
        return np.array([percent(wrong) for wrong in self.raw(system, measure)]) / answers_per_row(measure)

    def effect_by_run(self, hypothesis: WeightedHypothesis) -> FloatArray:
        terms = [weight * self.by_run(system, hypothesis.measure) for system, weight in hypothesis.weights.items()]
        return np.asarray(np.sum(terms, axis=0))

    def cells(self) -> list[Cell]:
        """What the hypotheses rest on."""
        used = dict.fromkeys((system, one.measure) for one in plan.HYPOTHESES for system in one.weights)
        by_run = {(system, measure): self.by_run(system, measure) for system, measure in used}
        return [Cell.of(PAPER, self.dataset, *quantity, runs) for quantity, runs in by_run.items() if len(runs)]

    def series(self) -> dict[str, list[Any]]:
        """The λ that each run selected, and for each measure its mean at every λ."""
        series: dict[str, list[Any]] = {f"selected/{self.dataset}": np.array(self.raw(plan.NCL, SELECTED)).tolist()}
        for measure in plan.MEASURES:
            curves = np.array([self.by_run(plan.ncl_at(coupling), measure) for coupling in self.couplings])
            if curves.size:
                series[f"{measure}/{self.dataset}"] = curves.mean(axis=1).round(6).tolist()
        return series


def answers_per_row(measure: str) -> int:
    return plan.MEMBERS if measure == plan.MEMBER_ERROR else 1
