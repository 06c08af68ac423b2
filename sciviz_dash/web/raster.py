"""What the page's raster needs to draw a chart's cells. Its half is `assets/page/raster.js`."""

from dataclasses import astuple
from typing import Any

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import UNSELECTED
from sciviz_dash.charts.spec import Cells, Chart, Text
from sciviz_dash.web.display import Display

# Of a scene's box, which then stays in view however it is turned. `space.js` has the same.
_DIAGONAL = 1.6
# An axis without spread still needs room for its title.
_THINNEST = 0.3


def draws(chart: Chart) -> bool:
    return any(isinstance(mark, Cells) for mark in chart.marks)


def frame(mark: Cells) -> np.ndarray:
    """The lowest corner and the highest."""
    if mark.positions.shape[1] == 2:
        return np.reshape(astuple(mark.bulk or scatter.extent(mark.positions)), (2, 2))
    return scatter.corners_of(mark.positions)


def whole_frame(chart: Chart) -> np.ndarray:
    frames = np.array([frame(mark) for mark in chart.marks if isinstance(mark, Cells)])
    return np.array([frames[:, 0].min(axis=0), frames[:, 1].max(axis=0)])


def scene_box(chart: Chart) -> tuple[np.ndarray, np.ndarray]:
    """The range of each of three axes, and its length in the scene."""
    corners = whole_frame(chart)
    sides = corners[1] - corners[0]
    scale = _DIAGONAL / (np.linalg.norm(sides) or 1)
    lengths = np.maximum(scale * sides, _THINNEST)
    return corners.mean(axis=0)[:, None] + np.outer(lengths / scale, (-0.5, 0.5)), lengths


def cells(chart: Chart, display: Display) -> Any:
    """`notes` are for the page to draw while the cells move, or in 3-D."""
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
