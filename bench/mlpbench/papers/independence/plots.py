"""What the coupling λ does to a committee and its members."""

from typing import Any

from matplotlib.figure import Figure

from mlpbench.core.records.record import Record
from mlpbench.papers.independence.tables import Data, data_of
from mlpbench.report.cells import value_of
from mlpbench.report.plot_style import new_figure, series_style


def independence_figures(record: Record) -> dict[str, Figure]:
    every = data_of(record)
    caption = (
        "Means on test rows, from the same starting weights at every λ. The values of λ are spaced evenly, though "
        "they crowd towards 1."
    )
    title = "Training five nets to err differently"
    figure, panels = new_figure(title, caption, (5 * len(every), 6), len(every), 2, sharex="col")
    for column, data in enumerate(every):
        _draw(record, data, *panels[column :: len(every)])
    return {"coupling": figure}


def _draw(record: Record, data: Data, errors: Any, correlation: Any) -> None:
    """Both errors share a scale, on which the committee's small wiggles stay small."""
    errors.plot(data.curve(record, "member_error"), label="a member, on average", **series_style(1))
    errors.plot(data.curve(record, "error"), label="the committee", **series_style(0))
    errors.set(title=data.name, ylabel="test error, %")
    errors.legend(frameon=False)
    correlation.plot(data.curve(record, "error_correlation"), **series_style(2))
    correlation.set_xticks(range(len(data.couplings)), map(value_of, data.couplings), rotation=90)
    correlation.set(xlabel="λ: at 0 each net learns alone", ylabel="correlation of members' errors")
