"""A chart's marks and notes on Matplotlib's axes."""

from dataclasses import dataclass, replace
from typing import Any, assert_never

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Ellipse, Rectangle

from sciviz_dash.charts import placing, spec
from sciviz_dash.charts.colours import ALARM, HEAT, INK, MUTED
from sciviz_dash.charts.printing import lettering
from sciviz_dash.charts.printing.flattened import Flattened
from sciviz_dash.charts.printing.page import Place, Type

# Past this many in a panel, marks become one image, or the file would be too slow to open.
MOST_AS_VECTORS = 20_000
_FEW = 1000
# The side of a plot on screen for which the sizes of cells are meant, in pixels.
_USUAL_SIDE = 400


def count(mark: spec.Mark) -> int:
    if isinstance(mark, spec.Heatmap):
        return mark.shades.size
    return len(mark.positions) if isinstance(mark, spec.Cells | spec.Line) else 0


def is_crowded(chart: spec.Chart) -> bool:
    return sum(map(count, chart.marks)) > MOST_AS_VECTORS


def disc_scale(chart: spec.Chart, place: Place, font: Type) -> float:
    """Give the points that each pixel of a disc takes. In a grid, the largest fills its square."""
    discs = [mark.diameters.max(initial=1) for mark in chart.marks if isinstance(mark, spec.Discs)]
    if not (discs and chart.x.named and chart.y.named):
        return font.pixel
    pitch = min(place.width / len(chart.x.named), place.height / len(chart.y.named))
    return float(min(0.92 * pitch, 1.6 * font.size) / max(discs))


