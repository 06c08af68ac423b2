"""What the page's raster needs to draw a chart's cells. Its half is `assets/page/raster.js`."""

from dataclasses import astuple
from typing import Any

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import UNSELECTED
from sciviz_dash.charts.spec import Box, Cells, Chart, Text
from sciviz_dash.web.display import Display


def draws(chart: Chart) -> bool:
    return chart.z is None and any(isinstance(mark, Cells) for mark in chart.marks)


def frame(mark: Cells) -> Box:
    return mark.bulk or scatter.extent(mark.positions)


def cells(chart: Chart, display: Display) -> Any:
    """`notes` are for the page to draw while the cells move, when Plotly's are hidden."""
    marks = [mark for mark in chart.marks if isinstance(mark, Cells)]
    frames = np.array([astuple(frame(mark)) for mark in marks])
    return display.themed(
        {
            "layers": [_layer(mark, display) for mark in marks],
            "frame": [*frames[:, :2].min(axis=0).tolist(), *frames[:, 2:].max(axis=0).tolist()],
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
        "symbol": mark.symbol,
    }


def _note(note: Text) -> dict[str, object]:
    return {
        "at": [float(note.x), float(note.y)],
        "shift": note.shift,
        "words": note.words,
        "colour": note.colour,
        "size": note.size,
        "across": note.across,
        "above": note.above,
    }
