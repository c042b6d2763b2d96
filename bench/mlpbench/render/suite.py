"""A suite's answer, its leaderboard, and its scores dataset by dataset."""

import math
import statistics
from collections.abc import Iterator

import numpy as np

from mlpbench.metrics import METRICS, Metric
from mlpbench.records.record import ALPHA, Pair, Ranking, Record
from mlpbench.render.cells import distinct, find, p_value
from mlpbench.render.compare import failure_notes, splits_of
from mlpbench.render.scores import Figures, baseline_of, deciding_metric, is_trivial, recorded_metrics, written
from mlpbench.render.table import TextTable
from mlpbench.stats.intervals import Estimate
from mlpbench.stats.ranks import log_losses
from mlpbench.wording import counted, listed

METHODS_IN_A_TABLE = 4


def suite_tables(record: Record) -> list[TextTable]:
    metric, baseline, ranking = deciding_metric(record), baseline_of(record), record.ranking
    datasets, rows = len(record.settings["sources"]), []
    shown = METRICS[metric.beside] if metric.in_target_units else metric  # a mean over units would mean nothing
    for method in leaderboard_order(record):
        sets = len(means_of(record, method, metric.name))
        rank = ranking.mean_ranks.get(method) if ranking else None
        rows.append(
            [
                method if sets == datasets else f"{method} ({sets} sets)",
                "-" if rank is None else f"{rank:.2f}",
                _mean_across(record, method, shown),
                *_against_baseline(record, method),
                f"{cpu_seconds(record, method):.3f}",
            ]
        )
    difference = f"{metric.words} diff." if shown is not metric else "diff."
    headers = ["method", "rank", shown.heading, "W/T/L", difference, "95% interval", "Holm p", "CPU s"]
    notes = [
        f"Rank 1 is best. Wins, ties, losses, the mean difference and p are against {baseline}; a tie is an equal "
        "mean. The interval is Student's t across datasets, and p is Wilcoxon's, corrected over all pairs.",
        *_test_notes(record),
        *failure_notes(record),
        "CPU s is the geometric mean for one run, with the selection and any nets that the method builds on.",
        *record.notes.get("suite", []),
    ]
    title = f"Leaderboard over {counted(datasets, 'dataset')} ({metric.task.name}, {splits_of(record)})"
    return [TextTable(title, headers, rows, notes, _answer(record), "leaderboard")]


def suite_details(record: Record) -> list[TextTable]:
    metric, methods = deciding_metric(record), distinct(cell.method for cell in record.cells)
    unitless = [one for one in recorded_metrics(record) if not one.in_target_units]
    rows = [[method, *(_mean_across(record, method, one) for one in unitless)] for method in methods]
    headers = ["method", *(one.heading for one in unitless)]
    tables = [TextTable("Every method and metric: the mean across datasets", headers, rows)]
    order = leaderboard_order(record)
    for first in range(0, len(order), METHODS_IN_A_TABLE):
        means = {method: means_of(record, method, metric.name) for method in order[first : first + METHODS_IN_A_TABLE]}
        rows = [
            [dataset, *(written(metric, its[dataset]) if dataset in its else "-" for its in means.values())]
            for dataset in record.settings["sources"]
        ]
        tables.append(TextTable(f"{listed(means)}: {metric.heading} on each dataset", ["dataset", *means], rows))
    if record.ranking and record.ranking.pairs:
        rows = [
            [pair.a, pair.b, _tally(pair), _difference(record, pair.difference), p_value(pair.p), p_value(pair.p_holm)]
            for pair in record.ranking.pairs
        ]
        tables.append(TextTable("Every pair", ["method", "against", "W/T/L", "difference", "p", "Holm p"], rows))
    return tables


def is_by_ratio(record: Record) -> bool:
    return record.ranking.by_ratio if record.ranking else deciding_metric(record).in_target_units


def log_ratios(record: Record, method: str, other: str) -> list[float]:
    """Of the first's loss to the other's, on the datasets where both have one."""
    metric, datasets = deciding_metric(record), record.settings["sources"]
    means = {one: means_of(record, one, metric.name) for one in (*leaderboard_order(record), method, other)}
    logs = log_losses({one: np.array([its.get(name, np.nan) for name in datasets]) for one, its in means.items()})
    return [ratio for ratio in (logs[method] - logs[other]).tolist() if not math.isnan(ratio)]


def per_cent(log_ratio: float) -> float:
    """By how much the first loss lies above the second."""
    return 100 * math.expm1(min(log_ratio, 50))


