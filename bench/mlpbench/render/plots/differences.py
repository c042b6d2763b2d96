"""Paired differences with their intervals: the plots of `audit` and `compare`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mlpbench.records.record import Cell, Record
from mlpbench.render.audit import METHODS, variation
from mlpbench.render.cells import distinct, find
from mlpbench.render.plots.style import look, new_figure


def compare_figures(record: Record) -> dict[str, Figure]:
    cells = find(record.cells, metric="difference")
    # Majority trails so far that it would squeeze every other interval to a dot; the table has it.
    cells = [cell for cell in cells if cell.method != "majority"]
    figure, (panel,) = new_figure(f"{cells[0].dataset}: each method against MLP", 7.5, 1.8 + 0.3 * len(cells))
    for row, cell in enumerate(cells):
        panel.plot(cell.runs, [row] * len(cell.runs), "|", color="0.6", label="one run" * (row == 0))
        _interval(panel, cell, row, "mean and 95% interval" * (row == 0))
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set_yticks(range(len(cells)), [cell.method for cell in cells])
    panel.set(xlabel="accuracy minus MLP's, points", ylim=(len(cells) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return {"differences": figure}


def audit_figures(record: Record) -> dict[str, Figure]:
    gains, codes = (
        find(record.cells, metric="gain"),
        find(record.cells, method="codes/average", metric="error_reduction"),
    )
    datasets = distinct(cell.dataset for cell in gains)
    heights = [4.6] * len(datasets) + [2.2] * bool(codes)
    figure = Figure(figsize=(10, 0.5 + sum(heights)), layout="constrained")
    figure.suptitle("Audit: one unstated choice at a time (* is the protocol's value)")
    rows = figure.subplots(len(heights), 2, squeeze=False, sharey="row", height_ratios=heights)
    for dataset, panels in zip(datasets, rows, strict=False):
        _audit_dataset(find(record.cells, dataset=dataset), *panels)
    for test, panel in zip(("easy", "hard"), rows[-1], strict=True):
        _audit_codes([cell for cell in codes if cell.dataset.endswith(test)], panel)
    return {"audit": figure}


def _audit_dataset(cells: list[Cell], scores: Any, gain_panel: Any) -> None:
    gains = find(cells, metric="gain")
    for index, method in enumerate(METHODS):
        found = find(cells, method=method, metric="accuracy")
        scores.plot(
            [cell.mean for cell in found],
            range(len(found)),
            label=method,
            **look(index, linestyle="", fillstyle="none"),
        )
        if found[0].published:
            scores.axvline(found[0].published.mean, **look(index, marker="", linewidth=1))
    for row, cell in enumerate(gains):
        _interval(gain_panel, cell, row, "ours, 95% over runs" * (row == 0))
    gain_panel.axvline(0, color="black", linewidth=0.8)
    if gains[0].published:
        gain_panel.axvline(gains[0].published.mean, label="published", **look(1, marker=""))
    scores.set_yticks(range(len(gains)), [" ".join(variation(cell)) for cell in gains], fontsize=8)
    scores.set(xlabel=f"{gains[0].dataset}: test accuracy, % (lines: published)", ylim=(len(gains) - 0.5, -0.5))
    gain_panel.set(xlabel="MLP_ST minus MLP, points")
    for panel in (scores, gain_panel):
        panel.grid(axis="y", color="0.92")
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize=8)


def _audit_codes(cells: list[Cell], panel: Any) -> None:
    if not cells:
        return
    spreads = np.array([cell.std or 0 for cell in cells])
    panel.errorbar(
        [cell.mean for cell in cells],
        range(len(cells)),
        xerr=spreads,
        label="ours ± sd",
        **look(0, linestyle=""),
    )
    if cells[0].published:
        panel.axvline(cells[0].published.mean, label="published", **look(1, marker=""))
    panel.set_yticks(range(len(cells)), [" ".join(variation(cell)) for cell in cells], fontsize=8)
    panel.set(xlabel=f"{cells[0].dataset}: error reduction by averaging, %", ylim=(len(cells) - 0.5, -0.5))
    panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=8)


def _interval(panel: Any, cell: Cell, row: int, label: str) -> None:
    panel.plot(cell.interval or (), [row] * len(cell.interval or ()), **look(0, marker=""))
    panel.plot(cell.mean, row, label=label, **look(0))
