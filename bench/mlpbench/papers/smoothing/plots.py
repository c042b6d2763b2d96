"""The smoothing paper's Figures 1 to 3."""

import numpy as np
from matplotlib.figure import Figure

from mlpbench.core.records.record import Record
from mlpbench.papers.names import dataset_name, method_name
from mlpbench.report.cells import series_under
from mlpbench.report.plot_style import COLOURS, legend_below, new_figure, series_style


def smoothing_figures(record: Record) -> dict[str, Figure]:
    figures = {}
    if "emphasis/error" in record.series:
        figures["smoothing-1-emphasis"] = _emphasis(record)
    if "ripley/training_rows" in record.series:
        figures["smoothing-2-borders"] = _borders(record)
        figures["smoothing-3-errors"] = _errors(record)
    return figures


def _emphasis(record: Record) -> Figure:
    caption = "The emphasis λ of equation 2, at the published optima. After the smoothing paper's Figure 1."
    figure, (panel,) = new_figure("How much of its target a sample keeps", caption, (7, 4.8))
    for index, (name, curve) in enumerate(series_under(record, "emphasis/curve/").items()):
        mu, alpha1, alpha2 = record.series[f"emphasis/shape/{name}"]
        label = f"{dataset_name(name)}: μ = {mu:g}, α₁ = {alpha1:g}, α₂ = {alpha2:g}"
        panel.plot(record.series["emphasis/error"], curve, label=label, **series_style(index, markevery=10))
    panel.set(xlabel="auxiliary net's error |e|", ylabel="λ(|e|)")
    legend_below(figure, 2)
    return figure


def _borders(record: Record) -> Figure:
    caption = (
        "Decision borders at the published settings, over Ripley's training rows, beside the best possible border. "
        "After the smoothing paper's Figure 2."
    )
    figure, panels = new_figure("Borders on Ripley's data", caption, (10, 4.2), columns=2, sharey=True)
    xs, ys, labels = np.array(record.series["ripley/training_rows"]).T
    for index, (method, panel) in enumerate(zip(("mlp", "mlp_st"), panels, strict=True)):
        for label, marker in enumerate("o+"):
            its = labels == label
            panel.plot(xs[its], ys[its], marker, color="0.55", markersize=4, fillstyle="none", label=f"class {label}")
        for line in series_under(record, f"ripley/border/{method}/").values():
            panel.plot(*line.T, color=COLOURS[index], linewidth=0.8, label=f"{method_name(method)}, one line a run")
        for line in series_under(record, "ripley/border/bayes/").values():
            panel.plot(*line.T, "k--", linewidth=2.2, label="Bayes border")
        panel.set(title=method_name(method), xlabel="xs", aspect="equal")
    panels[0].set_ylabel("ys")
    legend_below(figure, 5)
    return figure


def _errors(record: Record) -> Figure:
    caption = (
        "Target minus output on each of Ripley's test rows, in the first run. After the smoothing paper's Figure 3, "
        "which does not say against which target it takes MLP_ST's errors."
    )
    original = series_under(record, "ripley/test_error/")
    shown = {f"{method_name(method)}, original targets": (errors, errors) for method, errors in original.items()}
    if smoothed := record.series.get("ripley/smoothed_error"):
        shown["MLP_ST, smoothed targets"] = np.array(smoothed), original["mlp_st"]
    figure, panels = new_figure("Errors on Ripley's test rows", caption, (11, 4), len(shown), sharey=True)
    for (name, (errors, by_label)), panel in zip(shown.items(), panels, strict=True):
        rows, wrong = np.arange(len(errors)), np.abs(by_label) > 1
        panel.plot(rows[~wrong], errors[~wrong], ".", color=COLOURS[0], markersize=3, label="right")
        panel.plot(rows[wrong], errors[wrong], "x", color=COLOURS[1], markersize=4, label="misclassified")
        title = f"{name}\n{wrong.sum()} misclassified, squared error {np.mean(errors**2):.3f}"
        panel.set(title=title, xlabel="test row", ylim=(-2.1, 2.1))
    panels[0].set_ylabel("target - output")
    legend_below(figure, 2)
    return figure
