"""`reproduce independence`: committees trained for independence, on the UCI suite and the digits.

Among tables the dataset is the unit of evidence, and on the digits the runs and test rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup
from mlpbench.core.experiment import MAX_RUNS
from mlpbench.core.records.record import Claim, Record
from mlpbench.core.runner.checkpoints import Checkpoints
from mlpbench.core.runner.runner import Runner
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.bootstrap import Bootstrap
from mlpbench.core.stats.intervals import Estimate
from mlpbench.core.stats.verdicts import Beats, Contrast, Statement, judge_claims
from mlpbench.core.wording import slug
from mlpbench.data.datasets.load import load
from mlpbench.data.source import NamedSource
from mlpbench.methods.ensembles.negative_correlation import COUPLINGS
from mlpbench.methods.run import SearchSpace
from mlpbench.nets.compiling import compile_joint
from mlpbench.nets.trial import Schedule
from mlpbench.papers.across_datasets import ALL_SETS, AcrossDatasets, Effect, claim_across, corrected_tests
from mlpbench.papers.beyond import plan as beyond_plan
from mlpbench.papers.beyond.experiment import uci_sets_named
from mlpbench.papers.committees.digits import digit_runs
from mlpbench.papers.committees.protocol import CommitteeSetup
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.measuring import (
    PAPER,
    Results,
    answers_per_row,
    measure_digits,
    measure_table,
    nets_per_run,
)
from mlpbench.papers.independence.plan import WeightedHypothesis
from mlpbench.papers.paper import PaperExperiment

# As it was planned. The study takes no vote, and MNIST does not name its writers.
DIGIT_SETUP = CommitteeSetup(dataset=plan.DIGITS, vote_ties="probability", resampled="digits")

PUBLISHED = "The paper proposes such training, and does not try it."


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
        return tables | ({self.digits.dataset: load(self.digits.dataset).checksum} if self.digits else {})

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
