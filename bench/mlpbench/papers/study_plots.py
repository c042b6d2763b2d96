"""Our own studies in pictures: each claim of `beyond`, the coupling λ, the selection curves, and the audit."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mlpbench.core.records.record import Cell, Claim, Record
from mlpbench.papers.claim_tables import key_of, verdict_of
from mlpbench.papers.committees.tables import LETTERS
from mlpbench.papers.independence.tables import Data, data_of
from mlpbench.papers.names import ENSEMBLES, dataset_name, method_name, varied_choice, varied_value
from mlpbench.papers.selection.tables import SEARCHED
from mlpbench.papers.smoothing.tables import AUDITED_METHODS
from mlpbench.report.cells import distinct, find, value_of
from mlpbench.report.plot_style import COLOURS, draw_interval, label_rows, legend_below, new_figure, series_style

DATASET_HEIGHT = 4.6


def beyond_figures(record: Record) -> dict[str, Figure]:
    planned = [claim for claim in record.claims if claim.role == "primary" and claim.evidence.tests]
    return {f"effect-{key_of(claim)}": _effects(record, claim) for claim in planned}


def _effects(record: Record, claim: Claim) -> Figure:
    effects = dict(sorted(record.series[f"effects/{key_of(claim)}"], key=lambda pair: -pair[1]))
    test = claim.evidence.tests[0]
    caption = f"{claim.text}: the effect on each dataset. The verdict across them is “{verdict_of(test)}”."
    figure, (panel,) = new_figure(claim.text, caption, (6, 1.6 + 0.13 * len(effects)))
    panel.axvspan(*test.interval, color=COLOURS[3], alpha=0.25, linewidth=0, label="95% interval of the mean")
    panel.axvline(0, color="black", linewidth=0.8)
    for row, (dataset, effect) in enumerate(effects.items()):
        is_binary = len(record.series[f"{dataset}/classes"]) == 2
        style = series_style(0 if is_binary else 1, linestyle="", markersize=4)
        panel.plot(effect, row, label="two classes" if is_binary else "many classes", **style)
    label_rows(panel, [dataset.removeprefix("uci/") for dataset in effects], fontsize=7)
    panel.set_xlabel("effect in accuracy points")
    panel.grid(axis="y", color="0.93")
    legend_below(figure, 3)
    return figure


def independence_figures(record: Record) -> dict[str, Figure]:
    every = data_of(record)
    caption = (
        "Means on test rows, from the same starting weights at every λ. The values of λ are spaced evenly, though "
        "they crowd towards 1."
    )
    title = "Training five nets to err differently"
    figure, panels = new_figure(title, caption, (5 * len(every), 6), len(every), 2, sharex="col")
    for column, data in enumerate(every):
        _draw(record, data, *panels[column :: len(every)])
    return {"coupling": figure}


def _draw(record: Record, data: Data, errors: Any, correlation: Any) -> None:
    """Both errors share a scale, on which the committee's small wiggles stay small."""
    errors.plot(data.curve(record, "member_error"), label="a member, on average", **series_style(1))
    errors.plot(data.curve(record, "error"), label="the committee", **series_style(0))
    errors.set(title=data.name, ylabel="test error, %")
    errors.legend(frameon=False)
    correlation.plot(data.curve(record, "error_correlation"), **series_style(2))
    correlation.set_xticks(range(len(data.couplings)), map(value_of, data.couplings), rotation=90)
    correlation.set(xlabel="λ: at 0 each net learns alone", ylabel="correlation of members' errors")


def selection_figures(record: Record) -> dict[str, Figure]:
    datasets = distinct(cell.dataset for cell in record.cells)
    caption = "The winner among k settings minus the best MLP, averaged over all subsets and over the datasets."
    figure, panels = new_figure("What more settings buy", caption, (9, 4.2), columns=2, sharey=True)
    plain = np.mean([record.series[f"selection/{name}/mlp"][-1][1:] for name in datasets], axis=0)
    for series, (method, label) in enumerate(SEARCHED.items()):
        curves = [record.series[f"selection/{name}/{method}"] for name in datasets]
        means = np.mean([curve[: min(map(len, curves))] for curve in curves], axis=0)
        for panel, gains in zip(panels, (means[:, 1:] - plain).T, strict=True):
            panel.plot(means[:, 0], gains, label=label, **series_style(series))
    for panel, rows in zip(panels, ("validation rows, which select", "test rows"), strict=True):
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(xscale="log", xlabel="settings to select from, k", title=f"On {rows}")
    panels[0].set_ylabel("points of accuracy over the best MLP")
    legend_below(figure, 4)
    return {"selection": figure}


