"""Paired differences with their intervals, one to a row."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from mlpbench.records.record import Interval, Record
from mlpbench.render.cells import find
from mlpbench.render.plots.style import legend_below, new_figure, plain_text, series_style
from mlpbench.render.scores import baseline_of, deciding_metric, is_trivial


def compare_figures(record: Record) -> dict[str, Figure]:
    # The trivial method trails so far that it would squeeze every other interval to a dot; the table has it.
    cells = [cell for cell in find(record.cells, metric="difference") if not is_trivial(record, cell.method)]
    if not cells:
        return {}
    baseline, metric = baseline_of(record), deciding_metric(record)
    title = f"{cells[0].dataset}: each method against {baseline}"
    caption = f"Each method's difference from {baseline} on the same test rows."
    figure, (panel,) = new_figure(title, caption, (7.5, 1.8 + 0.3 * len(cells)))
    for row, cell in enumerate(cells):
        panel.plot(cell.runs, [row] * len(cell.runs), "|", color="0.6", label="one run")
        draw_interval(panel, cell.mean, cell.interval, row, "mean and 95% interval")
    panel.axvline(0, color="black", linewidth=0.8)
    label_rows(panel, [cell.method for cell in cells])
    panel.set_xlabel(plain_text(f"{metric.words} minus {baseline}'s"))
    legend_below(figure, 2)
    return {"differences": figure}


def draw_interval(panel: Any, mean: float, interval: Interval | None, row: float, label: str) -> None:
    if interval:
        panel.plot(interval, [row, row], **series_style(0, marker=""))
    panel.plot(mean, row, label=label, **series_style(0))


def label_rows(panel: Any, labels: Sequence[str], **font: Any) -> None:
    """The first at the top."""
    panel.set_yticks(range(len(labels)), [plain_text(label) for label in labels], **font)
    panel.set_ylim(len(labels) - 0.5, -0.5)
