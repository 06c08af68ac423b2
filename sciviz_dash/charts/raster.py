"""A chart for the page's script, which draws the cells itself. Its half is `raster.js`."""

from dataclasses import asdict, replace
from typing import Protocol

import numpy as np

from sciviz_dash.charts import placing, plotly_json
from sciviz_dash.charts.colours import UNSELECTED, Groups
from sciviz_dash.charts.framing import whole_frame
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Cells, Chart, Text

CONFIG: Json = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}
SCATTER_CONFIG = CONFIG | {
    "displayModeBar": "hover",
    "modeBarButtons": [["lasso2d", "select2d", "pan2d", "zoom2d", "autoScale2d"]],
    "scrollZoom": True,
    "doubleClick": "autosize",
    "showTips": False,
}
# In pixels: the least room along an axis for a name, and across it for a letter and for a title.
_NAME = 10
_LETTER = 6
_TITLE = 24
_ALWAYS_FIT = 12


class Arrays(Protocol):
    """Takes a figure's arrays, and gives the keys by which the script asks for them."""

    def add(self, values: np.ndarray, dtype: str) -> str: ...

    def add_names(self, names: np.ndarray, beside: str) -> str: ...


def figure(chart: Chart, pixels: Pixels, arrays: Arrays) -> Json:
    """Translate a chart for Plotly, with any cells described in its `layout.meta`."""
    chart = _placed(chart, pixels)
    rastered = any(isinstance(mark, Cells) for mark in chart.marks)
    drawn = plotly_json.figure(chart, rastered=rastered)
    if rastered:
        drawn["layout"]["meta"]["cells"] = _cells(chart, arrays)
    return drawn


def notes(chart: Chart, pixels: Pixels) -> list[Json]:
    """Give just the annotations of a chart of cells, as they would be placed at another size."""
    drawn = plotly_json.figure(_placed(chart, pixels), rastered=True)
    return list(drawn["layout"]["annotations"])


def least_size(chart: Chart) -> dict[str, str]:
    """Give the style that keeps a long list of names apart. In less room, the graph scrolls."""
    style = {}
    for side, along, across in (("minWidth", chart.x, chart.y), ("minHeight", chart.y, chart.x)):
        if along.is_list and len(along.named) > _ALWAYS_FIT:
            margin = _LETTER * max(map(len, across.named), default=0) + _TITLE
            style[side] = f"{_NAME * len(along.named) + margin}px"
    return style


def inks(groups: Groups, opacity: float, arrays: Arrays) -> Json:
    """Describe the part of a layer that follows from its colouring."""
    return {
        "codes": arrays.add(groups.codes, "<i2"),
        "groups": [
            {"code": code, "name": groups.name(code), "colour": groups.colour(code)}
            for code in groups.order()
        ],
        "continuous": groups.span is not None,
        "opacity": opacity,
        "dimming": asdict(groups.dimming(opacity)),
    }


def _placed(chart: Chart, pixels: Pixels) -> Chart:
    width, height = pixels
    chart = placing.for_screen(chart, (width, height // 2 if chart.below else height))
    # The style sheet gives every note a halo instead of a backing.
    bare = [replace(n, backed=False) if isinstance(n, Text) else n for n in chart.notes]
    return replace(chart, notes=bare)


def _cells(chart: Chart, arrays: Arrays) -> Json:
    """Describe a chart's cells, with the notes that the page draws while they move, or in 3-D."""
    marks = [mark for mark in chart.marks if isinstance(mark, Cells)]
    return {
        "layers": [_layer(mark, arrays) for mark in marks],
        "frame": whole_frame(chart).ravel().tolist(),
        "notes": [_note(note) for note in chart.notes if isinstance(note, Text)],
        "above_lines": chart.marks[0] is not marks[0],
        "unselected_colour": UNSELECTED,
    }


def _layer(mark: Cells, arrays: Arrays) -> Json:
    positions = arrays.add(mark.positions, "<f4")
    return inks(mark.groups, mark.opacity, arrays) | {
        "positions": positions,
        "selected": None if mark.selected is None else arrays.add(mark.selected, "u1"),
        "names": None if mark.names is None else arrays.add_names(mark.names, positions),
        "size": mark.size,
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