def audit_figures(record: Record) -> dict[str, Figure]:
    if not record.cells:
        return {}
    datasets = distinct(cell.dataset for cell in find(record.cells, metric="gain"))
    reductions = [cell for cell in find(record.cells, metric="error_reduction") if cell.published]
    digits = distinct(cell.dataset for cell in reductions)  # the easy and the hard test of each
    heights = [DATASET_HEIGHT] * (len(datasets) + len(digits) // 2)
    title = "Audit: one unstated choice at a time (* is the protocol's value)"
    caption = "What each choice that the papers leave unsaid does to the scores. Nothing is chosen from this."
    size = (10, 0.5 + sum(heights))
    figure, panels = new_figure(title, caption, size, 2, len(heights), sharey="row", height_ratios=heights)
    for row, dataset in enumerate(datasets):
        _draw_dataset(find(record.cells, dataset=dataset), panels[2 * row], panels[2 * row + 1])
    for test, panel in zip(digits, panels[2 * len(datasets) :], strict=True):
        _draw_digits(find(reductions, dataset=test), panel)
    return {"audit": figure}


def _draw_dataset(cells: list[Cell], score_panel: Any, gain_panel: Any) -> None:
    for index, method in enumerate(AUDITED_METHODS):
        scores = find(cells, method=method, metric="accuracy")
        style = series_style(index, linestyle="", fillstyle="none")
        score_panel.plot([cell.mean for cell in scores], range(len(scores)), label=method_name(method), **style)
        if scores[0].published:
            score_panel.axvline(scores[0].published.mean, **series_style(index, marker="", linewidth=1))
    gains = find(cells, metric="gain")
    for row, cell in enumerate(gains):
        draw_interval(gain_panel, cell.mean, cell.interval, row, "ours, 95% over runs" if row == 0 else "")
    gain_panel.axvline(0, color="black", linewidth=0.8)
    _finish(score_panel, gains, f"{dataset_name(gains[0].dataset)}: test accuracy, % (lines: published)")
    _draw_published(gain_panel, gains[0])
    _finish(gain_panel, gains, "MLP_ST minus MLP, points")


def _draw_digits(cells: list[Cell], panel: Any) -> None:
    """The output average, and under the tie rules the vote."""
    shown = [cell for cell in cells if cell.method.endswith("/average") or cell.params["varied"] == "vote_ties"]
    shown.sort(key=lambda cell: cell.params["varied"] == "vote_ties")
    variations = {(varied_choice(cell), varied_value(cell)): cell for cell in shown}
    rows = {variation: row for row, variation in enumerate(variations)}
    for index, ensemble in enumerate(LETTERS.values()):
        its = [cell for cell in shown if cell.method.startswith(f"{ensemble}/")]
        if not its:
            continue
        places = [rows[varied_choice(cell), varied_value(cell)] for cell in its]
        style = series_style(index, linestyle="", fillstyle="none")
        panel.plot([cell.mean for cell in its], places, label=ENSEMBLES[ensemble], **style)
        published = [cell.published.mean for cell in its if cell.published]
        panel.vlines(published, np.array(places) - 0.5, np.array(places) + 0.5, color=style["color"], linewidth=1)
    quantity = "% of error removed by the output average,\nor for tied votes by the vote (lines: published)"
    _finish(panel, list(variations.values()), f"{dataset_name(cells[0].dataset)}: {quantity}")


def _draw_published(panel: Any, cell: Cell) -> None:
    if cell.published:
        panel.axvline(cell.published.mean, label="published", **series_style(1, marker=""))


def _finish(panel: Any, cells: list[Cell], quantity: str) -> None:
    label_rows(panel, [f"{varied_choice(cell)} {varied_value(cell)}" for cell in cells], fontsize=8)
    panel.set_xlabel(quantity)
    panel.grid(axis="y", color="0.92")
    panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize=8)
