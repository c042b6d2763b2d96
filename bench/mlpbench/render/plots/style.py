"""A look that survives grey print and colour blindness: every series has its own dashes and marker too."""

import io
import warnings
from typing import Any

from matplotlib.figure import Figure

from mlpbench.render.table import printable

# Okabe and Ito's palette.
_COLOURS = ("#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7")
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = ("o", "s", "^", "D", "v")


def look(series: int, **changes: Any) -> dict[str, Any]:
    return {
        "color": _COLOURS[series],
        "linestyle": _DASHES[series],
        "marker": _MARKERS[series],
        "markersize": 5,
    } | changes


def new_figure(title: str, width: float, height: float, columns: int = 1, **sharing: Any) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    axes = list(figure.subplots(1, columns, squeeze=False, **sharing)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def picture(figure: Figure, kind: str) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name may be in any script
        figure.savefig(
            out,
            format=kind,
            dpi=130,
            metadata={"CreationDate": None} if kind == "pdf" else {"Software": None},
        )
    return out.getvalue()
