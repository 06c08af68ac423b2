"""The page's fixed frame. Every part with an id is a region that `refresh` fills."""

from typing import Any

from dash import dcc, html

from sciviz_dash.ui.controls import GRAPH_CONFIG, attributes, section
from sciviz_dash.ui.figures.style import blank
from sciviz_dash.ui.panels import sidebar
from sciviz_dash.workspace.state import MAX_CARDS

_SCATTER_CONFIG = GRAPH_CONFIG | {
    "displayModeBar": "hover",
    "modeBarButtons": [["lasso2d", "select2d", "pan2d", "zoom2d", "autoScale2d"]],
    "scrollZoom": True,
    "doubleClick": "autosize",
    "showTips": False,
}


def layout() -> html.Div:
    side = html.Aside(
        [
            *(html.Div(id=name) for name in ("data", "labels", "features", "methods")),
            section(
                "Colour by",
                html.Div(id="colour"),
                sidebar.search_box(),
                html.Div(id="search-results"),
                sidebar.opens("Appearance", "appearance", "Point size, opacity and splitting"),
            ),
        ],
        className="sidebar",
        **attributes(aria_label="Data and methods"),
    )
    scores = [html.Div(id="scores-caption"), _graph("scores")]
    details = [
        html.Div(id="tabs"),
        html.Div(id="details-tools"),
        html.Div(
            [_graph("details-plot"), html.Div(id="details-body", tabIndex=0)], className="content"
        ),
    ]
    main = html.Main(
        [
            html.Div(id="lesson", **attributes(aria_live="polite")),
            html.Div([_card(index) for index in range(MAX_CARDS)], className="cards"),
            html.Section(scores, className="scores", **attributes(aria_label="Scores")),
            html.Section(details, id="details", **attributes(aria_label="Details")),
        ]
    )
    key = html.Aside(
        [html.Div(id="legend"), html.Div(id="selection")],
        className="key-panel",
        **attributes(aria_label="Legend and selection"),
    )
    header = html.Header([html.H1("SciViz"), html.Div(id="summary"), html.Nav(id="tools")])
    toasts = html.Div(
        [html.Div(id="connection"), html.Div(id="messages")], className="toasts", role="status"
    )
    page = html.Div([header, side, main, key], id="page", className="page cards-4")
    stores = [dcc.Store(id="request"), dcc.Store(id="reply")]
    return html.Div([page, html.Div(id="drawer"), toasts, *stores])


def _card(index: int) -> html.Section:
    plots = [
        _graph(f"plot-{index}", _SCATTER_CONFIG, "plot"),
        html.Div(id=f"elbow-slot-{index}", className="elbow"),
        html.Div(id=f"status-{index}", className="status"),
    ]
    return html.Section(
        [
            html.Div(id=f"head-{index}", className="head"),
            html.Div(plots, className="plots"),
            html.Div(id=f"notes-{index}", className="notes"),
            html.Div(id=f"equation-{index}", className="equation"),
            html.Div(id=f"controls-{index}", className="controls"),
            html.Div(id=f"verdict-{index}", className="verdict"),
        ],
        id=f"card-{index}",
        className="card",
        **attributes(aria_label=f"Card {index + 1}"),
    )


def _graph(name: str, config: Any = GRAPH_CONFIG, kind: str = "chart") -> dcc.Graph:
    return dcc.Graph(id=name, figure=blank(), config=config, responsive=True, className=kind)


def elbow_graph(index: int, figure: Any) -> dcc.Graph:
    return dcc.Graph(id=f"elbow-{index}", figure=figure, config=GRAPH_CONFIG, responsive=True)
