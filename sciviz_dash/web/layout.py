"""The page's fixed frame. Every part with an id is a region that `refresh` fills."""

from functools import partial

from dash import html

from sciviz_dash.charts.raster import SCATTER_CONFIG
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands import in_place, navigation, works
from sciviz_dash.session.commands.labels import name_selection
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.web.controls import attributes, block, link, section, text_box
from sciviz_dash.web.figures import empty_graph
from sciviz_dash.web.tasks import tile_regions


def layout() -> html.Div:
    views = html.Nav(id="views", **attributes(aria_label="Views"))
    about = [html.H1("SciViz"), html.Div(id="sidebar-switch"), html.Div(id="summary")]
    header = html.Header([*about, views, html.Nav(id="tools")])
    lesson = html.Div(id="lesson", **attributes(aria_live="polite"))
    tiles = block("tiles", *(html.Section(id=region) for region in tile_regions()))
    parts = [header, lesson, _sidebar(), _main(), _key(), tiles]
    page = html.Div(parts, id="page", className="page task-explore cards-4 details-docked")
    toasts = block("toasts", html.Div(id="connection"), html.Div(id="messages"), role="status")
    # What the page's script may ask for when no control is involved.
    commands = attributes(
        data_escape=navigation.escape().json,
        data_undo=works.undo().json,
        data_redo=works.redo().json,
        data_drop=with_blank(works.open_files).json,
        data_view=with_blank(works.open_link).json,
        data_open=with_blank(in_place.open_launched).json,
        data_tell=with_blank(partial(navigation.announce, "info")).json,
        data_warn=with_blank(partial(navigation.announce, "error")).json,
        data_lost=with_blank(works.lose_upload).json,
    )
    return html.Div([block("desk", page, html.Div(id="drawer")), toasts], id="app", **commands)


def _sidebar() -> html.Aside:
    words = "Find a gene or marker"
    search = text_box(
        words, None, navigation.search_features, "Gene or marker…", data_suggests="search-results"
    )
    colour = section(
        "Colour by",
        html.Div(id="colour"),
        search,
        html.Div(id="search-results"),
        link(
            "Appearance",
            navigation.toggle_drawer("appearance"),
            "Point size, opacity, and a plot for each sample or condition",
        ),
    )
    regions = [html.Div(id=name) for name in ("data", "labels", "features", "methods")]
    stored = html.Div([html.Div(id="stored-title"), empty_graph(id="stored-plot")], id="stored")
    return html.Aside(
        [*regions, colour, stored], className="sidebar", **attributes(aria_label="Data and methods")
    )


def _main() -> html.Main:
    scores = [
        html.Div(id="scores-caption"),
        html.P(id="best"),
        empty_graph(id="scores", className="chart"),
        html.Div(id="scores-key"),
    ]
    details = [
        html.Div(id="tabs"),
        html.Div(id="details-tools"),
        block(
            "content",
            empty_graph(id="details-plot", className="chart measured"),
            html.Div(id="details-body", tabIndex=0),
        ),
    ]
    return html.Main(
        [
            html.Section(id="labels-verdict", **attributes(aria_label="Verdict on the labels")),
            block("cards", *map(_card, range(MAX_CARDS))),
            html.Section(scores, className="scores", **attributes(aria_label="Scores")),
            html.Section(details, id="details", **attributes(aria_label="Details")),
        ]
    )


def _card(position: int) -> html.Section:
    def region(name: str) -> html.Div:
        return html.Div(id=f"{name}-{position}", className=name)

    plot = empty_graph(config=SCATTER_CONFIG, id=f"plot-{position}", className="plot measured")
    plots = block("plots", plot, region("status"))
    side = block("side", *map(region, ("about", "controls", "elbow", "panel")))
    top = block("top", region("head"), region("notes"))
    return html.Section(
        [top, block("stage", plots, side), region("equation"), region("verdict")],
        id=f"card-{position}",
        className="card",
        **attributes(aria_label=f"Card {position + 1}"),
    )


def _key() -> html.Aside:
    # Outside any region, so that the selection above it can change while the user types.
    naming = text_box("Name the selection", None, name_selection, "Name them, then Enter")
    return html.Aside(
        [html.Div(id="legend"), block("selecting", html.Div(id="selection"), naming)],
        className="key-panel",
        **attributes(aria_label="Legend and selection"),
    )
