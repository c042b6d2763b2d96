"""A look that survives grey print and colour blindness: every series has its own dashes and marker too."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from mlpbench.core.overwriting import FIGURE_DPI
from mlpbench.core.records.record import Interval
from mlpbench.report.table import printable


def draw_interval(panel: Any, mean: float, interval: Interval | None, row: float, label: str) -> None:
    if interval:
        panel.plot(interval, [row, row], **series_style(0, marker=""))
    panel.plot(mean, row, label=label, **series_style(0))


def label_rows(panel: Any, labels: Sequence[str], **font: Any) -> None:
    """The first at the top."""
    panel.set_yticks(range(len(labels)), [plain_text(label) for label in labels], **font)
    panel.set_ylim(len(labels) - 0.5, -0.5)


# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7")
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = ("o", "s", "^", "D", "v")


def series_style(series: int, **changes: Any) -> dict[str, Any]:
    again, series = divmod(series, len(COLOURS))
    dashes, marker = _DASHES[(series + again) % len(_DASHES)], _MARKERS[(series + 2 * again) % len(_MARKERS)]
    style = {"color": COLOURS[series], "linestyle": dashes, "marker": marker, "markersize": 5}
    return style | changes


def new_figure(
    title: str, caption: str, size: tuple[float, float], columns: int = 1, rows: int = 1, **layout: Any
) -> tuple[Figure, list[Any]]:
    """The figure, with its caption as its label, and its panels row by row."""
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    figure.set_label(caption)
    panels = list(figure.subplots(rows, columns, squeeze=False, **layout).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def keep_layout(figure: Figure) -> None:
    """Leave a drawn figure as it is laid out. The engine "none" would too, but is drawn twice for each picture."""
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):  # None defers to these
        figure.set_layout_engine(None)


def legend_below(figure: Figure, columns: int) -> None:
    """Each label once, however many lines carry it."""
    lines: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        lines |= dict(zip(labels, handles, strict=True))
    figure.legend(
        list(lines.values()), list(lines), loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )


def plain_text(text: str) -> str:
    """Matplotlib would take what stands between dollar signs for mathematics."""
    return printable(text).replace("$", r"\$")


def picture(figure: Figure, kind: str) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name may be in any script
        figure.savefig(
            out, format=kind, dpi=FIGURE_DPI, metadata={"CreationDate": None} if kind == "pdf" else {"Software": None}
        )
    return out.getvalue()
