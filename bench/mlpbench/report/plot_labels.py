"""Names beside points, each in a near place that is free."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

from matplotlib.path import Path
from matplotlib.transforms import Bbox

from mlpbench.report.plot_style import keep_layout

Point = tuple[float, float]

GAPS = range(6, 300, 9)  # from the point, in typographic points; past the first, a line leads to it
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))
DIRECTIONS = (*SIDES, *product((1, -1), (1, -1, 0.5, -0.5)), *product((0.5, -0.5), (1, -1)))  # round a square
MARKER_PIXELS = 5
PLACES_COMPARED = 16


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