def leaderboard_order(record: Record) -> list[str]:
    scored = {cell.method for cell in record.cells if cell.metric == deciding_metric(record).name}
    ranked = list(record.ranking.mean_ranks) if record.ranking else []
    return [
        method for method in distinct([*ranked, *record.settings["listed"], baseline_of(record)]) if method in scored
    ]


def means_of(record: Record, method: str, metric: str) -> dict[str, float]:
    """By dataset."""
    return {cell.dataset: cell.mean for cell in record.cells if cell.method == method and cell.metric == metric}


def cpu_seconds(record: Record, method: str) -> float:
    times = [its[method] for its in record.provenance.get("cpu_seconds", {}).values() if method in its]
    return statistics.geometric_mean(max(time, 1e-4) for time in times) if times else math.nan


def datasets_needed(ranking: Ranking) -> int:
    """The fewest with which even a clean sweep of wins would pass Holm's first step."""
    return math.floor(math.log2(2 * max(len(ranking.pairs), 1) / ALPHA)) + 1


def _answer(record: Record) -> str:
    ranking, metric = record.ranking, deciding_metric(record).words
    if ranking is None or len(ranking.mean_ranks) < 2:
        return "Fewer than two methods have scores on all these datasets, so there is no ranking."
    (leader, best), *_ = ranking.mean_ranks.items()
    leaders = [method for method, rank in ranking.mean_ranks.items() if rank == best]
    leads = f"{leader} leads" if len(leaders) == 1 else f"{listed(leaders)} share the lead"
    sentence = f"{leads} on {metric} across {counted(ranking.datasets, 'dataset')}"
    if ranking.datasets < datasets_needed(ranking):
        return (
            f"{sentence}, but that is too few datasets for a test: none can be told from another. "
            f"These methods need {datasets_needed(ranking)} or more."
        )
    alike = [method for method in ranking.mean_ranks if method not in leaders and not ranking.differ(leader, method)]
    if not alike:
        return f"{sentence}, and every other method can be told from {'it' if len(leaders) == 1 else leader}."
    return f"{sentence}; {listed(alike)} cannot be told from {'it' if len(leaders) == 1 else leader}."


def _against_baseline(record: Record, method: str) -> list[str]:
    metric, baseline = deciding_metric(record), baseline_of(record)
    means = [cell.mean for cell in find(record.cells, method=method, metric="difference")]
    if not means:
        return [""] * 4
    differences = np.round(log_ratios(record, method, baseline) if is_by_ratio(record) else means, 9)
    gains, span = metric.direction * differences, "-"
    if len(differences) > 1:
        ends = np.clip(Estimate.of_mean(differences.tolist()).interval, *Figures.of(metric).possible)
        span = f"[{_difference(record, ends[0])}, {_difference(record, ends[1])}]"
    pair = record.ranking.pair(method, baseline) if record.ranking else None
    return [
        f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}",
        _difference(record, float(differences.mean())),
        span,
        p_value(pair.p_holm if pair else None),
    ]


def _difference(record: Record, value: float) -> str:
    if is_by_ratio(record):
        return Figures(".1f" if per_cent(value) < 1e4 else ".0e").signed(per_cent(value)) + "%"
    return Figures.of(deciding_metric(record)).signed(value)


def _test_notes(record: Record) -> Iterator[str]:
    ranking = record.ranking
    if ranking is None:
        return
    if ranking.by_ratio:
        yield (
            "Losses differ in size between datasets, so differences and tests use the log of their ratio. "
            "It is shown in per cent, and below zero is better."
        )
    if ranking.friedman_p is not None:
        gate = "" if ranking.friedman_p < ALPHA else ", so no pair counts as different"
        yield f"Friedman's test that all methods rank alike: p {p_value(ranking.friedman_p)}{gate}."
    if any(failure.method for failure in record.failures):
        yield (
            "A method ranks last on a dataset where it failed. Its other figures cover the datasets where it "
            "finished, and one that failed on all is not listed."
        )
    if unranked := [
        one for one in leaderboard_order(record) if one not in ranking.mean_ranks and not is_trivial(record, one)
    ]:
        yield f"Not ranked, for not suiting every dataset: {listed(unranked)}."
    if any("/" in method and method not in record.settings["listed"] for method in record.methods):
        yield "One rule stands for each committee; --all-rules ranks them all."


def _mean_across(record: Record, method: str, metric: Metric) -> str:
    means = means_of(record, method, metric.name)
    return written(metric, statistics.fmean(means.values())) if means else "-"


def _tally(pair: Pair) -> str:
    return f"{pair.wins}/{pair.ties}/{pair.losses}"
