"""For the Export drawer: each chart on the screen, a click away from its file."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from dash import html

from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.web import exhibits
from sciviz_dash.web.controls import Markup, block, button, hint, link, section
from sciviz_dash.web.figure.files import Format, export_charts, export_figure


def charts_on_screen(context: Context) -> Markup:
    charts = exhibits.on_screen(context)
    cards = tuple(subject for subject in charts if subject.kind == "card")
    rows = []
    if len(cards) > 1:
        rows.append(_row("All cards", partial(export_charts, cards, "cards")))
    rows += [_row(name, partial(export_charts, (at,), name)) for at, name in charts.items()]
    if context.state.subfigures:
        rows.append(_row("The figure", export_figure))
    elsewhere = context.screen.task != "figure"
    return section(
        "Charts",
        block("chart-list", *rows),
        hint("Each comes as it is on screen, with its legend and caption. HTML stays interactive."),
        link("Arrange several under Figure", go_to("figure")) if elsewhere else None,
    )


def _row(name: str, export: Callable[[Format], Command]) -> Markup:
    formats = [
        button(kind.upper(), export(kind), kind="link", aria_label=f"{kind.upper()} of {name}")
        for kind in get_args(Format)
    ]
    return block("chart-row", html.Span(name), *formats)