@dataclass(frozen=True)
class Pen:
    axes: Any
    chart: spec.Chart
    place: Place
    font: Type

    def draw(self) -> None:
        for box in self.chart.boxes:
            self._box(box)
        for mark in self.chart.marks:
            earlier = set(self.axes.get_children())
            self._mark(mark)
            if is_crowded(self.chart) and count(mark) > _FEW:
                drawn = [artist for artist in self.axes.get_children() if artist not in earlier]
                self.axes.add_artist(Flattened(drawn))
        for note in self.chart.notes:
            if not isinstance(note, spec.Name):
                self._note(note)

    def name_points(self) -> None:
        """Place and draw the chart's names.

        This comes last, once the axes have their ends. The axes' own pixels must be points.
        """
        if not any(isinstance(note, spec.Name) for note in self.chart.notes):
            return
        notes = [
            replace(note, words=lettering.whole(note.words))
            if isinstance(note, spec.Name)
            else note
            for note in self.chart.notes
        ]
        self.axes.apply_aspect()
        frame = spec.Box(*self.axes.viewLim.extents)
        size = self.axes.bbox.size / self.font.pixel
        for text in placing.place(replace(self.chart, notes=notes), frame, size, self._half_size):
            self._note(text)

    def _half_size(self, words: str, size: int) -> np.ndarray:
        """Measure words as they are printed, in the chart's pixels."""
        points = self._type_size(size)
        box = (lettering.width(words, points) + 2, lettering.height(words, points))
        return np.array(box) / (2 * self.font.pixel)

    def _type_size(self, pixels: int) -> float:
        return self.font.small if pixels <= 12 else self.font.size

    def _box(self, box: spec.Box) -> None:
        size = (box.right - box.left, box.top - box.bottom)
        if isinstance(box, spec.Ring):
            centre = ((box.left + box.right) / 2, (box.bottom + box.top) / 2)
            ring = Ellipse(centre, *size, fill=False, color=ALARM, ls=":", lw=0.7, zorder=2)
            self.axes.add_patch(ring)
        else:
            corner = (box.left, box.bottom)
            self.axes.add_patch(Rectangle(corner, *size, color="#f3f4f6", lw=0, zorder=0))

    def _mark(self, mark: spec.Mark) -> None:
        axes = self.axes
        match mark:
            case spec.Cells():
                self._cells(mark)
            case spec.Line():
                axes.plot(
                    *mark.positions.T,
                    color=mark.colour,
                    linestyle=":" if mark.dotted and mark.width else "-",
                    linewidth=mark.width and max(mark.width * self.font.pixel, 0.3),
                    marker="o" if mark.dots else "",
                    markersize=0.85 * mark.dots * self.font.pixel,
                    markeredgewidth=0.6 if mark.hollow else 0,
                    fillstyle="none" if mark.hollow else "full",
                    zorder=4 if mark.on_top else 1,
                )
            case spec.Discs():
                areas = (mark.diameters * disc_scale(self.chart, self.place, self.font)) ** 2
                opacity = 1 if self.chart.x.named else 0.8
                axes.scatter(*mark.positions.T, areas, mark.colours, alpha=opacity, linewidths=0)
            case spec.Bars():
                self._bars(mark)
            case spec.Heatmap():
                self._heatmap(mark)
            case spec.Violin():
                if np.ptp(mark.heights):
                    drawn = axes.violinplot(mark.heights, [mark.x], widths=0.85, showextrema=False)
                    drawn["bodies"][0].set(color=mark.colour, alpha=0.6, linewidth=0.4)
                ends = (mark.x - 0.2, mark.x + 0.2)
                axes.hlines(mark.heights.mean(), *ends, color=mark.colour, linewidth=0.8)
            case _:
                assert_never(mark)

    def _cells(self, mark: spec.Cells) -> None:
        """Draw a colour at a time, which is far quicker. The selection lies on top."""
        side = np.clip(min(self.place.width, self.place.height), 110, 260)
        chosen = np.ones(len(mark.positions), bool) if mark.selected is None else mark.selected
        groups = mark.groups
        layers = [(groups.colour(code), cells) for code, cells in groups.layers()]
        dim = groups.dimming(mark.opacity)
        parts = [(dim.colour(own), cells[~chosen[cells]], dim.opacity) for own, cells in layers]
        parts += [(colour, cells[chosen[cells]], mark.opacity) for colour, cells in layers]
        for colour, cells, opacity in parts:
            if len(cells):
                self.axes.plot(
                    *mark.positions[cells].T,
                    linestyle="",
                    marker="D" if mark.symbol == "diamond" else "o",
                    markersize=mark.size * side / _USUAL_SIDE,
                    markeredgewidth=0,
                    color=colour,
                    alpha=opacity,
                    zorder=1,
                    snap=False,
                )

    def _bars(self, mark: spec.Bars) -> None:
        """Draw bars as two collections, plain and hatched, since a patch for each is slow."""
        bases = np.zeros(len(mark.x)) if mark.bases is None else mark.bases
        along = mark.x[:, None] + mark.width * np.array([-0.5, -0.5, 0.5, 0.5])
        up = bases[:, None] + np.nan_to_num(mark.heights)[:, None] * np.array([0, 1, 1, 0])
        corners = np.stack([up, along] if mark.sideways else [along, up], axis=-1)
        hatched = np.array(mark.hatched or [False] * len(corners))
        for chosen, hatch in ((~hatched, None), (hatched, "////////")):
            bars = PolyCollection(
                list(corners[chosen]), facecolor=mark.colour, edgecolor="white", lw=0, hatch=hatch
            )
            (bars.sticky_edges.x if mark.sideways else bars.sticky_edges.y).append(0)
            self.axes.add_collection(bars)
        self.axes.autoscale_view()
        if up.min(initial=0) < -1e-6:
            zero = self.axes.axvline if mark.sideways else self.axes.axhline
            zero(0, color=INK, linewidth=0.4)

    def _heatmap(self, mark: spec.Heatmap) -> None:
        rows, columns = (np.arange(length + 1) - 0.5 for length in mark.shades.shape)
        shades = LinearSegmentedColormap.from_list("", HEAT)
        # Edges of a square's own colour hide the seams that viewers draw between squares.
        edges = {"edgecolors": "white" if mark.gaps else "face", "linewidth": 0.3}
        self.axes.pcolormesh(columns, rows, mark.shades, cmap=shades, **edges)
        if mark.texts is None:
            return
        size = self.font.small
        widest = max(lettering.width(str(words), size) for words in mark.texts.flat)
        if widest * len(columns) < self.place.width and size * len(rows) < self.place.height:
            for (row, column), words in np.ndenumerate(mark.texts):
                self.axes.text(column, row, words, ha="center", va="center_baseline", size=size)

    def _note(self, note: spec.Text | spec.Arrow) -> None:
        if isinstance(note, spec.Arrow):
            arrow = {"arrowstyle": "->", "color": note.colour, "linewidth": 0.6, "shrinkA": 0}
            self.axes.annotate("", note.head, note.tail, arrowprops=arrow)
            return
        if not isinstance(note, spec.Text):
            assert_never(note)
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.6}
        leader = {"arrowstyle": "-", "color": note.colour, "lw": 0.35, "shrinkA": 0, "shrinkB": 1}
        unseen = backing | {"alpha": 0}
        self.axes.annotate(
            note.words,
            (note.x, note.y),
            np.multiply(note.shift, self.font.pixel),
            textcoords="offset points",
            ha=note.across,
            va="bottom" if note.above else "center",
            rotation=90 if note.upright else 0,
            fontsize=self._type_size(note.size),
            color=INK if note.colour == MUTED else note.colour,
            bbox=backing if note.backed else unseen,
            arrowprops=leader if note.leader else None,
        )
