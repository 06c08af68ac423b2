"""What a chart's colours and sizes stand for: lists of names, colour bars and rows of discs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from sciviz_dash.charts import spec
from sciviz_dash.charts.colours import HEAT_RAMP, MUTED
from sciviz_dash.charts.exhibit import Exhibit, SizeKey
from sciviz_dash.charts.printing import lettering
from sciviz_dash.charts.printing.page import Page, Place, Type
from sciviz_dash.charts.scatter import RINGS

# In sizes of the small type: a sign with its gap, the gap between columns, and a line.
_SIGN = 1.2
_GUTTER = 1.1
_LINE = 1.32
_BAR_EMS = 7.5
# The height of a colour bar or a row of discs that lies beneath its plot.
LEVEL_EMS = 4.2


@dataclass(frozen=True)
class Entry:
    name: str
    colour: str
    sign: str = "o"
    line: str = ""


@dataclass(frozen=True)
class Legend:
    title: str
    entries: tuple[Entry, ...]

    def covers(self, other: "Legend") -> bool:
        own = {(entry.name, entry.colour) for entry in self.entries}
        return all((entry.name, entry.colour) in own for entry in other.entries)


@dataclass(frozen=True)
class Block:
    """A legend laid out: each entry with its words, and its place from the block's top left."""

    title: str
    entries: Sequence[tuple[Entry, str, float, float]]
    width: float
    height: float

    def draw(self, page: Page, left: float, top: float) -> None:
        size = page.font.small
        if self.title:
            page.write(left, top, self.title, size, weight="bold")
        for entry, words, right, down in self.entries:
            x = left + right + 0.4 * size
            y = top + down + 0.56 * size
            look: dict[str, Any] = {"color": entry.colour, "transform": page.points}
            if entry.line:
                ends = (x - 0.4 * size, x + 0.5 * size)
                sign = Line2D(ends, (y, y), ls=entry.line, lw=0.9, **look)
            else:
                diameter = size * (0.55 if entry.sign == "D" else 0.7)
                sign = Line2D([x], [y], marker=entry.sign, ms=diameter, mew=0, **look)
            page.figure.add_artist(sign)
            page.write(left + right + _SIGN * size, top + down, words, size)


def legend_of(exhibit: Exhibit) -> Legend | None:
    entries = []
    groups = exhibit.legend
    chart = exhibit.chart
    sign = "s" if any(isinstance(mark, spec.Bars) for mark in chart.marks) else "o"
    if groups and groups.title and not groups.span:
        codes = sorted(groups.order(), key=lambda code: (code < 0, code))
        entries = [Entry(groups.name(code), groups.colour(code), sign) for code in codes]
    title = _in_words(groups.title) if groups and entries else ""
    for mark in chart.marks:
        # Cells of a second file have a colouring of their own.
        if isinstance(mark, spec.Cells) and mark.symbol == "diamond" and not mark.groups.title:
            known = {entry.colour for entry in entries}
            own = mark.groups
            entries.append(Entry("Second file", MUTED, "D"))
            new = [code for code in sorted(own.order()) if own.colour(code) not in known]
            entries += [Entry(own.name(code), own.colour(code), "D") for code in new]
    for part in filter(None, (chart, chart.below)):
        entries += filter(None, map(_entry, part.marks)) if part.legend else ()
    distinct = {(entry.name, entry.colour): entry for entry in entries}
    return Legend(title, tuple(distinct.values())) if entries else None


def other_signs(exhibit: Exhibit) -> str:
    """Explain the warnings that are drawn in a chart, which is needed even with captions off."""
    chart = exhibit.chart
    words = []
    if any(isinstance(box, spec.Ring) for box in chart.boxes):
        words.append(RINGS)
    if any(isinstance(mark, spec.Bars) and any(mark.hatched) for mark in chart.marks):
        words.append("Hatched scores are inflated by the labels.")
    return " ".join(words)


def _in_words(column: str) -> str:
    """Write a column's name as a heading, such as "Cell type" for cell_type."""
    return column.replace("_", " ").capitalize() if column.islower() else column


def _entry(mark: spec.Mark) -> Entry | None:
    if isinstance(mark, spec.Bars) and mark.name:
        return Entry(mark.name, mark.colour, "s")
    if isinstance(mark, spec.Line) and mark.name and len(mark.positions):
        line = ":" if mark.dotted else "-"
        return Entry(mark.name, mark.colour, line=line if mark.width else "")
    return None


def in_a_line(legend: Legend, font: Type) -> Block:
    size = font.small
    left = lettering.width(legend.title, size, bold=True) + _GUTTER * size if legend.title else 0
    placed = []
    for entry in legend.entries:
        placed.append((entry, entry.name, left, 0.0))
        left += lettering.width(entry.name, size) + (_SIGN + _GUTTER) * size
    return Block(legend.title, placed, left - _GUTTER * size, _LINE * size)


