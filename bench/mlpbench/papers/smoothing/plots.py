"""The smoothing paper's Figures 1 to 3, and pictures of a sweep's whole grid."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from mlpbench.core.arrays import Array
from mlpbench.core.records.record import Ranked, Record, SweepSummary
from mlpbench.core.wording import counted, slug
from mlpbench.papers.names import dataset_name, mapped_axes, method_name, parameter_name
from mlpbench.papers.smoothing.tables import swept_name
from mlpbench.report.cells import series_under, value_of
from mlpbench.report.plot_style import COLOURS, legend_below, new_figure, plain_text, series_style

OURS, PUBLISHED, OMNISCIENT = "our optimum", "published optimum", "omniscient (picked on test rows)"
_SERIES = {OURS: 0, PUBLISHED: 1, OMNISCIENT: 3}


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


def sweep_figures(record: Record) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    for sweep in record.sweeps:
        is_papers = sweep.method == "mlp_st"
        start = f"grid-{slug(sweep.dataset)}" + f"-{slug(sweep.method)[:40]}" * (not is_papers)
        figures[f"{start}-validation-test"] = _validation_and_test(sweep)
        figures[f"{start}-{'mu-alpha' if is_papers else 'parameters'}"] = _heat_map(sweep)
        if "selection" in sweep.plots:
            figures[f"{start}-selection"] = _selection(sweep)
        if f"learning_curve/{sweep.dataset}/{sweep.method}" in record.series:
            figures[f"{start}-learning-curves"] = _learning_curves(record, sweep)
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
    title = f"{dataset_name(sweep.dataset)}: {counted(sweep.settings, 'setting')} of {swept_name(sweep)}"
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
    first, *others = mapped_axes(sweep.omniscient.params)
    title = f"{dataset_name(sweep.dataset)}: validation accuracy by the parameters of {swept_name(sweep)}"
    caption = (
        f"Validation accuracy on {dataset_name(sweep.dataset)} by pairs of parameters, averaged over the others. "
        "An optimum is one setting, so it need not lie in the brightest square."
    )
    figure, panels = new_figure(title, caption, (3 + 4 * len(others), 4.3), columns=len(others), sharey=True)
    maps = {axis: np.array(sweep.plots[f"validation_by_{axis}"], float) for axis in others}
    every, ys = np.hstack(list(maps.values())), sweep.plots[first]
    for panel, (axis, values) in zip(panels, maps.items(), strict=True):
        xs = sweep.plots[axis]
        image = panel.imshow(
            values, "cividis", origin="lower", aspect="auto", vmin=np.nanmin(every), vmax=np.nanmax(every)
        )
        for label, ranked in _optima(sweep).items():
            aside = -0.15 if label == OURS else 0.15  # both may lie in one square
            panel.plot(xs.index(ranked.params[axis]) + aside, ys.index(ranked.params[first]), **_mark(label))
        panel.set_xticks(range(len(xs)), [plain_text(value_of(x)) for x in xs], fontsize=9)
        panel.set_yticks(range(len(ys)), [plain_text(value_of(y)) for y in ys])
        panel.set_xlabel(plain_text(parameter_name(axis)))
    panels[0].set_ylabel(plain_text(parameter_name(first)))
    figure.colorbar(image, ax=panels, label="mean over the other axes, %")
    legend_below(figure, 2)
    return figure


def _selection(sweep: SweepSummary) -> Figure:
    title = f"{dataset_name(sweep.dataset)}: what more settings of {swept_name(sweep)} buy"
    caption = (
        "The accuracy of the winner among k settings, averaged over all subsets of that size. Validation rows choose "
        "it, so their line can only rise; the test rows show how much of that is real."
    )
    figure, (panel,) = new_figure(title, caption, (7, 4.2))
    sizes, *accuracies = np.array(sweep.plots["selection"]).T
    for series, (rows, accuracy) in enumerate(zip(("validation", "test"), accuracies, strict=True)):
        panel.plot(sizes, accuracy, label=f"{rows} rows", **series_style(series))
    panel.set(xscale="log", xlabel="settings to select from, k", ylabel="the winner's accuracy, %")
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.xaxis.set_minor_locator(NullLocator())  # a log axis is slow to lay out with its own
    legend_below(figure, 2)
    return figure


def _learning_curves(record: Record, sweep: SweepSummary) -> Figure:
    caption = (
        "The second training of the winner and of its control, in the first run. The training error is against each "
        "net's own targets, and the validation error against the original ones."
    )
    title = f"{dataset_name(sweep.dataset)}: learning curves"
    figure, panels = new_figure(title, caption, (9, 4), columns=2, sharey=True)
    names = {sweep.method: swept_name(sweep), "mlp_continued": method_name("mlp_continued")}
    for panel, (method, name) in zip(panels, names.items(), strict=True):
        epochs, *errors = np.array(record.series[f"learning_curve/{sweep.dataset}/{method}"]).T
        for series, (rows, error) in enumerate(zip(("training", "validation"), errors, strict=True)):
            panel.plot(epochs, error, label=f"{rows} rows", **series_style(series, marker=""))
        kept = record.series[f"kept_epoch/{sweep.dataset}/{method}"][0]
        panel.axvline(kept, label="the epoch that cross-stopping kept", **series_style(2, marker=""))
        panel.set(title=plain_text(f"{name}: epoch {kept:,} is kept"), xlabel="epoch")
    panels[0].set_ylabel("mean squared error")
    legend_below(figure, 3)
    return figure


def _optima(sweep: SweepSummary) -> dict[str, Ranked]:
    return {OURS: sweep.top[0]} | ({PUBLISHED: sweep.published} if sweep.published else {})


def _mark(label: str) -> dict[str, Any]:
    return series_style(
        _SERIES[label], label=label, linestyle="", markersize=11, markeredgecolor="white", clip_on=False
    )
