"""A suite's answer, its leaderboard, its scores dataset by dataset, and where a user's own method stands."""

import math
import statistics
from collections.abc import Iterator, Sequence
from operator import add

import numpy as np
import scipy

from mlpbench.benchmark.output.compare_tables import failure_notes, splits_of
from mlpbench.benchmark.statistics.differences import verdict_of
from mlpbench.benchmark.statistics.ranks import datasets_needed, log_losses, own_pairs
from mlpbench.core.metrics import METRICS, Metric
from mlpbench.core.records.record import ALPHA, Interval, Pair, Ranking, Record
from mlpbench.core.stats.intervals import Estimate
from mlpbench.core.wording import counted, listed
from mlpbench.report.cells import distinct, find, p_value
from mlpbench.report.controls import VERDICT_WORDS, candidates_sentence, mark_of, marks_note
from mlpbench.report.metric_formats import (
    NumberFormat,
    baseline_of,
    deciding_metric,
    is_trivial,
    means_of,
    recorded_metrics,
    written,
)
from mlpbench.report.table import TextTable

MOST_NAMED = 5


def suite_tables(record: Record) -> list[TextTable]:
    return [leaderboard(record, leaderboard_order(record)), *_own_tables(record)]


def leaderboard(record: Record, methods: Sequence[str]) -> TextTable:
    metric, baseline, ranking = deciding_metric(record), baseline_of(record), record.ranking
    datasets, rows = len(record.settings["sources"]), []
    shown = METRICS[metric.beside] if metric.in_target_units else metric  # a mean over units would mean nothing
    for method in methods:
        sets = len(means_of(record, method, metric.name))
        name = f"{method} *" if method in own_labels(record) else method
        rank = ranking.mean_ranks.get(method) if ranking else None
        rows.append(
            [
                name if sets == datasets else f"{name} ({sets} sets)",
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
        *(["A star marks your own method."] if own_labels(record) else []),
        *_test_notes(record),
        *failure_notes(record),
        "CPU s is the geometric mean for one run, with the selection and any nets that the method builds on.",
        *record.notes.get("suite", []),
    ]
    title = f"Leaderboard over {counted(datasets, 'dataset')} ({metric.task.name}, {splits_of(record)})"
    return TextTable(title, headers, rows, notes, _answer(record), "leaderboard")


def _own_tables(record: Record) -> Iterator[TextTable]:
    note = (
        "Holm's correction is over these pairs alone. That is fair if you set out to test this one method, "
        "and not if it is the best of many that you tried."
    )
    for label in own_labels(record):
        rows = [
            [
                pair.b,
                _tally(pair),
                _difference(record, pair.difference),
                _span(record, pair.interval),
                p_value(pair.p_holm),
                own_verdict(record, pair),
            ]
            for pair in own_pairs(record.ranking.pairs if record.ranking else [], label)
        ]
        if rows:
            headers = ["rival", "W/T/L", "diff.", "95% interval", "own Holm p", label]
            yield TextTable(f"{label} against each rival", headers, rows, [note])


def datasets_table(record: Record, methods: Sequence[str] = ()) -> TextTable:
    metric, methods = deciding_metric(record), methods or leaderboard_order(record)
    cells = {(cell.dataset, cell.method): cell for cell in record.cells if cell.metric == metric.name}
    verdicts = {(cell.dataset, cell.method): cell.verdict for cell in record.cells if cell.metric == "difference"}
    verdicts |= {(one.dataset, one.method): one.verdict for one in record.controls}
    rows, bold = [], set()
    for row, dataset in enumerate(record.settings["sources"]):
        its = [cells.get((dataset, method)) for method in methods]
        means = {column: cell.mean for column, cell in enumerate(its, start=1) if cell}
        best = max(means.values(), key=lambda mean: metric.direction * mean, default=0.0)
        bold |= {(row, column) for column, mean in means.items() if math.isclose(mean, best)}
        scores = map(NumberFormat.of(metric, abs(best) or 1.0).spread, its)
        marks = (mark_of(verdicts.get((dataset, method))) for method in methods)
        rows.append([dataset, *map(add, scores, marks)])
    title = f"{metric.heading[0].upper()}{metric.heading[1:]} on each dataset ({splits_of(record)})"
    has_rules = any(one.control != baseline_of(record) for one in record.controls)
    notes = [
        "The mean and the standard deviation over the runs.",
        marks_note(baseline_of(record) + ", or for your own rule its control" * has_rules),
    ]
    return TextTable(title, ["dataset", *methods], rows, notes, label="datasets", bold=frozenset(bold), is_wide=True)


def suite_details(record: Record) -> list[TextTable]:
    methods = distinct(cell.method for cell in record.cells)
    unitless = [one for one in recorded_metrics(record) if not one.in_target_units]
    rows = [[method, *(_mean_across(record, method, one) for one in unitless)] for method in methods]
    headers = ["method", *(one.heading for one in unitless)]
    tables = [TextTable("Every method and metric: the mean across datasets", headers, rows)]
    tables.append(datasets_table(record))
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


def cpu_seconds(record: Record, method: str) -> float:
    times = [its[method] for its in record.provenance.get("cpu_seconds", {}).values() if method in its]
    return statistics.geometric_mean(max(time, 1e-4) for time in times) if times else math.nan


def _answer(record: Record) -> str:
    ranking, metric = record.ranking, deciding_metric(record).words
    if ranking is None or len(ranking.mean_ranks) < 2:
        return "Fewer than two methods have scores on all these datasets, so there is no ranking."
    if labels := own_labels(record):
        leader = next(iter(ranking.mean_ranks))
        first = [] if ranking.mean_ranks[leader] in map(ranking.mean_ranks.get, labels) else [f"{leader} comes first."]
        rules, estimators = ([*_against_controls(record, wanted)] for wanted in (False, True))
        return " ".join([*rules, *(standing(record, ranking, label) for label in labels), *first, *estimators])
    (leader, best), *_ = ranking.mean_ranks.items()
    leaders = [method for method, rank in ranking.mean_ranks.items() if rank == best]
    leads = f"{leader} leads" if len(leaders) == 1 else f"{listed(leaders)} share the lead"
    sentence = f"{leads} on {metric} across {counted(ranking.datasets, 'dataset')}"
    if ranking.datasets < (needed := datasets_needed(len(ranking.pairs))):
        return (
            f"{sentence}, but that is too few datasets for a test: none can be told from another. "
            f"These methods need {needed} or more."
        )
    alike = [method for method in ranking.mean_ranks if method not in leaders and not ranking.differ(leader, method)]
    if not alike:
        return f"{sentence}, and every other method can be told from {'it' if len(leaders) == 1 else leader}."
    return f"{sentence}; {listed(alike)} cannot be told from {'it' if len(leaders) == 1 else leader}."


def _against_controls(record: Record, of_estimators: bool) -> Iterator[str]:
    """Across the datasets, by the interval."""
    for one in {one.method: one for one in record.controls}.values():
        pairs = own_pairs(record.ranking.pairs if record.ranking else [], one.method)
        pair = next((pair for pair in pairs if pair.b == one.control), None)
        if pair and (one.method in record.settings["estimators"]) == of_estimators:
            verdict = VERDICT_WORDS[verdict_of(pair.interval, deciding_metric(record).direction)]
            interval = _span(record, pair.interval) if pair.interval else "with no interval"
            yield (
                f"Against its control, {one.control}, {one.method} {verdict}: across the datasets, the mean "
                f"difference is {_difference(record, pair.difference)} {interval}. {candidates_sentence(one)}"
            )


def _against_baseline(record: Record, method: str) -> list[str]:
    metric, baseline = deciding_metric(record), baseline_of(record)
    means = [cell.mean for cell in find(record.cells, method=method, metric="difference")]
    if not means:
        return [""] * 4
    differences = np.round(log_ratios(record, method, baseline) if is_by_ratio(record) else means, 9)
    gains = metric.direction * differences
    pair = record.ranking.pair(method, baseline) if record.ranking else None
    return [
        f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}",
        _difference(record, float(differences.mean())),
        _span(record, Estimate.of_mean(differences.tolist()).interval if len(differences) > 1 else None),
        p_value(pair.p_holm if pair else None),
    ]


