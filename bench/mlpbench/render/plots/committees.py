"""The committee paper's Figures 1 and 2."""

from matplotlib.figure import Figure

from mlpbench.records.record import Record
from mlpbench.render.cells import distinct, under
from mlpbench.render.plots.style import look, new_figure

ENSEMBLES = {
    "init": "init, distorting",
    "init_non_distorting": "init, non-distorting",
    "codes": "codes",
    "features": "features: half of each scaling",
}


def committee_figures(record: Record) -> dict[str, Figure]:
    figures = {}
    for dataset in distinct(name.partition("/")[0] for name in under(record, "size/")):
        figures[f"committees-1-rejection-{dataset}"] = _rejection(record, dataset)
        figures[f"committees-2-size-{dataset}"] = _size(record, dataset)
    return figures


def _rejection(record: Record, dataset: str) -> Figure:
    figure, panels = new_figure(f"Committees, Figure 1: five init nets on the hard test of {dataset}", 10, 4.4, 2)
    for index, (rule, curve) in enumerate(under(record, f"rejection/{dataset}/").items()):
        by_quorum = rule == "vote"
        style = look(index, markersize=7) if by_quorum else look(index, markevery=(2 * index, 10))
        panels[0].plot(
            curve[:, 0],
            curve[:, 1],
            label=f"{rule}, by {'quorum 1 to 5' if by_quorum else 'threshold'}",
            **style,
        )
        panels[1].plot(curve[:, 0], curve[:, 2], **style)
    panels[0].set(xlabel="rejected, % of all digits", ylabel="wrong, % of all digits")
    panels[1].set(xlabel="rejected, % of all digits", ylabel="reliability, % (equation 5)")
    panels[0].legend(frameon=False)
    return figure


def _size(record: Record, dataset: str) -> Figure:
    figure, (panel,) = new_figure(f"Committees, Figure 2: the probability average on {dataset}", 7, 4.4)
    for index, (ensemble, errors) in enumerate(under(record, f"size/{dataset}/").items()):
        sizes = range(1, len(errors) + 1)
        panel.plot(sizes, errors, label=ENSEMBLES[ensemble], **look(index))
        panel.set_xticks(sizes)
    panel.set(xlabel="nets, added in order of validation error", ylabel="hard-test error, %")
    panel.legend(frameon=False)
    return figure
