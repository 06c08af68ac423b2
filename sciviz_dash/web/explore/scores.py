"""How good the pictures are: each card's verdict, and the bars that compare the cards."""

from functools import partial

from dash import html

from sciviz_dash.analysis.ranking import Ranking, rank
from sciviz_dash.analysis.scores import MAX_CELLS, SCORES
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.charts.scores import HELD_OUT, CardScores, score_bars
from sciviz_dash.charts.spec import Chart
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import features
from sciviz_dash.queries.query import Query, Work, query
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.queries.views import Input
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.context import Context
from sciviz_dash.session.sheet import Subject
from sciviz_dash.web.controls import Markup, block, button, folded, link, swatch
from sciviz_dash.web.explore.cards import plot_of
from sciviz_dash.web.figure.adding import add_button

_SIGNS = {"good": "✓", "mixed": "!", "bad": "✕", "unsure": "?"}
# Past this many cells, distances are compared for a sample of the pairs.
_MOST_EXACT = 316
_WIDEST_TIE = 0.1
_COMPARING = "Comparing the pictures…"
_NONE_SUPPORTED = "No picture here shows a supported separation."


@query("instant")
def _ranking(work: Work, data: Input, verdicts: tuple[Query[Verdict], ...]) -> Ranking:
    return rank([work.need(verdict).picture for verdict in verdicts])


def best_picture(context: Context) -> Markup:
    """One sentence on which card to use for these labels."""
    labels = context.state.labels
    if labels is None:
        return "With labels, this says which picture separates them best."
    cards = context.state.cards
    judgements = [outcome(partial(judgement, context, card)) for card in cards]
    if any(isinstance(found, Pending) for found in judgements):
        return _COMPARING
    if not any(isinstance(found, Ready) and found.value.supported for found in judgements):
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
    ranking = context.need(_ranking(context.data, tuple(verdict for _, verdict in judged)))
    *others, last = leaders = [judged[position][0] for position in ranking.leaders]
    if ranking.spread > _WIDEST_TIE:
        return [html.Strong("No clear best"), ": too few cells or donors to tell."]
    if len(leaders) > 1:
        everyone = len(leaders) == len(names) > 2
        who = "All the pictures" if everyone else f"{', '.join(others)} and {last}"
        return [html.Strong(f"{who} tie"), " for the best."]
    points = round(100 * ranking.margin)
    lead = "1 point" if points <= 1 else f"{points} points"
    runner_up, _ = judged[ranking.runner_up]
    return [html.Strong(f"{last} separates these best"), f", {lead} ahead of {runner_up}."]


def verdict_line(context: Context, card: Card) -> Markup:
    if context.state.labels is None or not isinstance(plot_of(context, card), Ready):
        return None
    judged = outcome(lambda: judgement(context, card))
    explain = enlarge(card.id, "verdict")
    if isinstance(judged, Pending):
        return html.Span("Checking whether the separation is real…", className="waiting")
    if isinstance(judged, Failed):
        # The details have the settings that may be the cause.
        return button(judged.message, explain, judged.message, "waiting")
    found = judged.value
    sign = html.Span(_SIGNS[found.tone], className="sign")
    lines = html.Span([html.Strong(found.grade), html.Span(found.figures)], className="lines")
    evidence = block(
        "evidence",
        link("Shuffled", enlarge(card.id, "shuffled"), "The same picture from random labels"),
        link("Held-out", enlarge(card.id, "held_out"), "Where the hidden cells landed"),
    )
    return [button([sign, lines], explain, found.words, found.tone), evidence]


def bars(context: Context) -> Chart:
    """Labels that came from the features have no held-out score, so another stands in."""
    labels = context.state.labels
    first = [] if labels is None else ["silhouette" if labels.derived else HELD_OUT]
    cards = [_card_scores(context, card) for card in context.state.cards]
    return score_bars(cards, [*first, "knn", "cpd"])


def all_bars(context: Context) -> Chart:
    cards = [_card_scores(context, card) for card in context.state.cards]
    return score_bars(cards, [HELD_OUT, *SCORES], symbols=True)


def _card_scores(context: Context, card: Card) -> CardScores:
    view = context.views[card.id]
    labels = context.state.labels
    derived = bool(labels and labels.derived)
    # Nobody knows what a stored picture saw.
    inflated = derived or view.sees_labels or not card.entry.refittable
    scores = context.get(findings.scores(view, context.state.packed_labels))
    if not isinstance(scores, Ready):
        return CardScores(view.title, inflated, {}, None)
    if labels is None or derived:
        reason = "These labels came from the features." if derived else "There are no labels."
        return CardScores(view.title, inflated, scores.value, reason)
    judged = context.get(context.state.verdict_on(card))
    if isinstance(judged, Pending):
        return CardScores(view.title, inflated, scores.value, None)
    held_out = judged.value if isinstance(judged, Ready) else judged.message
    return CardScores(view.title, inflated, scores.value, held_out)


def about(context: Context) -> str:
    found = context.need(features(context.data))
    sample = ", estimated" if len(found.rows) > _MOST_EXACT else ""
    if len(found.rows) > MAX_CELLS:
        sample += f" from {MAX_CELLS:,} cells"
    return (
        f"Each picture against {found.space_name}{sample}; longer is better. Hatched bars are "
        "inflated: a method that sees the labels raises them, even for random labels."
    )


def caption(context: Context) -> Markup:
    return [
        html.H2("Scores"),
        folded("?", "About the scores", [about(context)]),
        link("All scores", enlarge(None, "scores")),
        add_button(Subject(kind="scores"), "the scores"),
    ]


def key(context: Context) -> Markup:
    return [
        html.Span([swatch(colour), view.title])
        for colour, view in zip(CARD_COLOURS, context.views.values(), strict=False)
    ]
