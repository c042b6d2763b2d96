"""The selection curves, averaged over the datasets."""

import numpy as np
from matplotlib.figure import Figure

from mlpbench.core.records.record import Record
from mlpbench.papers.selection.tables import SEARCHED
from mlpbench.report.cells import distinct
from mlpbench.report.plot_style import legend_below, new_figure, series_style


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
