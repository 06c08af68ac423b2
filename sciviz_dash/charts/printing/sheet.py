"""Panels in rows on a sheet of an exact width, as a file."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np

from sciviz_dash.charts import spec
from sciviz_dash.charts.colours import INK
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.printing import axes, keys, lettering, marks
from sciviz_dash.charts.printing.page import POINTS_PER_MM, SMALLEST_TYPE, Page, Type
from sciviz_dash.charts.printing.panel import Panel, least_width, width_for_all_names
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.sheet import Sheet

_PAGE_MM = 247
_FULL = 6
# Around everything, so that no letter is shaved at the edge.
_MARGIN = 0.8 * POINTS_PER_MM
# Between panels, in sizes of the type.
_GUTTER = 1.6
_ROW_GAP = 1.2
# Matplotlib's settings belong to the whole process.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Part:
    """What one panel is to show, and at what size.

    `exhibit` spaces its names for axes of some size. `height` is in millimetres.
    """

    exhibit: Callable[[Pixels], Exhibit]
    sixths: int | None = None
    height: int | None = None


@dataclass(frozen=True)
class Print:
    """A file, with its size in millimetres. `notes` say what the user should know of it."""

    content: bytes
    width: float
    height: float
    titles: list[str]
    notes: list[str]


@dataclass
class _Row:
    """Panels side by side, with the `legends` that run beneath them across the sheet."""

    panels: list[Panel]
    legends: list[keys.Block] = field(default_factory=list)


def print_sheet(parts: Sequence[Part], sheet: Sheet, kind: str, dpi: float) -> Print:
    # Whatever is slow to work out is ready before other users are kept waiting.
    exhibits = [part.exhibit((300, 300)) for part in parts]
    font = Type(sheet.font)
    with _one_at_a_time, warnings.catch_warnings():
        fonts, undrawable = lettering.families(words for e in exhibits for words in _words(e))
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        with matplotlib.rc_context(_settings(font, fonts)):
            page, panels = _compose(parts, exhibits, sheet)
            file = BytesIO()
            page.figure.savefig(file, format=kind, dpi=dpi)
    height = page.height / POINTS_PER_MM
    notes = _notes(panels, sheet, height, undrawable)
    return Print(file.getvalue(), sheet.width, height, [e.title for e in exhibits], notes)


def _settings(font: Type, fonts: list[str]) -> Any:
    """Give Matplotlib's settings, from its own defaults: a user's style might crop or recolour."""
    settings: dict[str, Any] = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
    }
    # Editable text in both formats, and no reading of users' dollar signs as mathematics.
    settings |= {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}
    settings |= {"font.family": [*fonts, "sans-serif"], "font.size": font.size}
    settings |= {"font.sans-serif": ["Arial", "Helvetica", *fonts], "text.hinting": "none"}
    settings |= dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], INK)
    settings |= {"axes.linewidth": 0.5, "axes.labelpad": 2.5, "axes.facecolor": "none"}
    settings |= {"hatch.linewidth": 0.5, "axes.formatter.useoffset": False}
    for tick in ("xtick", "ytick"):
        settings |= {f"{tick}.labelsize": font.small, f"{tick}.color": INK}
        settings |= {f"{tick}.major.{k}": v for k, v in {"size": 2, "width": 0.5, "pad": 2}.items()}
    return settings


def _compose(
    parts: Sequence[Part], exhibits: Sequence[Exhibit], sheet: Sheet
) -> tuple[Page, list[Panel]]:
    font = Type(sheet.font)
    width = sheet.width * POINTS_PER_MM - 2 * _MARGIN
    widened = [_wide_enough(*pair, width, font) for pair in zip(parts, exhibits, strict=True)]
    rows = []
    for widths in _rows(widened, exhibits, width, font):
        rows.append(_Row([_panel(exhibits, at, own, sheet) for at, own in widths.items()]))
    panels = [panel for row in rows for panel in row.panels]
    for panel, asked, given in zip(panels, parts, widened, strict=True):
        panel.enlarged = asked.sixths != given.sixths
    _place_legends(rows, sheet, width)
    heights = iter(part.height for part in parts)
    for row in rows:
        _fit(row.panels, [next(heights) for _ in row.panels])
    _align(rows, font)
    for part, panel in zip(parts, panels, strict=True):
        _, place = panel.plots(0, 0)[0]
        height = panel.height if panel.exhibit.chart.below else place.height
        panel.exhibit = part.exhibit((int(place.width / font.pixel), int(height / font.pixel)))

    gap = _ROW_GAP * font.size
    height = sum(_height(row, gap) for row in rows) - gap
    page = Page(width + 2 * _MARGIN, height + 2 * _MARGIN, font)
    top = _MARGIN
    for row in rows:
        _draw(page, row, top)
        top += _height(row, gap)
    return page, panels


def _wide_enough(part: Part, exhibit: Exhibit, width: float, font: Type) -> Part:
    """Widen a part of a set width, by whole sixths, until every name beneath its plot fits."""
    gutter = _GUTTER * font.size
    needed = int(np.ceil(_FULL * (width_for_all_names(exhibit, font) + gutter) / (width + gutter)))
    return replace(part, sixths=min(max(part.sixths, needed), _FULL)) if part.sixths else part


def _rows(
    parts: Sequence[Part], exhibits: Sequence[Exhibit], width: float, font: Type
) -> Iterator[dict[int, float]]:
    """Each row's widths, by the panels' positions. Panels of no set width share what is left."""
    gutter = _GUTTER * font.size
    sixth = (width + gutter) / _FULL
    needs = [(least_width(exhibit, font) + gutter) / sixth for exhibit in exhibits]
    # Two in a row are usual, but five or more panels go in threes where they can.
    least = 2 if len(parts) == 3 or len(parts) > 4 else 3
    rows: list[dict[int, float]] = [{}]
    for at, part in enumerate(parts):
        sixths = part.sixths or min(max(needs[at], 2), _FULL)
        row = rows[-1]
        automatic = not part.sixths and not any(parts[other].sixths for other in row)
        if sum(row.values()) + sixths > _FULL + 1e-6 or (automatic and len(row) * least >= _FULL):
            rows.append({})
        rows[-1][at] = sixths
    for row in rows:
        free = [at for at in row if not parts[at].sixths]
        spare = _FULL - sum(row.values())
        if row is rows[-1] and len(rows[0]) > 1 and list(row.values()) == [2]:
            # A small last panel need not be twice as large as the others.
            spare = _FULL / len(rows[0]) - 2
        # The narrowest grows first, so that panels are alike wherever they can be.
        for _ in range(60 if free else 0):
            row[min(free, key=row.__getitem__)] += spare / 60
        if free and np.ptp([row[at] for at in free]) < 0.1:
            row |= dict.fromkeys(free, float(np.mean([row[at] for at in free])))
        yield {at: sixths * sixth - gutter for at, sixths in row.items()}


def _panel(exhibits: Sequence[Exhibit], position: int, width: float, sheet: Sheet) -> Panel:
    exhibit = exhibits[position]
    letter = "" if sheet.letters == "none" else sheet.letter(position)
    title = exhibit.title if sheet.titles else ""
    caption = exhibit.caption if sheet.captions else keys.other_signs(exhibit)
    panel = Panel(exhibit, letter, Type(sheet.font), width, 0, title, caption, len(exhibits) == 1)
    panel.choose_height()
    return panel


def _place_legends(rows: list[_Row], sheet: Sheet, width: float) -> None:
    """Find each legend a place.

    One that panels share, or that is too large for its own, goes under their last row.
    """
    wanted = [
        (legend, panel, row)
        for row in rows
        for panel in row.panels
        if (legend := keys.legend_of(panel.exhibit))
    ]
    longest_first = sorted(wanted, key=lambda item: -len(item[0].entries))
    sharing: dict[int, list[tuple[Panel, _Row]]] = {}
    for legend, panel, row in wanted:
        owner = next(
            number
            for number, (other, its_panel, _) in enumerate(longest_first)
            if (other.covers(legend) if sheet.shared_legends else its_panel is panel)
        )
        sharing.setdefault(owner, []).append((panel, row))
    for owner, users in sharing.items():
        legend = longest_first[owner][0]
        panel, row = users[-1]
        if len(users) == 1 and panel.take(legend, must=len(row.panels) == 1):
            continue
        letters = ", ".join(user.letter for user, _ in users if user.letter)
        if letters and len(users) < sum(len(row.panels) for row in rows):
            legend = replace(legend, title=f"{legend.title} ({letters})".strip())
        row.legends.append(keys.as_low_as_fits(legend, Type(sheet.font), width))


def _fit(panels: list[Panel], heights: list[int | None]) -> None:
    """Give a row's plots one height, as far as the names beneath them allow."""
    wanted = max((POINTS_PER_MM * height for height in heights if height), default=None)
    for panel in panels:
        panel.choose_height()
        if wanted:
            panel.set_height(wanted)
        # Names are wrapped or slanted to suit the room that they themselves leave.
        panel.measure()
        panel.measure()
    deepest = max(panel.margins[3] for panel in panels)
    for panel in panels:
        if deepest - panel.margins[3] < 2.5 * panel.font.size:
            panel.margins[3] = deepest
    body = max(panel.body for panel in panels)
    for panel in panels:
        room = body - panel.margins[1] - panel.margins[3]
        panel.height = min(room, max(panel.height, 1.05 * panel.width))


