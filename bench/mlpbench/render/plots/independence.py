"""What the coupling λ does to a committee and its members."""

from typing import Any

from matplotlib.figure import Figure

from mlpbench.records.record import Record
from mlpbench.render.cells import value_of
from mlpbench.render.independence import MEASURES, Data, data_of
from mlpbench.render.plots.style import new_figure, series_style


def independence_figures(record: Record) -> dict[str, Figure]:
    every = data_of(record)
    caption = (
        "Means on test rows, from the same starting weights at every λ. The values of λ are spaced evenly, though "
        "they crowd towards 1, and each panel has its own scale."
    )
    size = (5 * len(every), 7)
    title = "Turning up the coupling λ of five nets"
    figure, panels = new_figure(title, caption, size, len(every), len(MEASURES), sharex="col")
    for column, data in enumerate(every):
        _draw(record, data, panels[column :: len(every)])
    return {"coupling": figure}


def _draw(record: Record, data: Data, panels: list[Any]) -> None:
    for series, (panel, (measure, words)) in enumerate(zip(panels, MEASURES.items(), strict=True)):
        panel.plot(data.curve(record, measure), **series_style(series))
        panel.set_ylabel(words)
        panel.grid(axis="y", color="0.93")
    panels[0].set_title(data.name)
    panels[-1].set_xticks(range(len(data.couplings)), map(value_of, data.couplings), rotation=90)
    panels[-1].set_xlabel("λ, from each net alone to only their average")
