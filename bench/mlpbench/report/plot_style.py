"""A look that survives grey print and colour blindness, and names beside points, each in a near place that is free."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from mlpbench.core.records.record import Interval
from mlpbench.core.writing import FIGURE_DPI
from mlpbench.report.table import printable

Point = tuple[float, float]

GAPS = range(6, 300, 9)  # from the point, in typographic points; past the first, a line leads to it
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))
DIRECTIONS = (*SIDES, *product((1, -1), (1, -1, 0.5, -0.5)), *product((0.5, -0.5), (1, -1)))  # round a square
MARKER_PIXELS = 5
PLACES_COMPARED = 16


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


class Place(NamedTuple):
    """In pixels, but for the gap."""

    gap: int
    box: Bbox
    line: Path  # from the point to the box


def label_points(panel: Any, points: Mapping[str, Point], steps: Sequence[Point], **style: Any) -> None:
    """Call it last, for it fixes the figure's layout. Labels keep off the stepped line through `steps`.

    One covers another only where the panel has no room left.
    """
    figure = panel.figure
    figure.draw_without_rendering()
    keep_layout(figure)
    pixels = {name: panel.transData.transform(point) for name, point in points.items()}
    taken = [Bbox([at, at]).padded(MARKER_PIXELS) for at in pixels.values()]
    for (left, low), (right, high) in pairwise(map(panel.transData.transform, steps)):
        taken += [Bbox([(left, low), (right, low)]).padded(1), Bbox([(right, low), (right, high)]).padded(1)]
    scale = figure.dpi / 72
    chosen: list[Place] = []
    for name, point in points.items():
        label = panel.annotate(name, point, xytext=(0, 0), textcoords="offset points", **style)
        around = pixels[name], label.get_window_extent(), scale
        free = (place for place in _places(*around) if _is_free(place.box, taken, panel.bbox))
        candidates = islice(free, PLACES_COMPARED)
        place = min(candidates, key=lambda place: _crossings(place, chosen), default=next(_places(*around)))
        chosen.append(place)
        taken.append(place.box.padded(1))
        label.set(position=(place.box.min - pixels[name]) / scale, ha="left", va="bottom")
        if place.gap > GAPS[0]:
            _, end = panel.transData.inverted().transform(place.line.vertices)
            panel.annotate("", point, end, arrowprops={"arrowstyle": "-", "color": "0.6", "linewidth": 0.6})


def _places(point: Any, label: Bbox, pixels_per_point: float) -> Iterator[Place]:
    """The nearest come first."""
    (x, y), (width, height) = point, label.size
    for gap, (right, up) in product(GAPS, DIRECTIONS):
        reach = gap * pixels_per_point
        left, bottom = x + right * reach + (right - 1) * width / 2, y + up * reach + (up - 1) * height / 2
        box = Bbox.from_bounds(left, bottom, width, height)
        yield Place(gap, box, Path([point, point.clip(box.min, box.max)]))


def _is_free(box: Bbox, taken: list[Bbox], frame: Bbox) -> bool:
    return frame.contains(*box.min) and frame.contains(*box.max) and not box.count_overlaps(taken)


def _crossings(place: Place, others: list[Place]) -> int:
    """A line through another point's label would seem to lead to that one."""
    return sum(place.line.intersects_bbox(other.box) + other.line.intersects_bbox(place.box) for other in others)