def _align(rows: list[_Row], font: Type) -> None:
    """Make plots above each other start at one edge, if they nearly do so anyway."""
    for column in range(max(len(row.panels) for row in rows)):
        panels = [row.panels[column] for row in rows if len(row.panels) > column]
        for panel in panels:
            own = panel.margins[0]
            near = [p.margins[0] for p in panels if p.margins[0] - own < 2.2 * font.size]
            panel.margins[0] = max(near)


def _height(row: _Row, gap: float) -> float:
    head = max(panel.head for panel in row.panels)
    panels = head + max(panel.body + panel.foot for panel in row.panels)
    return panels + sum(block.height + gap / 2 for block in row.legends) + gap


def _draw(page: Page, row: _Row, top: float) -> None:
    gap = _ROW_GAP * page.font.size
    head = max(panel.head for panel in row.panels)
    left = _MARGIN
    for panel in row.panels:
        panel.draw(page, left, top, head)
        left += panel.width + _GUTTER * page.font.size
    top += head + max(panel.body + panel.foot for panel in row.panels)
    for block in row.legends:
        block.draw(page, (page.width - block.width) / 2, top + gap / 2)
        top += block.height + gap / 2


def _words(exhibit: Exhibit) -> Iterator[str]:
    """Yield an exhibit's words, names first: a note on missing letters should quote those."""
    legend = keys.legend_of(exhibit)
    yield from (entry.name for entry in legend.entries) if legend else ()
    for chart in filter(None, (exhibit.chart, exhibit.chart.below)):
        for axis in filter(None, (chart.x, chart.y, chart.z)):
            yield from map(lettering.whole, (*axis.named, axis.title))
        yield from (note.words for note in chart.notes if isinstance(note, spec.Text | spec.Name))
    yield from (exhibit.legend.title if exhibit.legend else "", exhibit.title, exhibit.caption)