def _span(record: Record, interval: Interval | None) -> str:
    if interval is None:
        return "-"
    low, high = np.clip(interval, *NumberFormat.of(deciding_metric(record)).possible)
    return f"[{_difference(record, low)}, {_difference(record, high)}]"


def _difference(record: Record, value: float) -> str:
    if is_by_ratio(record):
        return NumberFormat(".1f" if per_cent(value) < 1e4 else ".0e").signed(per_cent(value)) + "%"
    return NumberFormat.of(deciding_metric(record)).signed(value)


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


def own_labels(record: Record) -> list[str]:
    return list(dict.fromkeys([*(one.method for one in record.controls), *record.settings.get("estimators", ())]))


def standing(record: Record, ranking: Ranking, label: str) -> str:
    words = deciding_metric(record).words
    if label not in ranking.mean_ranks:
        return f"{label} has no {words} on any dataset, so it is not ranked."
    rank = ranking.mean_ranks[label]
    place = 1 + sum(other < rank for other in ranking.mean_ranks.values())
    verb = "shares" if list(ranking.mean_ranks.values()).count(rank) > 1 else "takes"
    sentence = (
        f"{label} {verb} place {place} of {len(ranking.mean_ranks)} on {words} across "
        f"{counted(ranking.datasets, 'dataset')}"
    )
    if failed := sum(failure.method == label for failure in record.failures):
        sentence += f", having failed on {failed}"
    pairs = own_pairs(ranking.pairs, label)
    if ranking.datasets < datasets_needed(len(pairs)):
        return f"{sentence}, but that is too few datasets for a test: it needs {datasets_needed(len(pairs))} or more."
    parts = []
    for verdict in ("beats", "loses to", "cannot be told from"):
        if rivals := [pair.b for pair in pairs if own_verdict(record, pair) == verdict]:
            many = f"{'all ' * (len(rivals) == len(pairs))}{len(rivals)} rivals"
            parts.append(f"{verdict} {listed(rivals) if len(rivals) <= MOST_NAMED else many}")
    return f"{sentence}: it {'; it '.join(parts)}." if parts else f"{sentence}."


def own_verdict(record: Record, pair: Pair) -> str:
    """The side is that of the signed ranks, which the test weighs. The count of wins or the mean could mislead."""
    if pair.p_holm >= ALPHA:
        return "cannot be told from"
    metric = deciding_metric(record)
    ours, theirs = (means_of(record, method, metric.name) for method in (pair.a, pair.b))
    shared = [dataset for dataset in ours if dataset in theirs]
    scores = {pair.a: np.array([ours[one] for one in shared]), pair.b: np.array([theirs[one] for one in shared])}
    scores = log_losses(scores) if record.ranking and record.ranking.by_ratio else scores
    gains = metric.direction * (scores[pair.a] - scores[pair.b])
    return "beats" if (np.sign(gains) * scipy.stats.rankdata(np.abs(gains))).sum() > 0 else "loses to"
