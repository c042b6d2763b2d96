"""Pictures of a sweep's whole grid."""

import re

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from mlpbench.records.record import Record, SweepSummary
from mlpbench.render.plots.style import look, new_figure


def sweep_figures(record: Record) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    for sweep in record.sweeps:
        name = re.sub(r"[^\w-]+", "-", sweep.dataset)
        figures |= {
            f"grid-{name}-validation-test": _validation_and_test(sweep),
            f"grid-{name}-mu-alpha": _heat_map(sweep),
        }
    return figures


def _validation_and_test(sweep: SweepSummary) -> Figure:
    figure, (panel,) = new_figure(f"{sweep.dataset}: {sweep.settings:,} settings of MLP_ST", 7, 5)
    plots = sweep.plots
    counts = np.ma.masked_equal(plots["counts"], 0).T
    shades = LogNorm(0.3, max(2, counts.max()) * 3)  # no shade is as pale as the page or as dark as a marker
    mesh = panel.pcolormesh(plots["validation_edges"], plots["test_edges"], counts, cmap="Greys", norm=shades)
    figure.colorbar(mesh, label="settings")
    marked = {
        "selected on validation": sweep.top[0],
        "published optimum": sweep.published,
        "omniscient (picked on test rows)": sweep.omniscient,
    }
    for index, (label, ranked) in zip((0, 1, 3), marked.items(), strict=True):
        if ranked:
            style = look(index, linestyle="", markersize=11, markeredgecolor="white", clip_on=False)
            panel.plot(ranked.validation_accuracy, ranked.test_accuracy, label=label, **style)
    panel.set(xlabel="mean validation accuracy, %", ylabel="mean test accuracy, %")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def _heat_map(sweep: SweepSummary) -> Figure:
    figure, panels = new_figure(f"{sweep.dataset}: validation accuracy by the shape of λ", 11, 4, 2, sharey=True)
    maps = {axis: np.array(sweep.plots[f"validation_by_{axis}"], float) for axis in ("alpha1", "alpha2")}
    both = np.hstack(list(maps.values()))
    for panel, (axis, values), symbol in zip(panels, maps.items(), ("α₁", "α₂"), strict=True):
        image = panel.imshow(
            values, "cividis", origin="lower", aspect="auto", vmin=np.nanmin(both), vmax=np.nanmax(both)
        )
        panel.set_xticks(range(values.shape[1]), [f"{alpha:g}" for alpha in sweep.plots[axis]], fontsize=9)
        panel.set_yticks(range(len(values)), [f"{mu:g}" for mu in sweep.plots["mu"]])
        panel.set(xlabel=symbol, ylabel="μ" * (axis == "alpha1"))
    figure.colorbar(image, ax=panels, label="mean over the other axes, %")
    return figure
