"""Charts as the page's graphs."""

from typing import Any

from dash import dcc

from sciviz_dash.charts import plotly_json, raster, spec
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.charts.raster import least_size
from sciviz_dash.web.display import DISPLAY, pixels_of

CONFIG: Any = raster.CONFIG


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


def figure(chart: spec.Chart, graph_id: str) -> Json:
    """Translate a chart for that graph of the page that is being answered."""
    display = DISPLAY.get()
    assert display, "Figures are made within `drawing_for`."
    pixels = pixels_of(display.context, graph_id)
    drawn: Json = display.themed(raster.figure(chart, pixels, display.buffers))
    return drawn
