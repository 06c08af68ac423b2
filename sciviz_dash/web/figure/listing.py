"""For the Export drawer: each chart on the screen, a click away from its file."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from dash import html

from sciviz_dash.exports.exporting import export_charts, export_figure
from sciviz_dash.exports.figure import Format
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ExhibitRequest, ask_for
from sciviz_dash.web import tasks
from sciviz_dash.web.controls import Markup, block, button, hint, link, section
from sciviz_dash.web.details import tabs


def charts_on_screen(context: Context) -> Markup:
    charts = on_screen(context)
    cards = tuple(request for _, request in charts if request.exhibit == "picture")
    rows = []
    if len(cards) > 1:
        rows.append(_row("All cards", partial(export_charts, cards, "cards")))
    rows += [_row(name, partial(export_charts, (at,), name)) for name, at in charts]
    if context.state.subfigures:
        rows.append(_row("The figure", export_figure))
    elsewhere = context.screen.task != "figure"
    return section(
        "Charts",
        block("chart-list", *rows),
        hint("Each comes as it is on screen, with its legend and caption. HTML stays interactive."),
        link("Arrange several under Figure", go_to("figure")) if elsewhere else None,
    )


def on_screen(context: Context) -> list[tuple[str, ExhibitRequest]]:
    """List the charts of the view that is open, each with its name."""
    if context.screen.task != "explore":
        tiles = [
            tile for tile in tasks.TILES[context.screen.task].values() if tile.is_shown(context)
        ]
        plots = [plot for tile in tiles for plot in tile.parts(context)[1].plots]
        return [(plot.exhibit.title, plot.request) for plot in plots]
    charts = []
    for card, view in context.views.items():
        charts.append((view.title, ask_for("picture", card=card)))
        if view.entry.offers(Elbow):
            charts.append(("Elbow curve", ask_for("elbow", card=card)))
    charts.append(("Scores", ask_for("scores")))
    key = tabs.current(context)
    _, content = tabs.DETAILS[key].parts(context)
    return charts + [(tabs.titles(context)[key], plot.request) for plot in content.plots]


def _row(name: str, export: Callable[[Format], Command]) -> Markup:
    formats = [
        button(kind.upper(), export(kind), kind="link", aria_label=f"{kind.upper()} of {name}")
        for kind in get_args(Format)
    ]
    return block("chart-row", html.Span(name), *formats)
