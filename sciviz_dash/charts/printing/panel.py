"""One panel: a title, a plot with its keys, and a caption, fitted into a given width."""

from dataclasses import dataclass, field

import numpy as np

from sciviz_dash.charts import spec
from sciviz_dash.charts.colours import MUTED
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.printing import axes, keys, lettering, marks
from sciviz_dash.charts.printing.page import POINTS_PER_MM, Page, Place, Type
from sciviz_dash.lazy import lazy

# The share of a panel's width that a legend may take beside its plot.
_BESIDE = 0.36
_MOST_LINES_BENEATH = 6


def least_width(exhibit: Exhibit, font: Type) -> float:
    """Give the narrowest width at which an exhibit is still legible, in points."""
    plot = max(12 * font.size, *(axes.room_for_names(chart.x, font) for chart in _charts(exhibit)))
    key = 6 * font.size if keys.scale_of(exhibit) else 0
    return plot + _left_of_plot(exhibit, font) + key


def width_for_all_names(exhibit: Exhibit, font: Type) -> float:
    """Give the narrowest width at which every name beneath the plot can be printed at all."""
    plot = max(axes.least_room(chart.x) for chart in _charts(exhibit))
    return plot + _left_of_plot(exhibit, font) if plot else 0


def _left_of_plot(exhibit: Exhibit, font: Type) -> float:
    return max(axes.name_length(chart.y, font) for chart in _charts(exhibit)) + 2.5 * font.size


def _charts(exhibit: Exhibit) -> list[spec.Chart]:
    return list(filter(None, (exhibit.chart, exhibit.chart.below)))


