"""How good the pictures are: each card's verdict, and the bars that compare the cards."""

from dash import html

from sciviz_dash.basis.best import which_is_best
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.exhibits.scores import about_scores
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.commands.response import opened_response
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, block, button, folded, link, swatch
from sciviz_dash.web.explore.cards import ready_plot
from sciviz_dash.web.tiles import (
    add_button,
)

_SIGNS = {"good": "✓", "mixed": "!", "bad": "✕", "unsure": "?"}


def best_picture(context: Context) -> Markup:
    advice = outcome(lambda: which_is_best(context, context.state.cards))
    if not isinstance(advice, Ready):
        return advice.message if isinstance(advice, Failed) else "Comparing the pictures…"
    headline, rest = advice.value
    return [html.Strong(headline), rest] if headline else rest


def verdict_line(context: Context, card: Card) -> Markup:
    """Give a card's verdict. If its cells came from Response, say first what was found there."""
    line = _own_verdict(context, card)
    opened = opened_response(context)
    if line is None or opened is None or card.id != context.focus.id:
        return line
    found = html.Strong(f"Response in “{opened.name}”: {opened.finding}. ")
    why = (
        "Go by that. The test below can differ: it asks this flat picture to place single cells, "
        "and does not allow for batch or depth."
    )
    return [
        html.P([found, why], className="finding"),
        *(line if isinstance(line, list) else [line]),
    ]


def _own_verdict(context: Context, card: Card) -> Markup:
    if context.state.labels is None or not isinstance(ready_plot(context, card), Ready):
        return None
    judged = outcome(lambda: judgement(context, card))
    explain = enlarge(card.id, "verdict")
    if isinstance(judged, Pending):
        return html.Span("Checking whether the separation is real…", className="waiting")
    if isinstance(judged, Failed):
        # The details have the settings that may be the cause.
        return button(judged.message, explain, judged.message, "waiting")
    sign = html.Span(_SIGNS[judged.value.tone], className="sign")
    lines = html.Span(
        [html.Strong(judged.value.grade), html.Span(judged.value.figures)], className="lines"
    )
    evidence = block(
        "evidence",
        link("Shuffled", enlarge(card.id, "shuffled"), "The same picture from random labels"),
        link("Held-out", enlarge(card.id, "held_out"), "Where the hidden cells landed"),
    )
    return [button([sign, lines], explain, judged.value.words, judged.value.tone), evidence]


def caption(context: Context) -> Markup:
    return [
        html.H2("Scores"),
        folded("?", "About the scores", [about_scores(context)]),
        link("All scores", enlarge(None, "scores")),
        add_button(ask_for("scores"), "the scores"),
    ]


def key(context: Context) -> Markup:
    return [
        html.Span([swatch(colour), view.title])
        for colour, view in zip(CARD_COLOURS, context.views.values(), strict=False)
    ]
