"""Charts as the page's graphs. Their cells are left to `web/raster.py`."""

from dataclasses import replace
from typing import Any

from dash import dcc

from sciviz_dash.charts import placing, plotly_json, spec
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.web import raster
from sciviz_dash.web.display import DISPLAY, pixels_of

CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}
# In pixels: the least room along an axis for a name, and across it for a letter and for a title.
_NAME = 10
_LETTER = 6
_TITLE = 24
_ALWAYS_FIT = 12


def empty_graph(config: Any = CONFIG, **properties: Any) -> dcc.Graph:
    """Make a graph for the page's fixed frame, which later replies fill."""
    blank = plotly_json.figure(spec.BLANK)
    return dcc.Graph(figure=blank, config=config, responsive=True, **properties)


def graph(chart: spec.Chart, graph_id: str = "", *, measured: bool = False) -> dcc.Graph:
    """Make a graph. With an id, its size is reported if it is `measured` or has names to place."""
    properties: dict[str, Any] = {"figure": figure(chart, graph_id), "style": least_size(chart)}
    if graph_id and (measured or any(isinstance(note, spec.Name) for note in chart.notes)):
        properties |= {"id": graph_id, "className": "measured"}
    return dcc.Graph(config=CONFIG, responsive=True, **properties)


def least_size(chart: spec.Chart) -> dict[str, str]:
    """Give the style that keeps a long list of names apart. In less room, the graph scrolls."""
    style = {}
    for side, along, across in (("minWidth", chart.x, chart.y), ("minHeight", chart.y, chart.x)):
        if along.is_list and len(along.named) > _ALWAYS_FIT:
            margin = _LETTER * max(map(len, across.named), default=0) + _TITLE
            style[side] = f"{_NAME * len(along.named) + margin}px"
    return style


def figure(chart: spec.Chart, graph_id: str) -> Json:
    """Translate a chart for that graph of the page that is being answered."""
    display = DISPLAY.get()
    assert display, "Figures are made within `drawing_for`."
    width, height = pixels_of(display.context, graph_id)
    chart = placing.for_screen(chart, (width, height // 2 if chart.below else height))
    # The style sheet gives every note a halo instead of a backing.
    notes = [replace(n, backed=False) if isinstance(n, spec.Text) else n for n in chart.notes]
    rastered = raster.draws(chart)
    drawn: Json = display.themed(plotly_json.figure(replace(chart, notes=notes), rastered=rastered))
    if rastered:
        drawn["layout"]["meta"]["cells"] = raster.cells(chart, display)
    return drawn
