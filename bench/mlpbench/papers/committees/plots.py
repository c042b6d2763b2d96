"""The committee paper's Figures 1 and 2."""

from matplotlib.figure import Figure

from mlpbench.core.records.record import Record
from mlpbench.papers.names import ENSEMBLES, dataset_name, rule_name
from mlpbench.report.cells import distinct, series_under
from mlpbench.report.plot_style import new_figure, plain_text, series_style


def committee_figures(record: Record) -> dict[str, Figure]:
    figures = {}
    for dataset in distinct(name.partition("/")[0] for name in series_under(record, "size/")):
        figures[f"committees-1-rejection-{dataset}"] = _rejection(record, dataset)
        figures[f"committees-2-size-{dataset}"] = _size(record, dataset)
    return figures


def _rejection(record: Record, dataset: str) -> Figure:
    title = f"Rejecting unsure digits, on the hard test of {dataset_name(dataset)}"
    caption = (
        "Error and reliability against the share of digits that are left unanswered, for five nets that differ in "
        "their initial weights; means over the runs. After the committee paper's Figure 1."
    )
    figure, (errors, reliabilities) = new_figure(title, caption, (10, 4.4), columns=2)
    for index, (rule, curve) in enumerate(series_under(record, f"rejection/{dataset}/").items()):
        rejected, error, reliability = curve.T
        if rule == "vote":
            label, style = " vote, by quorum 1 to 5", series_style(index, markersize=7)
        else:
            label = f" {plain_text(rule_name(rule))}, by threshold"
            style = series_style(index, markevery=(2 * index, 10))
        errors.plot(rejected, error, label=label, **style)
        reliabilities.plot(rejected, reliability, **style)
    errors.set(xlabel="rejected, % of all digits", ylabel="wrong, % of all digits")
    reliabilities.set(xlabel="rejected, % of all digits", ylabel="reliability, % (equation 5)")
    errors.legend(frameon=False)
    return figure


def _size(record: Record, dataset: str) -> Figure:
    caption = (
        "Error of the probability average as nets are added, for four kinds of committee; means over the runs. "
        "After the committee paper's Figure 2."
    )
    figure, (panel,) = new_figure(f"Committees of growing size, on {dataset_name(dataset)}", caption, (7, 4.4))
    for index, (method, errors) in enumerate(series_under(record, f"size/{dataset}/").items()):
        ensemble, _, rule = method.partition("/")
        label = plain_text(ENSEMBLES[ensemble] + f", under {rule}" * bool(rule))
        sizes = range(1, len(errors) + 1)
        panel.plot(sizes, errors.astype(float), label=label, **series_style(index))
        panel.set_xticks(sizes)
    panel.set(xlabel="nets, added in order of validation error", ylabel="hard-test error, %")
    panel.legend(title="the nets differ in", frameon=False)
    return figure