@dataclass
class Panel:
    """An exhibit laid out for paper, with its letter, title, keys and caption.

    `margins` are the room that the plot's names take: left, top, right and bottom.

    `height` is that of the plot, and `gap` that between it and the chart below it, if it has one.
    It is `enlarged` if its names did not fit in the size that the user set.
    """

    exhibit: Exhibit
    letter: str
    font: Type
    width: float
    height: float
    title: str
    caption: str
    alone: bool
    margins: np.ndarray = field(default_factory=lambda: np.zeros(4))
    gap: float = 0
    enlarged: bool = False
    above: keys.Block | None = None
    beside: keys.Block | None = None
    beneath: keys.Block | None = None

    def __post_init__(self) -> None:
        self.title = lettering.wrap(self.title, self.font.size, self.width - self._indent)
        self.caption = lettering.wrap(self.caption, self.font.small, self.width)

    def take(self, legend: keys.Legend, *, must: bool) -> bool:
        """Find a legend a place in the panel. Unless it `must`, a large one is refused."""
        font = self.font
        line = keys.in_a_line(legend, font)
        column = keys.in_columns(legend, font, _BESIDE * self.width, 1)
        low = keys.as_low_as_fits(legend, font, self.width)
        spare = self.width - least_width(self.exhibit, font)
        broken = any("\n" in words and " " not in entry.name for entry, words, *_ in column.entries)
        if line.width <= self.width - self._indent and not self.exhibit.chart.equal_scales:
            self.above = line
        elif column.height <= self.height + 2 * font.size and column.width <= spare and not broken:
            self.beside = column
        elif must or low.height <= _MOST_LINES_BENEATH * 1.4 * font.small:
            self.beneath = low
        else:
            return False
        return True

    def choose_height(self) -> None:
        """Set the plot's height to suit its kind.

        It is about square for cells, wider than high for the rest, and enough for names and keys.
        """
        chart = self.exhibit.chart
        ems = self.font.size
        width = self.width - self._side[0] - 3 * ems
        if self.alone:
            usual = min((0.92 if chart.equal_scales else 0.75) * width, 120 * POINTS_PER_MM)
        elif chart.equal_scales:
            usual = min(0.85 * width, 62 * POINTS_PER_MM)
        else:
            usual = float(np.clip(0.62 * width, 12 * ems, 18 * ems))
        if chart.equal_scales and chart.x.span and chart.y.span:
            # A zoom keeps the shape that it had on screen.
            usual = min(usual, width * np.ptp(chart.y.span) / np.ptp(chart.x.span))
        lines = max((name.count("\n") + 1 for name in chart.y.named), default=1)
        self.height = max(usual, 1.1 * lines * axes.room_for_names(chart.y, self.font))
        if chart.below:
            self.height += max(0.7 * usual, axes.room_for_names(chart.below.y, self.font))

    def set_height(self, wanted: float) -> None:
        """Take the height that the user set, or as much more as the names to the left need."""
        least = sum(axes.least_room(chart.y) for chart in _charts(self.exhibit))
        self.height = max(wanted, least)
        self.enlarged |= least > wanted

    def measure(self) -> None:
        """Draw the plot aside, to see how much room the names around it take."""
        page = Page(self.width, self.height, self.font)
        drawn = [
            axes.draw(page, chart, place, self._for_names) for chart, place in self.plots(0, 0)
        ]
        reach = np.array([page.overhang(plot) for plot in drawn])
        margins = np.array([reach[:, 0].max(), reach[0, 1], reach[:, 2].max(), reach[-1, 3]])
        self.margins = np.maximum(margins + 0.5, 0.5)
        self.gap = reach[0, 3] + self.font.size

    @property
    def head(self) -> float:
        """The room over the plot and its names."""
        words = max(lettering.height(self.title, self.font.size), self._letter_height)
        return words + 0.4 * self.font.size + (self.above.height if self.above else 0)

    @property
    def body(self) -> float:
        return max(self.margins[1] + self.height + self.margins[3], self._side[1])

    @property
    def foot(self) -> float:
        legend = self.beneath.height + 0.5 * self.font.size if self.beneath else 0
        caption = lettering.height(self.caption, self.font.small)
        level = (keys.LEVEL_EMS + 0.5) * self.font.small if self._keys_lie_beneath else 0
        return level + legend + (caption + 0.4 * self.font.size if caption else 0)

    def plots(self, left: float, top: float) -> list[tuple[spec.Chart, Place]]:
        """Each chart's axes, for a body that starts there."""
        chart = self.exhibit.chart
        left += self.margins[0]
        top += self.margins[1]
        width = self.width - self.margins[0] - self.margins[2] - self._side[0]
        width = max(width, 2 * self.font.size)
        if not chart.below:
            return [(chart, Place(left, top, width, self.height))]
        room = max(self.height - self.gap, 4 * self.font.size)
        lower = np.clip(axes.room_for_names(chart.below.y, self.font), 0.42 * room, 0.7 * room)
        return [
            (chart, Place(left, top, width, room - lower)),
            (chart.below, Place(left, top + self.height - lower, width, lower)),
        ]

    def draw(self, page: Page, left: float, top: float, head: float) -> None:
        """Draw the panel. `head` is the row's, so that plots side by side start level."""
        font = self.font
        if self.letter:
            page.write(left, top, self.letter, font.size + 1.5, weight="bold")
        if self.title:
            page.write(left + self._indent, top + 1.35 * bool(self.letter), self.title, font.size)
        top += head
        plots = self.plots(left, top)
        for chart, place in plots:
            drawn = axes.draw(page, chart, place, self._for_names)
            marks.Pen(drawn, chart, place, font).name_points()
        _, place = plots[0]
        if self.above:
            start = min(place.left, left + self.width - self.above.width - 1)
            self.above.draw(page, start, top - self.above.height - 0.1 * font.size)
        self._draw_side(page, left + self.width - self._side[0] + font.size, top, place)
        top += self.body
        bottom = top + self.foot
        if self._keys_lie_beneath:
            self._draw_level(page, left, top + 0.5 * font.small, place)
            top += (keys.LEVEL_EMS + 0.5) * font.small
        if self.beneath:
            start = min(place.left, left + self.width - self.beneath.width)
            self.beneath.draw(page, start, top + 0.5 * font.size)
        if self.caption:
            top = bottom - lettering.height(self.caption, font.small)
            page.write(left, top, self.caption, font.small, color=MUTED)

    def _draw_level(self, page: Page, left: float, top: float, plot: Place) -> None:
        ems = self.font.small
        left = max(min(plot.left, left + self.width - 24 * ems), left)
        if scale := keys.scale_of(self.exhibit):
            scale.draw_level(page, left, top)
        if sizes := self.exhibit.sizes:
            points = marks.disc_scale(self.exhibit.chart, plot, self.font)
            keys.draw_discs_level(page, sizes, points, left + 10 * ems, top)

    def _draw_side(self, page: Page, left: float, top: float, plot: Place) -> None:
        if self.beside:
            self.beside.draw(page, left, top)
            top += self.beside.height + self.font.size
        if self._keys_lie_beneath:
            return
        if scale := keys.scale_of(self.exhibit):
            scale.draw(page, left, top)
            top += scale.size(self.font)[1] + self.font.size
        if sizes := self.exhibit.sizes:
            points = marks.disc_scale(self.exhibit.chart, plot, self.font)
            keys.draw_discs(page, sizes, points, left, top)

    @property
    def _side(self) -> tuple[float, float]:
        """The width and height of the keys to the right of the plot."""
        sizes = [(self.beside.width, self.beside.height)] if self.beside else []
        if not self._keys_lie_beneath:
            if scale := keys.scale_of(self.exhibit):
                sizes.append(scale.size(self.font))
            if self.exhibit.sizes:
                sizes.append(keys.size_of_discs(self.exhibit.sizes, self.font))
        if not sizes:
            return 0, 0
        widths, heights = zip(*sizes, strict=True)
        gap = self.font.size
        return max(widths) + gap + 1, sum(heights) + gap * (len(sizes) - 1)

    @lazy
    def _keys_lie_beneath(self) -> bool:
        """Whether a colour bar and a row of discs give up their side, which the plot needs."""
        has_scale = keys.scale_of(self.exhibit) is not None
        return has_scale and least_width(self.exhibit, self.font) > self.width + self.font.size

    @property
    def _for_names(self) -> float:
        return 0.55 * (self.width - self._side[0])

    @property
    def _letter_height(self) -> float:
        return lettering.height(self.letter, self.font.size + 1.5)

    @property
    def _indent(self) -> float:
        return 1.5 * self.font.size if self.letter else 0
