"""The smoothing paper's Figures 1 to 3."""

import numpy as np
from matplotlib.figure import Figure

from mlpbench.records.record import Record
from mlpbench.render.cells import under
from mlpbench.render.plots.style import look, new_figure

NAMES = {"mlp": "MLP", "mlp_st": "MLP_ST", "bayes": "Bayes"}


def smoothing_figures(record: Record) -> dict[str, Figure]:
    figures = {"smoothing-1-emphasis": _emphasis(record)} if "emphasis/error" in record.series else {}
    if "ripley/training_rows" in record.series:
        figures |= {"smoothing-2-borders": _borders(record), "smoothing-3-errors": _errors(record)}
    return figures


def _emphasis(record: Record) -> Figure:
    figure, (panel,) = new_figure("Smoothing, Figure 1: how much of its target a sample keeps", 7, 4.8)
    for index, (name, curve) in enumerate(under(record, "emphasis/curve/").items()):
        label = "{}: μ = {:g}, α₁ = {:g}, α₂ = {:g}".format(name, *record.series[f"emphasis/shape/{name}"])
        panel.plot(record.series["emphasis/error"], curve, label=label, **look(index, markevery=10))
    panel.set(xlabel="auxiliary net's error |e|", ylabel="λ(|e|)")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _borders(record: Record) -> Figure:
    figure, panels = new_figure("Smoothing, Figure 2: borders on Ripley's data", 10, 4.2, 2, sharey=True)
    rows = np.array(record.series["ripley/training_rows"])
    for index, (method, panel) in enumerate(zip(("mlp", "mlp_st"), panels, strict=True)):
        for label, marker in enumerate("o+"):
            points = rows[rows[:, 2] == label, :2].T
            panel.plot(
                *points,
                marker,
                color="0.55",
                markersize=4,
                fillstyle="none",
                label=f"class {label}" * (index == 0),
            )
        for piece, line in enumerate(under(record, f"ripley/border/{method}/").values()):
            panel.plot(
                *line.T,
                label=f"{NAMES[method]}, one line a run" * (piece == 0),
                **look(index, marker="", linestyle="-", linewidth=0.8),
            )
        for piece, line in enumerate(under(record, "ripley/border/bayes/").values()):
            panel.plot(*line.T, "k--", linewidth=2.2, label="Bayes border" * (piece == 0 and index == 1))
        panel.set(title=NAMES[method], xlabel="xs", ylabel="ys" * (index == 0), aspect="equal")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def _errors(record: Record) -> Figure:
    figure, panels = new_figure("Smoothing, Figure 3: errors on Ripley's test rows, first run", 10, 4, 2, sharey=True)
    for index, ((method, errors), panel) in enumerate(
        zip(under(record, "ripley/test_error/").items(), panels, strict=True)
    ):
        wrong = np.abs(errors) > 1
        panel.plot(
            np.flatnonzero(~wrong),
            errors[~wrong],
            ".",
            color=look(0)["color"],
            markersize=3,
            label="right" * (index == 0),
        )
        panel.plot(
            np.flatnonzero(wrong),
            errors[wrong],
            "x",
            color=look(1)["color"],
            markersize=4,
            label="misclassified" * (index == 0),
        )
        panel.hlines([-1, 1], 0, len(errors), "0.4", ":")
        title = f"{NAMES[method]}: {wrong.sum()} misclassified, mean squared error {np.mean(errors**2):.3f}"
        panel.set(title=title, xlabel="test row", ylabel="target - output" * (index == 0), ylim=(-2.1, 2.1))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
