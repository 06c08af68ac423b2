"""A sheet of paper on which everything is placed in points, from the top left."""

from dataclasses import dataclass
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from sciviz_dash.charts.printing.lettering import LEADING

POINTS_PER_MM = 72 / 25.4
SMALLEST_TYPE = 5


@dataclass(frozen=True)
class Place:
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Type:
    """The sizes of type, in points. None is under the five that journals accept."""

    size: float

    @property
    def small(self) -> float:
        return max(self.size - 1, SMALLEST_TYPE)

    @property
    def pixel(self) -> float:
        """The points that a chart's pixel takes. Its sizes are meant for names 11 pixels high."""
        return self.small / 11


class Page:
    def __init__(self, width: float, height: float, font: Type) -> None:
        self.width = width
        self.height = height
        self.font = font
        self.figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        self.renderer = FigureCanvasAgg(self.figure).get_renderer()  # type: ignore[no-untyped-call]
        downwards = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self.points = downwards + self.figure.transFigure

    def bounds(self, place: Place) -> tuple[float, float, float, float]:
        bottom = 1 - (place.top + place.height) / self.height
        return place.left / self.width, bottom, place.width / self.width, place.height / self.height

    def axes(self, place: Place, **options: Any) -> Any:
        return self.figure.add_axes(self.bounds(place), **options)

    def write(self, left: float, top: float, words: str, size: float, **options: Any) -> None:
        """Write words a line at a time, so that each takes the room that was reckoned for it."""
        for number, line in enumerate(words.split("\n")):
            baseline = top + size * (0.9 + LEADING * number)
            self.figure.text(left, baseline, line, size=size, transform=self.points, **options)

    def overhang(self, axes: Any) -> tuple[float, float, float, float]:
        """How far ticks, titles and names reach beyond the axes: left, top, right and bottom."""
        axes.apply_aspect()
        inner = axes.bbox
        parts = [axis.get_tightbbox(self.renderer) for axis in (axes.xaxis, axes.yaxis)]
        parts += [text.get_tightbbox(self.renderer) for text in axes.texts]
        outer = Bbox.union([inner, *(box for box in parts if box and box.width > 0)])
        return inner.x0 - outer.x0, outer.y1 - inner.y1, outer.x1 - inner.x1, inner.y0 - outer.y0
