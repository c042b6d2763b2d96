"""The differences of `compare`; and a suite's critical-difference diagram, and its scores against time."""

import math
import statistics
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from mlpbench.benchmark.output.standing import own_labels
from mlpbench.benchmark.output.suite_tables import cpu_seconds, log_ratios, per_cent
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Ranking, Record
from mlpbench.core.wording import counted
from mlpbench.report.cells import find
from mlpbench.report.metric_formats import baseline_of, deciding_metric, is_trivial, means_of
from mlpbench.report.plot_labels import label_points
from mlpbench.report.plot_style import COLOURS, draw_interval, label_rows, legend_below, new_figure, plain_text


def compare_figures(record: Record) -> dict[str, Figure]:
    # The trivial method trails so far that it would squeeze every other interval to a dot; the table has it.
    cells = [cell for cell in find(record.cells, metric="difference") if not is_trivial(record, cell.method)]
    if not cells:
        return {}
    baseline, metric = baseline_of(record), deciding_metric(record)
    title = f"{cells[0].dataset}: each method against {baseline}"
    caption = f"Each method's difference from {baseline} on the same test rows."
    figure, (panel,) = new_figure(title, caption, (7.5, 1.8 + 0.3 * len(cells)))
    for row, cell in enumerate(cells):
        panel.plot(cell.runs, [row] * len(cell.runs), "|", color="0.6", label="one run")
        draw_interval(panel, cell.mean, cell.interval, row, "mean and 95% interval")
    panel.axvline(0, color="black", linewidth=0.8)
    label_rows(panel, [cell.method for cell in cells])
    panel.set_xlabel(plain_text(f"{metric.words} minus {baseline}'s"))
    legend_below(figure, 2)
    return {"differences": figure}


POINTS: dict[str, dict[str, Any]] = {
    "ours": {"color": COLOURS[0], "marker": "o", "label": "built in"},
    "peer": {"color": COLOURS[3], "marker": "s", "label": "stored peer"},
    "yours": {"color": COLOURS[1], "marker": "*", "markersize": 12, "label": "yours"},
}


def suite_figures(record: Record) -> dict[str, Figure]:
    ranking = record.ranking
    if ranking is None or len(ranking.mean_ranks) < 2:
        return {}
    return {"critical-difference": _critical_difference(ranking), "score-time": _score_and_time(record, ranking)}


def bars(ranking: Ranking) -> list[range]:
    """The longest stretches of the ranking in which the tests tell no two methods apart."""
    methods = list(ranking.mean_ranks)
    stretches: list[range] = []
    for first in range(len(methods)):
        end = first + 1
        while end < len(methods) and not any(
            ranking.differ(a, b) for a, b in combinations(methods[first : end + 1], 2)
        ):
            end += 1
        if end - first > 1 and not (stretches and end <= stretches[-1].stop):
            stretches.append(range(first, end))
    return stretches


def _critical_difference(ranking: Ranking) -> Figure:
    methods, ranks, joined = list(ranking.mean_ranks), list(ranking.mean_ranks.values()), bars(ranking)
    title = f"Mean rank on {METRICS[ranking.metric].words}, over {counted(ranking.datasets, 'dataset')}"
    caption = (
        "Critical-difference diagram. A bar joins methods that Friedman's test and Wilcoxon's, with Holm's "
        "correction at 5%, cannot tell apart."
    )
    half = (len(methods) + 1) // 2
    first_label = 0.5 * len(joined) + 1
    figure, (panel,) = new_figure(title, caption, (9, 1.4 + 0.28 * (first_label + half)))
    for place, (method, rank) in enumerate(zip(methods, ranks, strict=True)):
        is_left = place < half
        depth = first_label + (place if is_left else len(methods) - 1 - place)
        edge = 0.9 if is_left else len(methods) + 0.1
        panel.plot([rank, rank, edge], [0, depth, depth], color="0.35", linewidth=0.9, clip_on=False)
        label = plain_text(f" {method} ({rank:.2f}) ")
        panel.text(edge, depth, label, ha="right" if is_left else "left", va="center")
    for level, bar in enumerate(joined, start=1):
        ends = [ranks[bar[0]] - 0.04, ranks[bar[-1]] + 0.04]
        panel.plot(ends, [0.5 * level] * 2, color=COLOURS[0], linewidth=4, solid_capstyle="butt", clip_on=False)
    panel.set(xlim=(1, len(methods)), ylim=(first_label + half - 0.5, 0), yticks=[], xticks=range(1, len(methods) + 1))
    panel.spines[["left", "bottom"]].set_visible(False)
    panel.spines["top"].set_visible(True)
    panel.xaxis.tick_top()
    return figure


def frontier(points: Iterable[tuple[float, float]], direction: int) -> list[tuple[float, float]]:
    """Of (time, score), those that no quicker one equals or beats. The quickest comes first."""
    kept: list[tuple[float, float]] = []
    for time, score in sorted(points, key=lambda point: (point[0], -direction * point[1])):
        if not kept or direction * score > direction * kept[-1][1]:
            kept.append((time, score))
    return kept


def _score_and_time(record: Record, ranking: Ranking) -> Figure:
    caption = (
        "Each method's mean score across the datasets, against its CPU time for one run (geometric mean). "
        "The line is the frontier: the best score that a given time buys."
    )
    metric, baseline = METRICS[ranking.metric], baseline_of(record)
    figure, (panel,) = new_figure(f"Score against time, over {counted(ranking.datasets, 'dataset')}", caption, (8, 5))
    points, whole = {}, []
    for method in ranking.mean_ranks:
        means = means_of(record, method, ranking.metric)
        score = statistics.fmean(means.values())
        if ranking.by_ratio:
            score = per_cent(statistics.fmean(log_ratios(record, method, baseline) or [math.nan]))
        point = cpu_seconds(record, method), score
        if not np.isfinite(point).all():
            continue
        is_whole = len(means) == ranking.datasets
        points[plain_text(method if is_whole else f"{method} ({len(means)} sets)")] = point
        whole += [point] * is_whole
        kind = "yours" if method in own_labels(record) else "ours"
        kind = "peer" if method in record.settings.get("wanted_peers", ()) else kind
        panel.plot(*point, linestyle="", **POINTS[kind])
    if best := frontier(whole, metric.direction):
        panel.step(*zip(*best, strict=True), where="post", color="0.6", linewidth=1, zorder=1, label="frontier")
    heading = f"{metric.words}, % above {baseline}'s" if ranking.by_ratio else f"mean {metric.heading}"
    stored = ", stored ones from another machine" if record.provenance.get("stored") and own_labels(record) else ""
    panel.set(xscale="log", xlabel=f"CPU seconds for one run{stored}", ylabel=plain_text(f"{heading} (up is better)"))
    panel.margins(0.1)
    low, high = panel.get_xlim()
    panel.set_xlim(min(low, high / 10), high)  # so that there are always ticks
    panel.yaxis.set_inverted(metric.is_loss)
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 1e4 * low else (1,)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.grid(color="0.94")
    panel.set_axisbelow(True)
    legend_below(figure, 4)
    label_points(panel, points, best, fontsize=9)
    return figure
