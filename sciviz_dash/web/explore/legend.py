"""The right panel: one legend for all plots, and the selection."""

import numpy as np
from dash import html

from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.basis.second_file import second_labels
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.exhibits.colourings import class_groups, column_classes, groups_for
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import projected, selected
from sciviz_dash.session import edits
from sciviz_dash.session.commands.data import re_embed
from sciviz_dash.session.commands.gating import is_gate
from sciviz_dash.session.commands.labels import predict_labels, show_all_classes
from sciviz_dash.session.commands.navigation import enlarge, set_screen
from sciviz_dash.session.commands.selecting import clear_selection, colour_by, select_classes
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import (
    Markup,
    as_gradient,
    block,
    button,
    hint,
    link,
    row,
    swatch,
    toggle,
)
from sciviz_dash.web.explore import gates

_COMBINING = {"new": "New", "add": "Add", "subtract": "Subtract"}
_CLASSES_LISTED = 3


def legend(context: Context) -> Markup:
    labels = context.state.labels
    groups = groups_for(context, context.state.colouring, context.views[context.focus.id])
    if not groups.title:
        return [*gates.tree(context), html.H2("Legend"), hint("These cells have no labels yet.")]
    parts = gates.tree(context)
    if groups.span:
        gradient = as_gradient(groups.colours)
        parts.append(html.H2(groups.title, className="verbatim"))
        parts.append(html.Div(className="ramp", style={"background": gradient}))
        parts.append(block("ends", *(html.Span(f"{end:.3g}") for end in groups.span)))
        parts.append(link("Colour by labels", colour_by(BY_LABELS)) if labels else None)
    if column := column_classes(context, context.state.colouring):
        parts += _classes(groups, column, column.name)
    elif labels:
        parts += _classes(class_groups(context), labels, None)
    parts += _second_file(context)
    if labels and labels.hidden:
        parts.append(link(f"{len(labels.hidden)} hidden: show all", show_all_classes()))
    if labels and class_groups(context).codes.min() < 0:
        help = "Give each unlabelled cell the label of the most similar cells, with a confidence"
        parts.append(link("Predict missing labels", predict_labels(), help))
    return parts


def _classes(groups: Groups, labels: Labels, column: str | None) -> list[Markup]:
    sizes = np.bincount(groups.codes + 1)
    entries = [
        button(
            _entry(groups, code, f"{sizes[code + 1]:,}"),
            select_classes(column, (labels.ids[code] if code >= 0 else None,)),
            f"Select {groups.name(code)}. Shift adds; Alt subtracts.",
            "entry",
        )
        for code in sorted((np.flatnonzero(sizes) - 1).tolist(), key=lambda code: code < 0)
    ]
    return [html.H2(groups.title, className="verbatim"), block("entries", *entries)]


def _second_file(context: Context) -> list[Markup]:
    """Make the legend's entries for a second file: its mark, and classes that the first lacks."""
    state = context.state
    if state.second_file is None:
        return []
    rows = context.need(projected(context.data, state.second_file)).rows
    title = state.but(source=state.second_file).title
    entries = [(title, len(rows))]
    if theirs := second_labels(context, state, INK):
        sizes = np.bincount(theirs.codes[rows] + 1, minlength=len(theirs.classes) + 1)[1:]
        known = state.labels.classes if state.labels else ()
        own = zip(theirs.classes, sizes.tolist(), strict=True)
        entries += [(f"of which {name}", size) for name, size in own if size and name not in known]
    return [
        block(
            "entry",
            html.Span("◆"),
            html.Span(name, className="name"),
            html.Span(f"{size:,}", className="count"),
        )
        for name, size in entries
    ]


def _entry(groups: Groups, code: int, amount: str) -> list[html.Span]:
    name = html.Span(groups.name(code), className="name")
    return [swatch(groups.colour(code)), name, html.Span(amount, className="count")]


def selection(context: Context) -> Markup:
    chosen = context.need(selected(context.data, context.state.selection))
    if chosen is None:
        return hint("Each dot is a cell. Draw around some, or click a name, to select.")
    count = np.count_nonzero(chosen)
    filtered = np.count_nonzero(edits.selected_cells(context, context.state)) - count
    makeup = []
    if context.state.labels:
        groups = class_groups(context)
        sizes = np.bincount(groups.codes[chosen] + 1)
        codes = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)] - 1
        for code in codes[:_CLASSES_LISTED]:
            makeup.append(html.Li(_entry(groups, code, f"{sizes[code + 1] / count:.0%}")))
        if len(codes) > _CLASSES_LISTED:
            makeup.append(html.Li(f"and {len(codes) - _CLASSES_LISTED} more"))
    help = "What the next lasso or click does. Shift adds; Alt subtracts."
    modes = [
        toggle(name, set_screen("combine", key), context.screen.combine == key, help)
        for key, name in _COMBINING.items()
    ]
    total = html.Strong(counted(int(count), "cell"), className="total")
    return block(
        "section",
        row(total, html.Span("selected"), link("Clear", clear_selection(), "Escape")),
        hint(f"A new name also goes to {filtered:,} filtered-out cells.") if filtered else None,
        hint("Name them to make a gate.") if is_gate(context) else None,
        html.Ul(makeup, className="makeup"),
        block("segments", *modes),
        row(
            button("Markers", enlarge(None, "markers"), "What sets these cells apart", "primary"),
            button("Re-embed", re_embed(), "Redraw the pictures from only these cells"),
        ),
    )
