"""What the page's raster needs to draw a chart's cells. Its half is `assets/page/raster.js`."""

from dataclasses import asdict
from typing import Any

from sciviz_dash.charts.colours import UNSELECTED
from sciviz_dash.charts.framing import whole_frame
from sciviz_dash.charts.spec import Cells, Chart, Text
from sciviz_dash.web.display import Display


def draws(chart: Chart) -> bool:
    return any(isinstance(mark, Cells) for mark in chart.marks)


def cells(chart: Chart, display: Display) -> Any:
    """Describe a chart's cells, with the notes that the page draws while they move, or in 3-D."""
    marks = [mark for mark in chart.marks if isinstance(mark, Cells)]
    return display.themed(
        {
            "layers": [_layer(mark, display) for mark in marks],
            "frame": whole_frame(chart).ravel().tolist(),
            "notes": [_note(note) for note in chart.notes if isinstance(note, Text)],
            "above_lines": chart.marks[0] is not marks[0],
            "unselected_colour": UNSELECTED,
        }
    )


def _layer(mark: Cells, display: Display) -> dict[str, object]:
    groups = mark.groups
    buffers = display.buffers
    positions = buffers.add(mark.positions, "<f4")
    return {
        "positions": positions,
        "codes": buffers.add(groups.codes, "<i2"),
        "selected": None if mark.selected is None else buffers.add(mark.selected, "u1"),
        "names": None if mark.names is None else buffers.add_names(mark.names, positions),
        "groups": [
            {"code": code, "name": groups.name(code), "colour": groups.colour(code)}
            for code in groups.order()
        ],
        "continuous": groups.span is not None,
        "size": mark.size,
        "opacity": mark.opacity,
        "dimming": asdict(groups.dimming(mark.opacity)),
        "symbol": mark.symbol,
    }


def _note(note: Text) -> dict[str, object]:
    return {
        "at": [float(at) for at in (note.x, note.y, note.z) if at is not None],
        "shift": note.shift,
        "words": note.words,
        "colour": note.colour,
        "size": note.size,
        "across": note.across,
        "above": note.above,
    }
