"""The differences of `compare`; and a suite's ranks with their tests, and its scores against time."""

import math
import statistics
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from mlpbench.benchmark.output.suite_tables import cpu_seconds, log_ratios, own_labels, per_cent
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Ranking, Record
from mlpbench.core.wording import counted
from mlpbench.report.cells import distinct, find, series_under
from mlpbench.report.metric_formats import baseline_of, deciding_metric, is_trivial, means_of
from mlpbench.report.plot_style import (
    COLOURS,
    draw_interval,
    label_points,
    label_rows,
    legend_below,
    new_figure,
    plain_text,
    series_style,
)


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
    label_rows(
        panel, [f"{cell.method} (yours)" if cell.method in own_labels(record) else cell.method for cell in cells]
    )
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
    return {"critical-difference": _ranks_and_tests(record, ranking), "score-time": _score_and_time(record, ranking)}


def _kind_of(record: Record, method: str) -> str:
    return (
        "yours"
        if method in own_labels(record)
        else "peer"
        if method in record.settings.get("wanted_peers", ())
        else "ours"
    )


def _ranks_and_tests(record: Record, ranking: Ranking) -> Figure:
    """The tests go pair by pair, so a bar over a stretch of ranks, as in Demšar's diagram, could not show them all."""
    ranks = ranking.mean_ranks
    title = f"Mean rank on {METRICS[ranking.metric].words}, over {counted(ranking.datasets, 'dataset')}"
    caption = (
        "Each method's mean rank. The rings in its row stand at the ranks of the rivals that Friedman's test and "
        "Wilcoxon's, with Holm's correction at 5%, cannot tell from it."
    )
    figure, (panel,) = new_figure(title, caption, (8, 1.8 + 0.3 * len(ranks)))
    for row, (method, rank) in enumerate(ranks.items()):
        alike = [its for other, its in ranks.items() if other != method and not ranking.differ(method, other)]
        label = "a rival that cannot be told from it"
        panel.plot(alike, [row] * len(alike), "o", color="0.55", markerfacecolor="none", label=label)
        panel.plot(rank, row, linestyle="", **POINTS[_kind_of(record, method)])
    label_rows(panel, [f"{method} ({rank:.2f})" for method, rank in ranks.items()])
    panel.set(xlim=(0.7, len(ranks) + 0.3), xticks=range(1, len(ranks) + 1), xlabel="mean rank (1 is best)")
    panel.grid(axis="y", color="0.94")
    panel.set_axisbelow(True)
    legend_below(figure, 4)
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
        panel.plot(*point, linestyle="", **POINTS[_kind_of(record, method)])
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


def committee_figures(record: Record) -> dict[str, Figure]:
    drawn = {"rejection": ("rejection/", _rejection), "committee-size": ("size/", _size)}
    return {name: draw(record) for name, (prefix, draw) in drawn.items() if series_under(record, prefix)}


def _rejection(record: Record) -> Figure:
    curves = series_under(record, "rejection/")
    families, rules = (distinct(method.partition("/")[part] for method in curves) for part in (0, 2))
    caption = "The error as each rule leaves its least sure test rows unanswered; means over the runs."
    title, size = f"{record.cells[0].dataset}: rejecting unsure rows", (3 + 3.5 * len(families), 4.4)
    figure, panels = new_figure(title, caption, size, len(families), sharey=True)
    for method, curve in curves.items():
        family, _, rule = method.partition("/")
        panel, series = panels[families.index(family)], rules.index(rule)
        panel.plot(*curve.T, label=f" {plain_text(rule)}", **series_style(series, markevery=(series, 10)))
        panel.set(title=family, xlabel="rejected, % of all rows")
    panels[0].set_ylabel("wrong, % of all rows")
    legend_below(figure, 4)
    return figure


def _size(record: Record) -> Figure:
    caption = "The test error as members are added; means over the runs."
    figure, (panel,) = new_figure(f"{record.cells[0].dataset}: committees of growing size", caption, (7, 4.4))
    for series, (method, curve) in enumerate(series_under(record, "size/").items()):
        panel.plot(*curve.T, label=plain_text(method), **series_style(series))
    panel.set(xlabel="members, added in order of validation error", ylabel="test error, %")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_below(figure, 3)
    return figure