def _notes(panels: list[Panel], sheet: Sheet, height: float, undrawable: list[str]) -> list[str]:
    def named(test: Callable[[Panel], bool]) -> str:
        names = [f"panel {sheet.letter(at)}" for at, panel in enumerate(panels) if test(panel)]
        return ", ".join(names) if len(panels) > 1 else "this chart" * len(names)

    notes = []
    if undrawable:
        notes.append(
            f"No font on this computer can draw “{spec.short(undrawable[0], 40)}”, so boxes stand "
            "for some letters. Install a font for that script, such as Noto Sans, and restart."
        )
    if crowded := named(lambda panel: marks.is_crowded(panel.exhibit.chart)):
        notes.append(
            f"With over {marks.MOST_AS_VECTORS:,} points in {crowded}, SVG and PDF hold them all "
            "as an image of 600 dots per inch. Text and axes stay editable."
        )
    if enlarged := named(lambda panel: panel.enlarged):
        notes.append(
            f"To keep all names at {SMALLEST_TYPE} pt or more, the size of {enlarged} was raised."
        )
    if thinned := named(_is_thinned):
        notes.append(
            f"Only some of the names in {thinned} fit at {SMALLEST_TYPE} pt, so the rest are left "
            "out. A wider sheet would show them all."
        )
    if cramped := named(lambda panel: _is_cramped(panel) and not _is_thinned(panel)):
        notes.append(f"Names in {cramped} had to be set smaller. A larger panel would mend that.")
    if height > _PAGE_MM:
        notes.append(f"This is taller than a journal's page, which is about {_PAGE_MM} mm.")
    return notes


def _is_cramped(panel: Panel) -> bool:
    return any(
        axes.room_for_names(axis, panel.font) > 1.2 * length for axis, length in _axes_of(panel)
    )


def _is_thinned(panel: Panel) -> bool:
    return any(axes.name_step(axis, length) > 1 for axis, length in _axes_of(panel))


def _axes_of(panel: Panel) -> Iterator[tuple[spec.Axis, float]]:
    """Yield each axis of a panel, with its length."""
    for chart, place in panel.plots(0, 0):
        yield from ((chart.x, place.width), (chart.y, place.height))
