"""A suite's answer, its leaderboard, and its scores dataset by dataset."""

import math
import statistics
from collections.abc import Iterator

import numpy as np

from mlpbench.metric_names import IN_WORDS, METRIC_NAMES
from mlpbench.records.record import ALPHA, Pair, Ranking, Record
from mlpbench.render.cells import distinct, find, p_value, signed, span
from mlpbench.render.compare import (
    baseline_of,
    deciding_metric,
    digits_of,
    failure_notes,
    heading_of,
    possible_difference,
    splits_of,
)
from mlpbench.render.table import TextTable
from mlpbench.stats.intervals import Estimate
from mlpbench.wording import counted, listed

METHODS_IN_A_TABLE = 4


def suite_tables(record: Record) -> list[TextTable]:
    metric, baseline, ranking = deciding_metric(record), baseline_of(record), record.ranking
    digits, datasets = digits_of(metric), len(record.settings["sources"])
    rows = []
    for method in leaderboard_order(record):
        means = means_of(record, method, metric)
        rank = ranking.mean_ranks.get(method) if ranking else None
        rows.append(
            [
                method if len(means) == datasets else f"{method} ({len(means)} sets)",
                "-" if rank is None else f"{rank:.2f}",
                f"{statistics.fmean(means.values()):.{digits}f}",
                *_against_baseline(record, method),
                f"{cpu_seconds(record, method):.3f}",
            ]
        )
    headers = ["method", "rank", heading_of(metric), "W/T/L", "diff.", "95% interval", "Holm p", "CPU s"]
    notes = [
        f"Rank 1 is best. Wins, ties, losses, the mean difference and p are against {baseline}; a tie is an equal "
        "mean. The interval is Student's t across datasets, and p is Wilcoxon's, corrected over all pairs.",
        *_test_notes(record),
        *failure_notes(record),
        "CPU s is the geometric mean for one run, with the selection and any nets that the method builds on.",
        *record.notes.get("suite", []),
    ]
    title = f"Leaderboard over {counted(datasets, 'dataset')} ({splits_of(record)})"
    return [TextTable(title, headers, rows, notes, _answer(record), "leaderboard")]


def suite_details(record: Record) -> list[TextTable]:
    metric, methods = deciding_metric(record), distinct(cell.method for cell in record.cells)
    rows = [[method, *(_mean_across(record, method, one) for one in METRIC_NAMES)] for method in methods]
    tables = [
        TextTable("Every method and metric: the mean across datasets", ["method", *map(heading_of, METRIC_NAMES)], rows)
    ]
    order = leaderboard_order(record)
    for first in range(0, len(order), METHODS_IN_A_TABLE):
        means = {method: means_of(record, method, metric) for method in order[first : first + METHODS_IN_A_TABLE]}
        rows = [
            [dataset, *(f"{its[dataset]:.{digits_of(metric)}f}" if dataset in its else "-" for its in means.values())]
            for dataset in record.settings["sources"]
        ]
        tables.append(TextTable(f"{listed(means)}: {heading_of(metric)} on each dataset", ["dataset", *means], rows))
    if record.ranking and record.ranking.pairs:
        rows = [
            [
                pair.a,
                pair.b,
                _tally(pair),
                signed(pair.difference, digits_of(metric)),
                p_value(pair.p),
                p_value(pair.p_holm),
            ]
            for pair in record.ranking.pairs
        ]
        tables.append(TextTable("Every pair", ["method", "against", "W/T/L", "difference", "p", "Holm p"], rows))
    return tables


def leaderboard_order(record: Record) -> list[str]:
    scored = {cell.method for cell in record.cells if cell.metric == deciding_metric(record)}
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
    ranking, metric = record.ranking, IN_WORDS[deciding_metric(record)]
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
    differences = np.round([cell.mean for cell in find(record.cells, method=method, metric="difference")], 9)
    if not len(differences):
        return [""] * 4
    gains = -differences if metric == "log_loss" else differences
    interval = Estimate.of_mean(differences.tolist()).interval if len(differences) > 1 else None
    pair = record.ranking.pair(method, baseline) if record.ranking else None
    return [
        f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}",
        signed(float(differences.mean()), digits_of(metric)),
        span(interval, digits_of(metric), possible_difference(metric)),
        p_value(pair.p_holm if pair else None),
    ]


def _test_notes(record: Record) -> Iterator[str]:
    ranking = record.ranking
    if ranking is None:
        return
    if ranking.friedman_p is not None:
        gate = "" if ranking.friedman_p < ALPHA else ", so no pair counts as different"
        yield f"Friedman's test that all methods rank alike: p {p_value(ranking.friedman_p)}{gate}."
    if any(failure.method for failure in record.failures):
        yield (
            "A method ranks last on a dataset where it failed. Its other figures cover the datasets where it "
            "finished, and one that failed on all is not listed."
        )
    if unranked := [one for one in leaderboard_order(record) if one not in ranking.mean_ranks and one != "majority"]:
        yield f"Not ranked, for not suiting every dataset: {listed(unranked)}."
    if any("/" in method and method not in record.settings["listed"] for method in record.methods):
        yield "One rule stands for each committee; --all-rules ranks them all."


def _mean_across(record: Record, method: str, metric: str) -> str:
    means = means_of(record, method, metric)
    return f"{statistics.fmean(means.values()):.{digits_of(metric)}f}" if means else "-"


def _tally(pair: Pair) -> str:
    return f"{pair.wins}/{pair.ties}/{pair.losses}"
