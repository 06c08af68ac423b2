"""Topics on features: a method's loadings, and a selection's markers."""

from dataclasses import replace

import numpy as np
import pandas as pd
from dash import html

from sciviz_dash.charts import features as charts
from sciviz_dash.charts.colours import INK, MUTED
from sciviz_dash.charts.spec import Chart
from sciviz_dash.exports import tables
from sciviz_dash.methods.extras import Elbow, Loadings
from sciviz_dash.queries.data import feature_values, features, selected
from sciviz_dash.queries.findings import correlates
from sciviz_dash.queries.pictures import picture
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import set_card
from sciviz_dash.session.commands.navigation import set_screen, sort_markers
from sciviz_dash.session.commands.selecting import colour_by_feature
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import MarkerOrder
from sciviz_dash.web.controls import Markup, button, choice, link, or_none, table, tick
from sciviz_dash.web.details.panel import Panel
from sciviz_dash.web.explore.colourings import groups_for
from sciviz_dash.web.explore.plots import axis_titles

_LISTED = 40
_MOST_VIOLINS = 16
_COLUMNS: dict[MarkerOrder, tuple[str, str]] = {
    "feature": ("Feature", "Click one to colour every plot by it"),
    "effect": ("Effect", "Cohen's d: the difference of means, in standard deviations"),
    "difference": ("Difference", "Of the means, after normalising"),
    "detected": ("Detected", "Share above zero: in the selection, and in the others"),
    "adjusted_p": ("Adjusted p", "Welch's t-test, adjusted by Benjamini–Hochberg"),
}


def loadings_tools(context: Context) -> list[Markup]:
    card = context.focus
    words = "Draw as arrows on the plot"
    return [tick(words, card.arrows, lambda on: set_card(card.id, "arrows", on))]


def loadings(context: Context) -> Panel:
    view = context.views[context.focus.id]
    found = context.need(picture(view))
    enlarged = context.screen.enlarged
    chart = charts.loading_bars(
        found.extra(Loadings).weights[:, list(view.axes)],
        context.need(features(context.data)).names,
        axis_titles(view, found),
        most=20 if enlarged else 12,
    )
    body = None
    if view.entry.offers(Elbow) and enlarged:
        closest = context.need(correlates(context.data, found.extra(Elbow).chosen))
        rows = [[_colour_link(name), words] for name, words in closest.items()]
        body = table(["Chosen marker", "Most correlated with it (r)"], rows)
    chart = replace(chart, on_click=with_blank(colour_by_feature))
    return Panel("The features that weigh most on the axes.", chart, body=body)


def markers_tools(context: Context) -> list[Markup]:
    labels = context.state.labels
    if labels is None:
        return []
    rivals = or_none("All other cells", dict(zip(labels.ids, labels.classes, strict=True)))
    current = context.screen.versus if context.screen.versus in rivals else None
    return [choice("The selection against", rivals, current, lambda c: set_screen("versus", c))]


def markers(context: Context) -> Panel:
    found = tables.markers(context)
    caption = f"The first {min(_LISTED, len(found))} of {len(found):,} features; Export has all."
    if "adjusted_p" not in found:
        caption += " No p-values, because this group was drawn from these same features."
    colouring = context.state.colouring
    coloured = colouring.kind == "feature" and colouring.name in found.index
    chart = _violins(context, colouring.name if coloured else found.index[0])
    return Panel(caption, chart, body=_marker_table(context, found))


def _marker_table(context: Context, found: pd.DataFrame) -> html.Table:
    screen = context.screen
    columns = [key for key in _COLUMNS if key in (*found, "feature")]
    order = screen.marker_order if screen.marker_order in columns else "effect"
    rising = (order in ("feature", "adjusted_p")) != screen.marker_reversed
    # Sorting by name is for finding one among the best, not for listing the alphabet.
    pool = found.head(_LISTED) if order == "feature" else found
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
            *([_p_value(marker.adjusted_p)] if "adjusted_p" in found else []),
        ]
        for marker in listed.itertuples()
    ]
    return table(headings, rows, [colour_by_feature(name) for name in listed.index])


def _violins(context: Context, name: str) -> Chart:
    values = context.need(feature_values(context.data, name))
    chosen = context.need(selected(context.data, context.state.selection))
    assert chosen is not None
    others = values[~chosen]
    groups = groups_for(context).at(np.flatnonzero(~chosen))
    layers = sorted(groups.layers(), key=lambda layer: layer[0])
    parts = [(groups.name(code), groups.colour(code), others[cells]) for code, cells in layers]
    if context.state.labels is None or len(parts) > _MOST_VIOLINS:
        parts = [("Others", MUTED, others)]
    return charts.violins(name, [("Selected", INK, values[chosen]), *parts])


def _colour_link(name: str) -> html.Button:
    return link(name, colour_by_feature(name), "Colour by it")


def _p_value(p: float) -> str:
    if p < 1e-300:
        return "< 1e-300"
    return f"{p:.1e}" if p < 0.001 else f"{p:.3f}"
