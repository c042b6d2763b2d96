"""Pictures of a sweep's whole grid."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from mlpbench.core.arrays import Array
from mlpbench.core.records.record import Ranked, Record, SweepSummary
from mlpbench.core.wording import counted, slug
from mlpbench.papers.names import dataset_name
from mlpbench.report.plot_style import legend_below, new_figure, series_style

OURS, PUBLISHED, OMNISCIENT = "our optimum", "published optimum", "omniscient (picked on test rows)"
_SERIES = {OURS: 0, PUBLISHED: 1, OMNISCIENT: 3}


def sweep_figures(record: Record) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    for sweep in record.sweeps:
        figures[f"grid-{slug(sweep.dataset)}-validation-test"] = _validation_and_test(sweep)
        figures[f"grid-{slug(sweep.dataset)}-mu-alpha"] = _heat_map(sweep)
    return figures


def without_stripes(counts: Array, edges: Array) -> tuple[Array, Array]:
    """The histogram's rows and their edges, with the empty rows that hold no possible value shared out.

    Accuracies come in steps of one data row, which can be wider than a bin. The step shows in the usual gap between
    filled rows; a longer gap is a real one, and stays.
    """
    filled = np.flatnonzero(counts.any(axis=1))
    gaps = np.diff(filled)
    usual_gap = max(2, np.ceil(np.median(gaps)) + 1) if len(gaps) else 0
    kept, edges = np.ones(len(counts), bool), np.array(edges, float)
    for before, gap in zip(filled, gaps, strict=False):
        if 1 < gap <= usual_gap:
            kept[before + 1 : before + gap] = False
            edges[before + gap] = (edges[before + 1] + edges[before + gap]) / 2
    return counts[kept], edges[np.append(kept, True)]


def _validation_and_test(sweep: SweepSummary) -> Figure:
    title = f"{dataset_name(sweep.dataset)}: {counted(sweep.settings, 'setting')} of MLP_ST"
    caption = (
        f"Test against validation accuracy for every setting on {dataset_name(sweep.dataset)}, each the mean of "
        f"{counted(sweep.runs, 'run')}. Selection sees only the horizontal axis."
    )
    figure, (panel,) = new_figure(title, caption, (7, 5))
    by_validation, validation_edges = without_stripes(
        np.array(sweep.plots["counts"]), np.array(sweep.plots["validation_edges"])
    )
    by_test, test_edges = without_stripes(by_validation.T, np.array(sweep.plots["test_edges"]))
    shades = LogNorm(0.3, max(2, by_test.max()) * 3)  # no shade is as pale as the page or as dark as a marker
    mesh = panel.pcolormesh(validation_edges, test_edges, np.ma.masked_equal(by_test, 0), cmap="Greys", norm=shades)
    figure.colorbar(mesh, label="settings", format="%g").minorticks_off()
    for label, ranked in (_optima(sweep) | {OMNISCIENT: sweep.omniscient}).items():
        panel.plot(ranked.validation_accuracy, ranked.test_accuracy, **_mark(label))
    panel.set(xlabel="mean validation accuracy, %", ylabel="mean test accuracy, %")
    legend_below(figure, 3)
    return figure


def _heat_map(sweep: SweepSummary) -> Figure:
    title = f"{dataset_name(sweep.dataset)}: validation accuracy by the shape of λ"
    caption = (
        f"Validation accuracy on {dataset_name(sweep.dataset)} by the peak μ and each width of λ, averaged over the "
        "other parameters. An optimum is one setting, so it need not lie in the brightest square."
    )
    figure, panels = new_figure(title, caption, (11, 4.3), columns=2, sharey=True)
    mus = sweep.plots["mu"]
    maps = {axis: np.array(sweep.plots[f"validation_by_{axis}"], float) for axis in ("alpha1", "alpha2")}
    both = np.hstack(list(maps.values()))
    for panel, (axis, values), symbol in zip(panels, maps.items(), ("α₁", "α₂"), strict=True):
        alphas = sweep.plots[axis]
        image = panel.imshow(
            values, "cividis", origin="lower", aspect="auto", vmin=np.nanmin(both), vmax=np.nanmax(both)
        )
        for label, ranked in _optima(sweep).items():
            aside = -0.15 if label == OURS else 0.15  # both may lie in one square
            panel.plot(alphas.index(ranked.params[axis]) + aside, mus.index(ranked.params["mu"]), **_mark(label))
        panel.set_xticks(range(len(alphas)), [f"{alpha:g}" for alpha in alphas], fontsize=9)
        panel.set_yticks(range(len(mus)), [f"{mu:g}" for mu in mus])
        panel.set_xlabel(symbol)
    panels[0].set_ylabel("μ")
    figure.colorbar(image, ax=panels, label="mean over the other axes, %")
    legend_below(figure, 2)
    return figure


def _optima(sweep: SweepSummary) -> dict[str, Ranked]:
    return {OURS: sweep.top[0]} | ({PUBLISHED: sweep.published} if sweep.published else {})


def _mark(label: str) -> dict[str, Any]:
    return series_style(
        _SERIES[label], label=label, linestyle="", markersize=11, markeredgecolor="white", clip_on=False
    )
