"""Explore in a shared file: the cards, their colours, and the scores that compare them."""

from sciviz_dash.basis.best import which_is_best
from sciviz_dash.basis.judgement import verdict_on_labels
from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.exports.share.cards import Focus, cards, remark
from sciviz_dash.exports.share.colourings import colourings
from sciviz_dash.exports.share.parcel import Parcel, about_subset
from sciviz_dash.exports.share.tiles import exhibit_tile, or_reason
from sciviz_dash.queries.data import selected
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.subjects import ask_for


def explore(parcel: Parcel, focus: Focus | None = None) -> Json:
    """Describe the view. A lesson, which has a `focus`, gives the scores' room to its text."""
    context = parcel.context
    chosen = context.need(selected(context.data, context.state.selection))
    return {
        "cards": cards(parcel, focus),
        "verdict": _on_labels(parcel),
        "genes": context.state.recipe.noun.plural,
        "selection": None if chosen is None else parcel.arrays.add(chosen[parcel.rows], "u1"),
        "subset": about_subset(parcel.n_cells),
        "scores": None if focus else or_reason(parcel, "Scores", lambda: _scores(parcel)),
        **colourings(parcel),
    }


def _on_labels(parcel: Parcel) -> Json | None:
    context = parcel.context
    said = outcome(lambda: verdict_on_labels(context, [context.focus, *context.state.cards]))
    return remark(parcel, said.value) if isinstance(said, Ready) else None


def _scores(parcel: Parcel) -> Json:
    best = "".join(which_is_best(parcel.context, parcel.context.state.cards))
    scores = exhibit_tile(parcel, ask_for("scores"))
    titles = [view.title for view in parcel.context.views.values()]
    scores["key"] = list(zip(titles, CARD_COLOURS, strict=False))
    return scores | {"about": scores["words"], "words": [parcel.said(best)]}
