"""An explanation's figures, and its page."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mlpbench.core.writing import atomic_write
from mlpbench.data.columns.times import DAY
from mlpbench.models.explaining import text
from mlpbench.models.explaining.explanation import Explanation, PartialDependence
from mlpbench.report.html import as_page, embedded_figure
from mlpbench.report.plot_style import COLOURS, label_rows, legend_below, new_figure, picture, plain_text, series_style
from mlpbench.report.table import as_html

IMPORTANCES, EFFECTS, PAGE = FILES = ("importances.png", "effects.png", "explanation.html")
PANELS_IN_A_ROW = 3

# Matplotlib's own has no Chinese, Japanese or Korean.
FONTS_FOR_OTHER_SCRIPTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei"),
)


def save_figures_and_page(explanation: Explanation, folder: Path) -> None:
    installed = [name for name in FONTS_FOR_OTHER_SCRIPTS if name in fontManager.get_font_names()]
    with rc_context({"font.family": ["sans-serif", *installed], "axes.formatter.useoffset": False}):
        figures = {IMPORTANCES: _importances(explanation), EFFECTS: _effects(explanation)}
        pictures = {name: picture(figure, "png") for name, figure in figures.items()}
    table = text.importance_table(explanation)
    parts = [embedded_figure(number, figures[name], pictures[name]) for number, name in enumerate(figures, start=1)]
    page = as_page(table.title, "\n".join([as_html(table, title=False), *parts]))
    for name, content in (pictures | {PAGE: page.encode()}).items():
        with atomic_write(folder / name) as file:
            file.write(content)


def _importances(explanation: Explanation) -> Figure:
    shown = explanation.importances[: text.SHOWN_COLUMNS]
    caption = "The longer its bar, the more the model rests on a column. The black lines show the spread."
    figure, (panel,) = new_figure("Which columns matter", caption, (7.5, 1.3 + 0.3 * len(shown)))
    panel.barh(range(len(shown)), [one.mean for one in shown], xerr=[one.deviation for one in shown], color=COLOURS[0])
    label_rows(panel, [text.shortened(one.name) for one in shown])
    panel.set_xlabel(f"{text.measure_of(explanation)} when the column is shuffled")
    return figure


def _effects(explanation: Explanation) -> Figure:
    effects, model = explanation.effects, explanation.model
    title = "How the answer moves"
    caption = "The model's mean answer if every row had that value, and its other columns stayed as they are."
    if not effects:
        figure, (panel,) = new_figure(title, "No column whose values may be shown matters here.", (7.5, 0.6))
        panel.set_axis_off()
        return figure
    outputs = text.shown_outputs(explanation, effects, len(COLOURS))
    if len(outputs) > 1:
        subject = "probability"
        caption += " Only the classes that move most are drawn." * (len(outputs) < len(model.classes))
    else:
        subject = (
            f"probability of {text.shortened(model.classes[outputs[0]])!r}"
            if model.classes
            else text.shortened(model.schema.target)
        )
    columns, rows = min(len(effects), PANELS_IN_A_ROW), math.ceil(len(effects) / PANELS_IN_A_ROW)
    figure, panels = new_figure(title, caption, (1.5 + 2.8 * columns, 0.6 + 3 * rows), columns, rows, sharey=True)
    for panel, effect in zip(panels, effects, strict=False):
        for series, output in enumerate(outputs):
            # A legend would leave out a label that starts with an underscore.
            label = f" {plain_text(text.shortened(model.classes[output]))}" if len(outputs) > 1 else None
            (_draw_curve if effect.is_curve else _draw_points)(panel, effect, output, series, label)
        panel.set_xlabel(plain_text(text.shortened(effect.name)))
        panel.grid(axis="y", alpha=0.3)
    for panel in panels[len(effects) :]:
        panel.set_axis_off()
    figure.supylabel(plain_text(subject), fontsize="medium")
    if model.classes:
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    if len(outputs) > 1:
        legend_below(figure, min(len(outputs), columns + 1))
    return figure


def _draw_curve(panel: Any, effect: PartialDependence, output: int, series: int, label: str | None) -> None:
    is_known, column, answers = ~np.isnan(effect.values), effect.column, effect.answers[output]
    places = effect.values[is_known]
    if column.time == "date":
        places = places.astype("datetime64[s]")
        panel.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=6))  # type: ignore[no-untyped-call]
        panel.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif column.time == "time" and np.ptp(places) > DAY / 2:
        panel.set_xticks(hours := np.linspace(0, DAY, 5), [text.value_label(effect, hour) for hour in hours])
    else:
        panel.xaxis.set_major_locator(MaxNLocator(3 if column.time else 4, integer=bool((places % 1 == 0).all())))
        panel.xaxis.set_major_formatter(lambda value, _: text.value_label(effect, value))
    panel.plot(places, answers[is_known], label=label, **series_style(series, markersize=3))
    if not is_known.all():
        panel.axhline(answers[-1], color=COLOURS[series], linewidth=0.6)
        panel.set_title("the thin line is for a blank", fontsize=8)


def _draw_points(panel: Any, effect: PartialDependence, output: int, series: int, label: str | None) -> None:
    names = [plain_text(text.shortened(text.value_label(effect, value))) for value in effect.values]
    panel.plot(effect.answers[output], label=label, **series_style(series, linestyle="", markersize=7))
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "fontsize": 8} if sum(map(len, names)) > 24 else {}
    panel.set_xticks(range(len(names)), names, **slant)
    panel.set_xlim(-0.5, len(names) - 0.5)