def in_columns(legend: Legend, font: Type, room: float, n_columns: int) -> Block:
    """Lay a legend out in columns. Names wrap only if one alone would be wider than the `room`."""
    size = font.small
    title = lettering.wrap(legend.title, 1.1 * size, room) if legend.title else ""
    start = lettering.height(title, size) + 0.25 * size * bool(title)
    per_column = -(-len(legend.entries) // n_columns)
    placed = []
    left = 0.0
    height = 0.0
    for first in range(0, len(legend.entries), per_column):
        down = start
        widest = 0.0
        for entry in legend.entries[first : first + per_column]:
            words = lettering.wrap(entry.name, size, room - _SIGN * size)
            placed.append((entry, words, left, down))
            down += lettering.height(words, size) + (_LINE - lettering.LEADING) * size
            widest = max(widest, lettering.width(words, size))
        left += widest + (_SIGN + _GUTTER) * size
        height = max(height, down)
    width = max(left - _GUTTER * size, lettering.width(title, size, bold=True))
    return Block(title, placed, width, height)


def as_low_as_fits(legend: Legend, font: Type, room: float) -> Block:
    best = in_a_line(legend, font)
    if best.width <= room:
        return best
    best = in_columns(legend, font, room, 1)
    for n_columns in range(2, min(len(legend.entries), 12) + 1):
        block = in_columns(legend, font, room, n_columns)
        if block.width <= room and block.height < best.height:
            best = block
    return best


@dataclass(frozen=True)
class Scale:
    """A colour bar. One without a `span` runs from low to high."""

    title: str
    colours: tuple[str, ...]
    span: tuple[float, float] | None

    def ticks(self) -> dict[float, str]:
        if self.span is None:
            return {0: "Low", 1: "High"}
        low, high = self.span
        round_values = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
        within = [float(value) + 0 for value in round_values if low - 1e-9 <= value <= high + 1e-9]
        return {value: f"{value:,.6g}".replace("-", "−") for value in within}

    def size(self, font: Type) -> tuple[float, float]:
        size = font.small
        title = _heading(self.title, font)
        ticks = max((lettering.width(words, size) for words in self.ticks().values()), default=0)
        width = max(1.6 * size + ticks, lettering.width(title, size))
        return width, lettering.height(title, size) + (_BAR_EMS - 1) * size

    def draw(self, page: Page, left: float, top: float) -> None:
        size = page.font.small
        title = _heading(self.title, page.font)
        page.write(left, top, title, size)
        top += lettering.height(title, size) + 0.6 * size
        self._bar(page, Place(left, top, 0.8 * size, (_BAR_EMS - 2.2) * size), "vertical")

    def draw_level(self, page: Page, left: float, top: float) -> None:
        size = page.font.small
        page.write(left, top, self.title, size)
        place = Place(left + 0.4 * size, top + 1.5 * size, _BAR_EMS * size, 0.7 * size)
        self._bar(page, place, "horizontal")

    def _bar(self, page: Page, place: Place, orientation: str) -> None:
        shades = ScalarMappable(Normalize(*self.span or (0, 1)), ListedColormap(self.colours))
        bar: Any = page.figure.colorbar(shades, cax=page.axes(place), orientation=orientation)
        bar.solids.set(rasterized=False, edgecolor="face", linewidth=0.2)
        bar.outline.set_visible(False)
        bar.set_ticks(list(self.ticks()), labels=list(self.ticks().values()))


def scale_of(exhibit: Exhibit) -> Scale | None:
    groups = exhibit.legend
    if groups and groups.span:
        return Scale(groups.title, groups.colours, groups.span)
    unexplained = any(
        isinstance(mark, spec.Heatmap) and mark.texts is None for mark in exhibit.chart.marks
    )
    return Scale("", HEAT_RAMP, None) if unexplained else None


def size_of_discs(key: SizeKey, font: Type) -> tuple[float, float]:
    size = font.small
    title = _heading(key.title, font)
    widest = 2 * font.size + max(lettering.width(name, size) for name in key.diameters)
    height = lettering.height(title, size) + 1.6 * font.size * len(key.diameters)
    return max(widest, lettering.width(title, size)), height


def draw_discs(page: Page, key: SizeKey, scale: float, left: float, top: float) -> None:
    size = page.font.small
    title = _heading(key.title, page.font)
    page.write(left, top, title, size)
    top += lettering.height(title, size) + 0.2 * size
    widest = scale * max(key.diameters.values())
    for name, diameter in key.diameters.items():
        step = float(np.clip(diameter * scale + 1, _LINE * size, 1.6 * page.font.size))
        _disc(page, left + widest / 2, top + step / 2, diameter * scale)
        page.write(left + widest + 0.4 * size, top + step / 2 - 0.56 * size, name, size)
        top += step


def draw_discs_level(page: Page, key: SizeKey, scale: float, left: float, top: float) -> None:
    size = page.font.small
    page.write(left, top, key.title, size)
    for name, diameter in key.diameters.items():
        _disc(page, left + diameter * scale / 2, top + 2.3 * size, diameter * scale)
        left += diameter * scale + 0.3 * size
        page.write(left, top + 1.74 * size, name, size)
        left += lettering.width(name, size) + 0.7 * size


def _disc(page: Page, x: float, y: float, diameter: float) -> None:
    disc = Line2D([x], [y], marker="o", ms=diameter, mew=0, color=MUTED, transform=page.points)
    page.figure.add_artist(disc)


def _heading(title: str, font: Type) -> str:
    return lettering.wrap(title, font.small, 6.5 * font.small) if title else ""
