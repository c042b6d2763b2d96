"""`reproduce beyond`: the papers' claims and proposals across the UCI suite. The dataset is the unit of evidence."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from mlpbench.benchmark.results import BenchmarkResult
from mlpbench.benchmark.suite import Suite
from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Claim, Record, Test
from mlpbench.core.stats.verdicts import Assertion, Beats, Within
from mlpbench.data.datasets.collections import bundled_sets, collections
from mlpbench.data.source import NamedSource
from mlpbench.papers.across_datasets import ALL_SETS, AcrossDatasets, Effect, claim_across, corrected_tests
from mlpbench.papers.beyond import plan
from mlpbench.papers.beyond.plan import SLOPE, MethodHypothesis

# Questions put to the runs after their results had been seen. They are exploratory, and not in the plan.
# The planned slope is the first of these minus the second. With no rivals, a slope is that of the accuracy itself.
LATER_SLOPES = (
    MethodHypothesis(
        "committee-rises-with-independence", "committees", "Independent committees score more", SLOPE.methods, ()
    ),
    MethodHypothesis("best-rises-with-independence", "committees", "Their best members score more", SLOPE.rivals, ()),
)

LATER_HYPOTHESES = (
    *LATER_SLOPES,
    MethodHypothesis("experts-beat-mlp", "smoothing", "Smoothed experts beat a plain MLP", ("experts_st",), ("mlp",)),
)


LOG_LOSS = "log-loss"
PUBLISHED = "Neither paper tests this across datasets."
SLOPES = (plan.SLOPE, *LATER_SLOPES)


class Beyond(Suite):
    name: ClassVar[str] = "beyond"

    @classmethod
    def planned(cls, datasets: Sequence[str], seed: int) -> Self:
        """On the named sets or collections, or else on all forty."""
        return cls(
            seed=seed,
            title=" ".join(datasets) or "uci",
            sources={name: NamedSource(dataset=name) for name in uci_sets_named(datasets or ["uci"])},
            runs=plan.FOLDS * plan.REPEATS,
            folds=plan.FOLDS,
            max_training_rows=plan.MAX_TRAINING_ROWS,
            patience=plan.PATIENCE,
            methods=plan.METHODS,
        )

    def record_of(self, results: list[BenchmarkResult]) -> Record:
        record = super().record_of(results)
        claims, effects = study_claims(record)
        return record.but(claims=claims, series=record.series | effects)


def uci_sets_named(names: Sequence[str], offered: str = "the UCI sets") -> tuple[str, ...]:
    """The sets that a study was asked for, singly or by collection, in the suite's order."""
    wanted = {member for name in names for member in _members(name, offered)}
    return tuple(name for name in collections()["uci"].names if name in wanted)


def _members(name: str, offered: str) -> list[str]:
    members = collections()[name].names if name in collections() else [f"uci/{name.lower().removeprefix('uci/')}"]
    if not set(members) <= set(collections()["uci"].names):
        raise InputError(f"the study runs on {offered}, and {name!r} is none; `mlpbench datasets` lists them")
    return members


def study_claims(record: Record) -> tuple[list[Claim], dict[str, list[Any]]]:
    """The claims, and a series for each with its effect on every dataset."""
    planned = (*plan.HYPOTHESES, plan.SLOPE)
    effects = {one: _effects(record, one, "accuracy") for one in (*planned, *LATER_HYPOTHESES)}
    overall = {one.key: _across(ALL_SETS, one, its) for one, its in effects.items() if len(its) > 1}
    corrected = corrected_tests({one.key: overall[one.key] for one in planned if one.key in overall})
    claims = []
    for one in planned:
        tests = [corrected[one.key], *_other_views(record, one, effects[one])] if one.key in overall else []
        claims.append(claim_across(one.key, one.paper, one.text, PUBLISHED, tests))
    for one in LATER_HYPOTHESES:
        tests = [overall[one.key].test()] if one.key in overall else []
        claims.append(claim_across(one.key, one.paper, one.text, PUBLISHED, tests).but(role="exploratory"))
    series = {
        f"effects/{one.key}": [[dataset, round(effect.value, 6)] for dataset, effect in its.items()]
        for one, its in effects.items()
    }
    return claims, series


def _other_views(record: Record, hypothesis: MethodHypothesis, effects: Mapping[str, Effect]) -> Iterator[Test]:
    """Parts of the suite and the log-loss. They are uncorrected, and decide nothing."""
    sets = bundled_sets()
    parts = {
        "evaluation half": [name for name in effects if sets[name].half == "evaluation"],
        "two classes": [name for name in effects if sets[name].classes == 2],
        "many classes": [name for name in effects if sets[name].classes > 2],
        "without the paper's two": [name for name in effects if name not in plan.PAPERS_OWN_SETS],
    }
    for label, names in parts.items():
        if len(names) > 1:
            yield _across(label, hypothesis, {name: effects[name] for name in names}).test()
    yield _across(LOG_LOSS, hypothesis, _effects(record, hypothesis, "log_loss"), "log_loss").test()


def _across(
    label: str, hypothesis: MethodHypothesis, effects: Mapping[str, Effect], metric: str = "accuracy"
) -> AcrossDatasets:
    unit = "points" if metric == "accuracy" else "nats"
    return AcrossDatasets(label, list(effects.values()), _assertion(hypothesis, metric), unit)


def _assertion(hypothesis: MethodHypothesis, metric: str) -> Assertion:
    margin = plan.MARGINS[metric]
    return Within.around_zero(margin) if hypothesis.is_equivalence else Beats(margin)


def _effects(record: Record, hypothesis: MethodHypothesis, metric: str) -> dict[str, Effect]:
    """By dataset. One on which any of the methods failed is left out."""
    means = {(cell.dataset, cell.method): cell.mean for cell in record.cells if cell.metric == metric}
    effects = {}
    for dataset in dict.fromkeys(cell.dataset for cell in record.cells):
        if any((dataset, method) not in means for method in (*hypothesis.methods, *hypothesis.rivals)):
            continue
        ours = np.array([means[dataset, method] for method in hypothesis.methods])
        theirs = np.array([means[dataset, rival] for rival in hypothesis.rivals]) if hypothesis.rivals else 0
        gains = METRICS[metric].direction * (ours - theirs)
        if hypothesis not in SLOPES:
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
