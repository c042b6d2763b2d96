"""The audit in one picture."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mlpbench.core.records.record import Cell, Record
from mlpbench.papers.committees.tables import LETTERS
from mlpbench.papers.names import ENSEMBLES, dataset_name, method_name, varied_choice, varied_value
from mlpbench.papers.smoothing.tables import AUDITED_METHODS
from mlpbench.report.cells import distinct, find
from mlpbench.report.plot_style import draw_interval, label_rows, new_figure, series_style

DATASET_HEIGHT = 4.6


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
