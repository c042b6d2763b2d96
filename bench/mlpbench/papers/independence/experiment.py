"""`reproduce independence`: committees trained for independence, on the UCI suite and the digits.

Among tables the dataset is the unit of evidence, and on the digits the runs and test rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias, cast

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.errors import DivergedError
from mlpbench.core.experiment import MAX_RUNS
from mlpbench.core.records.record import Cell, Claim, Record
from mlpbench.core.runner.runner import Checkpoints, Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Estimate, percent
from mlpbench.core.stats.verdicts import Beats, Contrast, Statement, judge_claims
from mlpbench.core.wording import slug
from mlpbench.data.datasets.load import checksum_of
from mlpbench.data.source import NamedSource
from mlpbench.methods.ensembles.members import Committee, Member, similarities_of
from mlpbench.methods.ensembles.negative_correlation import COUPLINGS, Candidate, as_committees, train_jointly
from mlpbench.methods.method import Fitted, Run, SearchSpace
from mlpbench.methods.mlp import at_selected_rate, selected_size
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.selection import Candidates, shared_winner
from mlpbench.nets.compiling import compile_joint
from mlpbench.nets.net import Rows, Schedule, Trial, Unit
from mlpbench.papers.across_datasets import ALL_SETS, AcrossDatasets, Effect, claim_across, corrected_tests
from mlpbench.papers.beyond import plan as beyond_plan
from mlpbench.papers.beyond.experiment import uci_sets_named
from mlpbench.papers.committees.digits import CLASSES, DigitRun, digit_runs, recipes, train_recipe
from mlpbench.papers.committees.protocol import CommitteeSetup
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.plan import WeightedHypothesis
from mlpbench.papers.paper import PaperExperiment
from mlpbench.registry import METHODS

# By `key_of`. An error is by test row: whether it is wrong, or for members how many are. The rest is one number.
Measured: TypeAlias = dict[str, Array]

SELECTED = "coupling"

PAPER = "committees"

# As it was planned. The study takes no vote, and MNIST does not name its writers.
DIGIT_SETUP = CommitteeSetup(dataset=plan.DIGITS, vote_ties="probability", resampled="digits")

PUBLISHED = "The paper proposes such training, and does not try it."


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


def _has_the_claims_values(couplings: tuple[float, ...]) -> tuple[float, ...]:
    if not {0, plan.STRONG_COUPLING} <= set(couplings) or list(couplings) != sorted(set(couplings)):
        raise ValueError(f"the values of λ must rise, and include 0 and {plan.STRONG_COUPLING}")
    return couplings


Couplings: TypeAlias = Annotated[tuple[float, ...], AfterValidator(_has_the_claims_values)]


class Independence(PaperExperiment):
    name: ClassVar[str] = "independence"

    tables: tuple[str, ...]
    folds: int = Field(default=plan.FOLDS, ge=2)
    max_training_rows: PositiveInt = beyond_plan.MAX_TRAINING_ROWS
    schedule: Schedule = Schedule(PLAIN_SCHEDULE.learning_rate, PLAIN_SCHEDULE.max_epochs, beyond_plan.PATIENCE)
    couplings: Couplings = COUPLINGS

    digits: CommitteeSetup | None
    digit_runs: int = Field(default=plan.DIGIT_RUNS, ge=2, le=MAX_RUNS)
    digit_couplings: Couplings = plan.DIGIT_COUPLINGS

    @classmethod
    def planned(cls, datasets: Sequence[str], seed: int) -> Self:
        """On the named sets, collections or digits, or else on all forty sets and the digits."""
        names = datasets or ["uci", plan.DIGITS]
        tables = [name for name in names if name.lower() != plan.DIGITS]
        digits = DIGIT_SETUP if len(tables) < len(names) else None
        return cls(seed=seed, tables=uci_sets_named(tables, f"the UCI sets and {plan.DIGITS}"), digits=digits)

    def checksums(self) -> dict[str, str]:
        tables = {name: NamedSource(dataset=name).table.checksum for name in self.tables}
        return tables | ({self.digits.dataset: checksum_of(self.digits.dataset)} if self.digits else {})

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        compile_joint(runner.say)
        checkpoints = Checkpoints(folder / "checkpoints", self.identity()) if folder else None
        tables = self._on_tables(runner, checkpoints)
        digits = [self._on_digits(self.digits, runner, checkpoints)] if self.digits else []
        claims = table_claims(tables) if tables else []
        claims += [claim for results in digits for claim in digit_claims(results, Seed(self.seed))]
        series = {name: values for results in (*tables, *digits) for name, values in results.series().items()}
        for hypothesis in plan.HYPOTHESES if tables else ():
            effects = effects_on(tables, hypothesis)
            series[f"effects/{hypothesis.key}"] = [[name, round(effect, 6)] for name, effect in effects.items()]
        cells = [cell for results in (*tables, *digits) for cell in results.cells()]
        return Record(experiment=self.name, cells=cells, claims=claims, series=series)

    def _on_tables(self, runner: Runner, checkpoints: Checkpoints | None) -> list[Results]:
        tasks, nets = [], nets_per_run(self.couplings)
        for name in self.tables:
            setup = TableSetup(dataset=name, schedule=self.schedule, split="random")
            splits = Splits(NamedSource(dataset=name).table, setup, self.seed, self.folds, self.max_training_rows)
            space = replace(SearchSpace.for_tables(), members=plan.MEMBERS)
            tasks += [
                Task(measure_table, (splits, space, fold, self.couplings), nets, f"{slug(name)}-run{fold}")
                for fold in range(self.folds)
            ]
        runs = iter(runner.run("Tables", tasks, checkpoints))
        return [Results(name, self.couplings, [next(runs) for _ in range(self.folds)]) for name in self.tables]

    def _on_digits(self, setup: CommitteeSetup, runner: Runner, checkpoints: Checkpoints | None) -> Results:
        couplings = self.digit_couplings
        tasks = [
            Task(measure_digits, (run, setup, couplings), nets_per_run(couplings), f"digits-run{number}")
            for number, run in enumerate(digit_runs(setup, self.digit_runs, self.seed))
        ]
        return Results(f"{setup.dataset}/hard", couplings, runner.run("Digits", tasks, checkpoints))


def effects_on(tables: Sequence[Results], hypothesis: WeightedHypothesis) -> dict[str, float]:
    by_run = {table.dataset: table.effect_by_run(hypothesis) for table in tables}
    return {dataset: float(effects.mean()) for dataset, effects in by_run.items() if len(effects)}


def table_claims(tables: Sequence[Results]) -> list[Claim]:
    family = {}
    for hypothesis in plan.HYPOTHESES:
        effects = [Effect(value) for value in effects_on(tables, hypothesis).values()]
        if len(effects) > 1:
            assertion = _assertion(hypothesis, plan.TABLE_MARGIN)
            family[hypothesis.key] = AcrossDatasets(ALL_SETS, effects, assertion, _unit(hypothesis))
    tests = {key: [test] for key, test in corrected_tests(family).items()}
    return [claim_across(one.key, PAPER, one.text, PUBLISHED, tests.get(one.key, [])) for one in plan.HYPOTHESES]


def digit_claims(digits: Results, seed: Seed) -> list[Claim]:
    rows = len(digits.raw(plan.NCL, plan.ERROR)[0])
    bootstrap = Bootstrap(len(digits.runs), rows, seed.child("bootstrap"))
    statements = []
    for one in plan.HYPOTHESES:
        ours, assertion = f"{len(digits.runs)} runs", _assertion(one, plan.DIGIT_MARGIN)
        contrast = Contrast("hard test", "", ours, _on_digits(digits, one, bootstrap), _unit(one), assertion)
        statements.append(Statement(one.key, digits.dataset, one.text, PUBLISHED, [contrast], is_primary=True))
    return judge_claims(PAPER, {"plain": statements}, "plain")


def _on_digits(digits: Results, hypothesis: WeightedHypothesis, bootstrap: Bootstrap) -> Estimate:
    """A correlation is no mean over rows, so only its runs vary."""
    measure = hypothesis.measure
    if measure == plan.CORRELATION:
        return Estimate.of_mean(digits.effect_by_run(hypothesis).tolist())
    terms = [weight * np.array(digits.raw(system, measure), np.int8) for system, weight in hypothesis.weights.items()]
    return bootstrap.estimate(bootstrap.percent(np.sum(terms, axis=0)) / answers_per_row(measure))


def _assertion(hypothesis: WeightedHypothesis, margin_in_points: float) -> Beats:
    return Beats(plan.CORRELATION_MARGIN if hypothesis.measure == plan.CORRELATION else margin_in_points)


def _unit(hypothesis: WeightedHypothesis) -> str:
    return "correlation" if hypothesis.measure == plan.CORRELATION else "points"
