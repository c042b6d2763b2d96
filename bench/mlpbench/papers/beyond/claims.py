"""The study's verdicts, from a suite's record. The dataset is the unit of evidence."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.data.named.uci import uci_sets
from mlpbench.metric_names import direction
from mlpbench.papers.beyond import plan
from mlpbench.papers.beyond.plan import Hypothesis
from mlpbench.records.record import Claim, Evidence, Record, Test
from mlpbench.stats.claims import REVISION
from mlpbench.stats.intervals import Estimate, holm
from mlpbench.stats.ranks import TIE_DIGITS
from mlpbench.stats.verdicts import Assertion, Beats, Within

ALL_SETS = "all sets"
LOG_LOSS = "log-loss"


class Effect(NamedTuple):
    """On one dataset. Above 0 is in the claim's favour."""

    value: float
    weight: float = 1.0


def study_claims(record: Record) -> tuple[list[Claim], dict[str, list[Any]]]:
    """The claims, and a series for each with its effect on every dataset."""
    hypotheses = (*plan.HYPOTHESES, plan.SLOPE)
    on_accuracy = {one: _effects(record, one, "accuracy") for one in hypotheses}
    testable = [one for one in hypotheses if len(on_accuracy[one]) > 1]
    p_values = [_assertion(one, "accuracy").p(_estimate(on_accuracy[one])) for one in testable]
    adjusted = dict(zip(testable, holm(p_values), strict=True))
    claims = [_claim(one, list(_tests(record, one, on_accuracy[one], adjusted.get(one)))) for one in hypotheses]
    series = {
        f"effects/{one.key}": [[dataset, round(effect.value, 6)] for dataset, effect in effects.items()]
        for one, effects in on_accuracy.items()
    }
    return claims, series


def _claim(hypothesis: Hypothesis, tests: list[Test]) -> Claim:
    verdict = tests[0].verdict if tests else "inconclusive"
    published = "Neither paper tests this across datasets."
    evidence = Evidence(published=published, tests=tests, verdicts={"plain": verdict}, revision=REVISION)
    return Claim(
        id=f"{hypothesis.key}/uci",
        paper=hypothesis.paper,
        text=hypothesis.text,
        statement=hypothesis.text,
        data="uci",
        role="primary",
        verdict=verdict,
        evidence=evidence,
    )


def _tests(record: Record, hypothesis: Hypothesis, effects: dict[str, Effect], p_holm: float | None) -> Iterator[Test]:
    """The first decides. The others show parts of the suite and the log-loss, and are uncorrected."""
    if p_holm is None:
        return
    yield _test(ALL_SETS, hypothesis, effects, "accuracy", p_holm)
    sets = uci_sets()
    parts = {
        "evaluation half": [name for name in effects if sets[name].half == "evaluation"],
        "two classes": [name for name in effects if sets[name].classes == 2],
        "many classes": [name for name in effects if sets[name].classes > 2],
        "without the paper's two": [name for name in effects if name not in plan.PAPERS_OWN_SETS],
    }
    for label, names in parts.items():
        if len(names) > 1:
            yield _test(label, hypothesis, {name: effects[name] for name in names}, "accuracy")
    yield _test(LOG_LOSS, hypothesis, _effects(record, hypothesis, "log_loss"), "log_loss")


def _test(
    label: str, hypothesis: Hypothesis, effects: Mapping[str, Effect], metric: str, p_holm: float | None = None
) -> Test:
    estimate, assertion = _estimate(effects), _assertion(hypothesis, metric)
    p = assertion.p(estimate)
    values = np.round([effect.value for effect in effects.values()], TIE_DIGITS)
    return Test(
        protocol="plain",
        label=label,
        ours=f"{len(effects)} datasets",
        estimate=estimate.value,
        interval=estimate.interval,
        unit="points" if metric == "accuracy" else "nats",
        margin=assertion.margin,
        p=p,
        p_holm=p_holm,
        wins=int((values > 0).sum()),
        ties=int((values == 0).sum()),
        losses=int((values < 0).sum()),
        verdict=assertion.verdict(estimate, p if p_holm is None else p_holm),
    )


def _assertion(hypothesis: Hypothesis, metric: str) -> Assertion:
    margin = plan.MARGINS[metric]
    return Within.around_zero(margin) if hypothesis.is_equivalence else Beats(margin)


def _estimate(effects: Mapping[str, Effect]) -> Estimate:
    return Estimate.of_weighted_mean([one.value for one in effects.values()], [one.weight for one in effects.values()])


def _effects(record: Record, hypothesis: Hypothesis, metric: str) -> dict[str, Effect]:
    """By dataset. One on which any of the methods failed is left out."""
    means = {(cell.dataset, cell.method): cell.mean for cell in record.cells if cell.metric == metric}
    effects = {}
    for dataset in dict.fromkeys(cell.dataset for cell in record.cells):
        if any((dataset, method) not in means for method in (*hypothesis.methods, *hypothesis.rivals)):
            continue
        pairs = zip(hypothesis.methods, hypothesis.rivals, strict=True)
        gains = direction(metric) * np.array([means[dataset, ours] - means[dataset, rival] for ours, rival in pairs])
        if hypothesis != plan.SLOPE:
            effects[dataset] = Effect(float(gains.mean()))
        elif effect := _slope(_independence(record, dataset), gains):
            effects[dataset] = effect
    return effects


def _independence(record: Record, dataset: str) -> FloatArray:
    """NaN for an ensemble whose members hardly ever err."""
    independence = []
    for ensemble in plan.SLOPE_ENSEMBLES:
        runs = record.series[f"{dataset}/diversity/{ensemble}"]
        correlations = [run["error_correlation"] for run in runs if "error_correlation" in run]
        independence.append(1 - np.mean(correlations) if correlations else np.nan)
    return np.array(independence)


def _slope(independence: FloatArray, gains: FloatArray) -> Effect | None:
    """A dataset counts by how far its ensembles differ in independence, as in one regression within datasets."""
    centred = independence - independence.mean()
    spread = float((centred**2).sum())
    return Effect(plan.SLOPE_STEP * float((centred * gains).sum()) / spread, spread) if spread > 0 else None
