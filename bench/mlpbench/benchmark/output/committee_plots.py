"""The committee paper's two figures, for the committees of a `compare`."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlpbench.core.records.record import Record
from mlpbench.report.cells import distinct, series_under
from mlpbench.report.plot_style import legend_below, new_figure, plain_text, series_style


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
