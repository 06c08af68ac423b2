"""Details on features: a method's loadings, and a selection's markers."""

from functools import partial
from typing import cast

import pandas as pd
from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.markers import selection_markers
from sciviz_dash.charts.study import p_text
from sciviz_dash.methods.extras import Elbow, Loadings
from sciviz_dash.methods.parameters import FeatureNames
from sciviz_dash.queries.data import features
from sciviz_dash.queries.findings import correlates
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.studies import study
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import mark_feature, set_card
from sciviz_dash.session.commands.navigation import set_screen, sort_markers
from sciviz_dash.session.commands.selecting import colour_by_feature
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import MarkerOrder
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    choice,
    link,
    or_none,
    table,
    tick,
    toggle,
)
from sciviz_dash.web.explore.parameters import control
from sciviz_dash.web.tiles import Content, captioned, plot_of

_LISTED = 40
_COLUMNS: dict[MarkerOrder, tuple[str, str]] = {
    "feature": ("Name", "Click one to colour every plot by it"),
    "effect": ("Effect", "Cohen's d: the difference of means, in standard deviations"),
    "difference": ("Difference", "The selection's mean less the others', after normalising"),
    "detected": (
        "Detected",
        "Cells in which it is above zero: of the selection, and of the others",
    ),
    "adjusted_p": ("Adjusted p", "Welch's t-test, adjusted by Benjamini–Hochberg"),
}


def loadings_tools(context: Context) -> list[Markup]:
    card = context.focus
    arrows = tick("Draw as arrows on the plot", card.arrows, partial(set_card, card.id, "arrows"))
    lists = [p for p in card.entry.parameters if isinstance(p, FeatureNames)]
    return [arrows, *(control(context, card, parameter) for parameter in lists)]


def loadings(context: Context) -> Content:
    card = context.focus
    plot = plot_of(context, ask_for("loadings"), on_click=with_blank(colour_by_feature))
    if not (card.entry.offers(Elbow) and context.screen.enlarged):
        return captioned(plot)
    fitted = context.need(picture(context.views[card.id]))
    weights = fitted.extra(Loadings).weights[:, list(card.axes)]
    names = context.need(features(context.data)).names
    chosen = fitted.extra(Elbow).chosen
    closest = context.need(correlates(context.data, chosen))
    rows = [
        [
            _colour_link(names[feature]),
            *(f"{weight:.2f}" for weight in weights[feature]),
            html.Small(closest[names[feature]], className="wraps"),
            _pin_or_ban(card, names[feature]),
        ]
        for feature in chosen
    ]
    headings = ["Marker", *fitted.axis_names, "Could stand in (correlation)", "Keep?"]
    return captioned(plot, table(headings, rows))


def _pin_or_ban(card: Card, name: str) -> Markup:
    pinned = name in cast(tuple[str, ...], card.values["pinned"])
    pin = mark_feature(card.id, name, None if pinned else "pinned")
    ban = mark_feature(card.id, name, "banned")
    return block(
        "segments",
        toggle("Pin", pin, pinned, f"Keep {name} in every panel"),
        button("Ban", ban, f"Search again without {name}"),
    )


def markers_tools(context: Context) -> list[Markup]:
    labels = context.state.labels
    if labels is None:
        return []
    rivals = or_none("All other cells", dict(zip(labels.ids, labels.classes, strict=True)))
    current = context.screen.versus if context.screen.versus in rivals else None
    return [choice("The selection against", rivals, current, lambda c: set_screen("versus", c))]


def markers(context: Context) -> Content:
    ranked = selection_markers(context, context.screen.versus)
    advice = (
        f"The top {min(_LISTED, len(ranked))} of {context.state.recipe.noun.counted(len(ranked))} "
        "for the selected cells. Click one to colour the pictures by it; Export has them all. "
        "“Detected” is in these cells, then in the others."
    )
    if "adjusted_p" not in ranked:
        advice += f" No p-values, because {_why_no_test(context)}."
    plot = plot_of(context, ask_for("selection_marker"))
    return Content(advice, [plot], _marker_table(context, ranked))


def _why_no_test(context: Context) -> str:
    labels = context.state.labels
    if labels and not labels.derived and len(context.need(study(context.data)).table) > 1:
        return "cells are not independent replicates here. To test conditions, use Compare"
    return f"these cells were picked by the same {context.state.recipe.noun.plural}"


def _marker_table(context: Context, ranked: pd.DataFrame) -> html.Table:
    screen = context.screen
    columns = [key for key in _COLUMNS if key in (*ranked, "feature")]
    order = screen.marker_order if screen.marker_order in columns else "effect"
    rising = (order in ("feature", "adjusted_p")) != screen.marker_reversed
    # Sorting by name is for finding one among the best, not for listing the alphabet.
    pool = ranked.head(_LISTED) if order == "feature" else ranked
    listed = pool.sort_values(order, ascending=rising, kind="stable").head(_LISTED)
    headings = []
    for key in columns:
        title, help = _COLUMNS[key]
        if key == order:
            title += " ↑" if rising else " ↓"
        sort = sort_markers(key, key == order and not screen.marker_reversed)
        headings.append(button(title, sort, help, "sort"))
    rows = [
        [
            _colour_link(marker.Index),
            f"{marker.effect:.2f}",
            f"{marker.difference:.2f}",
            f"{marker.detected:.0%} / {marker.detected_in_others:.0%}",
            *([p_text(marker.adjusted_p)] if "adjusted_p" in ranked else []),
        ]
        for marker in listed.itertuples()
    ]
    return table(headings, rows, [colour_by_feature(name) for name in listed.index])


def _colour_link(name: str) -> html.Button:
    return link(name, colour_by_feature(name), "Colour by it")
