"""Names beside points, placed so that they cover as little as they can."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

from matplotlib.transforms import Bbox

Point = tuple[float, float]

GAPS = (6, 15, 26)  # from the point, in typographic points; past the first, a line leads to it
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))
MARKER_PIXELS = 5


def label_points(panel: Any, points: Mapping[str, Point], steps: Sequence[Point], **style: Any) -> None:
    """Call it last, for it fixes the figure's layout. Labels keep off the stepped line through `steps`."""
    figure = panel.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    pixels = {name: panel.transData.transform(point) for name, point in points.items()}
    taken = [Bbox([at, at]).padded(MARKER_PIXELS) for at in pixels.values()]
    for (left, low), (right, high) in pairwise(map(panel.transData.transform, steps)):
        taken += [Bbox([(left, low), (right, low)]).padded(1), Bbox([(right, low), (right, high)]).padded(1)]
    for name, point in points.items():
        label = panel.annotate(name, point, xytext=(0, 0), textcoords="offset points", **style)
        width, height = label.get_window_extent().size
        scale = figure.dpi / 72
        boxes = {}
        for gap, (right, up) in product(GAPS, DIRECTIONS):
            offset = (right * gap * scale + (right - 1) * width / 2, up * gap * scale + (up - 1) * height / 2)
            boxes[gap, offset] = Bbox.from_bounds(0, 0, width, height).translated(*(pixels[name] + offset))
        gap, offset = min(boxes, key=lambda place: _clash(boxes[place], taken, panel.bbox))
        taken.append(boxes[gap, offset].padded(1))
        label.set(position=(offset[0] / scale, offset[1] / scale), ha="left", va="bottom")
        if gap > GAPS[0]:
            box = boxes[gap, offset]
            nearest = panel.transData.inverted().transform(pixels[name].clip(box.min, box.max))
            panel.annotate("", point, nearest, arrowprops={"arrowstyle": "-", "color": "0.6", "linewidth": 0.6})


def _clash(box: Bbox, taken: list[Bbox], frame: Bbox) -> int:
    """The pixels that it would cover of other things, or put outside the frame."""

    def shared(other: Bbox) -> float:
        common = Bbox.intersection(box, other)
        return 0.0 if common is None else common.width * common.height

    return round(sum(map(shared, taken)) + box.width * box.height - shared(frame))
