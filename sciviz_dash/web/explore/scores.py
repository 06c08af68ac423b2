"""The verdict on the labels, how each card shows them, and the bars that compare the cards."""

from dash import html

from sciviz_dash.basis.best import which_is_best
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement, verdict_on_labels
from sciviz_dash.basis.remarks import Remark
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.exhibits.scores import about_scores
from sciviz_dash.queries.results import Failed, Pending, Ready, Result, outcome
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.commands.response import opened_response
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, block, button, folded, link, swatch
from sciviz_dash.web.explore.cards import ready_plot
from sciviz_dash.web.tiles import (
    add_button,
)


def best_picture(context: Context) -> Markup:
    advice = outcome(lambda: which_is_best(context, context.state.cards))
    if not isinstance(advice, Ready):
        return advice.message if isinstance(advice, Failed) else "Comparing the pictures…"
    headline, rest = advice.value
    return [html.Strong(headline), rest] if headline else rest


def labels_verdict(context: Context) -> Markup:
    """Give the verdict on the labels, once for all the cards."""
    if context.state.labels is None:
        advice = "Find clusters, or choose a column under Labels, for the methods to separate."
        return _said(Remark(None, "These cells have no labels yet", advice=advice))
    said = _on_labels(context)
    if isinstance(said, Pending):
        waiting = f"Checking whether these {context.state.noun.plural} really differ…"
        return html.Span(waiting, className="waiting")
    # Where there is no verdict, the details have the settings that may be the cause.
    remark = said.value if isinstance(said, Ready) else Remark(evidence=said.message)
    explain = button("Evidence", enlarge(None, "verdict"), "How this was tested, pair by pair")
    return [_said(remark), explain]


def _on_labels(context: Context) -> Result[Remark]:
    # The card in focus comes first, since the details show its evidence.
    cards = dict.fromkeys([context.focus, *context.state.cards])
    testable_first = sorted(cards, key=lambda card: not card.entry.refittable)
    return outcome(lambda: verdict_on_labels(context, testable_first))


def _said(remark: Remark) -> html.Div:
    headline = html.Strong(f"{remark.headline}. ") if remark.headline else None
    words = html.P([headline, f"{remark.evidence} ", html.Span(remark.advice, className="advice")])
    return block(f"said {remark.tone or ''}", _sign(remark), words)


def _sign(remark: Remark) -> html.Span | None:
    return html.Span(remark.sign, className="sign") if remark.tone else None


def verdict_line(context: Context, card: Card) -> Markup:
    """Say how a card shows the labels. If its cells came from Response, first recall that."""
    line = _on_picture(context, card)
    opened = opened_response(context)
    if line is None or opened is None or card.id != context.focus.id:
        return line
    finding = html.Strong(f"Response in “{opened.name}”: {opened.finding}. ")
    why = (
        "Go by that. The tests on this page can differ: they judge single cells, "
        "and do not allow for batch or sequencing depth."
    )
    return [html.P([finding, why], className="finding"), line]


def _on_picture(context: Context, card: Card) -> Markup:
    if context.state.labels is None or not isinstance(ready_plot(context, card), Ready):
        return None
    judged = outcome(lambda: judgement(context, card))
    explain = enlarge(card.id, "verdict")
    if isinstance(judged, Pending):
        return html.Span("Testing this picture…", className="waiting")
    if isinstance(judged, Failed):
        if _on_labels(context) == judged:
            return ""  # The reason stands above the cards.
        return button(judged.message, explain, judged.message, "waiting")
    remark = judged.value.on_picture
    if remark.headline:
        words = [html.Strong(remark.headline), html.Span(remark.evidence)]
    elif remark.evidence:
        words = [html.Span(remark.evidence.capitalize())]
    else:
        return ""
    parts = [_sign(remark), html.Span(words, className="lines")]
    return button(parts, explain, f"{judged.value.figures}. Click for more.", remark.tone or "")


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
