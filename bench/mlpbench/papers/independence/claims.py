"""The study's verdicts. Among tables the dataset is the unit of evidence, and on the digits the runs and test rows."""

from collections.abc import Sequence

import numpy as np

from mlpbench.core.records.record import Claim
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.bootstrap import Bootstrap
from mlpbench.core.stats.claims import judge_claims
from mlpbench.core.stats.intervals import Estimate
from mlpbench.core.stats.verdicts import Beats, Contrast, Statement
from mlpbench.papers.across_datasets import ALL_SETS, AcrossDatasets, Effect, claim_across, corrected_tests
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.plan import WeightedHypothesis
from mlpbench.papers.independence.results import PAPER, Results, answers_per_row

PUBLISHED = "The paper proposes such training, and does not try it."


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
