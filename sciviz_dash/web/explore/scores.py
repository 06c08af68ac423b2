"""How good the pictures are: each card's verdict, and the bars that compare the cards."""

from functools import partial

from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.exhibits.scores import about_scores
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.queries.verdicts import ranking
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, block, button, folded, link, swatch
from sciviz_dash.web.explore.cards import ready_plot
from sciviz_dash.web.tiles import (
    add_button,
)

_SIGNS = {"good": "✓", "mixed": "!", "bad": "✕", "unsure": "?"}
_WIDEST_TIE = 0.1
_COMPARING = "Comparing the pictures…"
_NONE_SUPPORTED = "No picture here shows a supported separation."


def best_picture(context: Context) -> Markup:
    """Say in one sentence which card to use for these labels."""
    labels = context.state.labels
    if labels is None:
        return "With labels, this says which picture separates them best."
    cards = context.state.cards
    judgements = [outcome(partial(judgement, context, card)) for card in cards]
    if any(isinstance(own, Pending) for own in judgements):
        return _COMPARING
    if not any(isinstance(own, Ready) and own.value.supported for own in judgements):
        return _NONE_SUPPORTED
    verdicts = [context.state.verdict_on(card) for card in cards]
    results = [context.get(verdict) for verdict in verdicts]
    if any(isinstance(result, Pending) for result in results):
        return _COMPARING
    titles = [view.title for view in context.views.values()]
    names = [f"{t} (card {at + 1})" if titles.count(t) > 1 else t for at, t in enumerate(titles)]
    everything = zip(names, verdicts, results, strict=True)
    judged = [(name, verdict) for name, verdict, result in everything if isinstance(result, Ready)]
    if len(judged) < 2:
        return "Add another card to compare this picture with."
    ranked = context.need(ranking(context.data, tuple(verdict for _, verdict in judged)))
    *others, last = leaders = [judged[position][0] for position in ranked.leaders]
    if ranked.spread > _WIDEST_TIE:
        return [html.Strong("No clear best"), ": too few cells or donors to tell."]
    if len(leaders) > 1:
        everyone = len(leaders) == len(names) > 2
        who = "All the pictures" if everyone else f"{', '.join(others)} and {last}"
        return [html.Strong(f"{who} tie"), " for the best."]
    points = round(100 * ranked.margin)
    lead = "1 point" if points <= 1 else f"{points} points"
    runner_up, _ = judged[ranked.runner_up]
    return [html.Strong(f"{last} separates these best"), f", {lead} ahead of {runner_up}."]


def verdict_line(context: Context, card: Card) -> Markup:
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
