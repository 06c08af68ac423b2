"""A row for each class, with a box for its name.

Nothing here waits for a slow result, so the boxes stay while the user types. Tab goes from box to
box; what the pointer can do within a row, the keyboard does from the menus above the table.
"""

from functools import partial
from typing import Any

import numpy as np
from dash import html

from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.errors import counted
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.data import class_codes, features
from sciviz_dash.queries.results import Failed, Ready
from sciviz_dash.session.commands import cell_types as commands
from sciviz_dash.session.commands.labels import (
    NEIGHBOURS_CLASS,
    find_clusters,
    predict_labels,
    rename_class,
    show_all_classes,
)
from sciviz_dash.session.commands.navigation import toggle_drawer
from sciviz_dash.session.commands.selecting import colour_by_feature
from sciviz_dash.session.context import Context
from sciviz_dash.web.cell_types import suggesting, support
from sciviz_dash.web.controls import (
    Markup,
    attributes,
    block,
    button,
    command_menu,
    hint,
    link,
    menu,
    options,
    or_none,
    row,
    swatch,
    text_box,
)
from sciviz_dash.web.label_menu import label_menu
from sciviz_dash.web.tiles import Content

_MARKERS = 8


def title(context: Context) -> str:
    labels = context.state.labels
    return labels.noun.capitalize().plural if labels else "Clusters"


def tools(context: Context) -> list[Markup]:
    return [
        label_menu(context, "Labels to name"),
        button("Cluster…", toggle_drawer("clusters"), "Find more clusters, or fewer"),
        suggesting.start(context) if context.state.labels else None,
    ]


def overview(context: Context) -> Content:
    labels = context.state.labels
    start = button("Find clusters", find_clusters(None), kind="primary")
    if labels is None:
        words = html.P(
            "These cells have no labels yet. Cluster them, then name each cluster by its markers."
        )
        return Content(body=block("obstacle", words, row(start)))
    sizes = np.bincount(context.need(class_codes(context.data, labels.packed)) + 1)
    codes = np.flatnonzero(sizes[1:]).tolist()
    clues = {"Top markers": _markers(context, labels, codes)}
    if suggested := suggesting.cells(context, labels, codes):
        clues["Suggested name"] = suggested
    # Each is a class in the style sheet, a heading, and its cells.
    columns: list[tuple[str, Any, list[Any] | None]] = [
        ("named", "Name", [_name(labels, code) for code in codes]),
        ("size", "Cells", [f"{sizes[code + 1]:,}" for code in codes]),
        ("samples", "In samples", support.spread(context, labels, codes)),
        ("support", "Distinct?", support.support(context, labels, codes)),
        ("", _side_by_side(*clues), [*map(_side_by_side, *clues.values())]),
    ]
    shown = [(kind, title, cells) for kind, title, cells in columns if cells]
    rows = []
    for at, code in enumerate(codes):
        marked = labels.ids[code] == context.screen.marked_class
        mark = commands.mark_class(None if marked else labels.ids[code])
        cells = [html.Td(own[at], className=kind) for kind, _, own in shown]
        rows.append(html.Tr(cells, className="marked" if marked else "", **attributes(mark)))
    headings = html.Tr([html.Th(title, className=kind) for kind, title, _ in shown])
    above = [_editing(context, labels, codes, int(sizes[0])), suggesting.summary(context)]
    if labels.of_samples:
        caution = hint("These labels describe whole samples. To name cell types, cluster first.")
        above[0] = block("editing", caution, start)
    return Content(
        block("words", *above), body=html.Table([html.Thead(headings), html.Tbody(rows)])
    )


def _side_by_side(*parts: Markup) -> Markup:
    """Set parts side by side, or one above the other where the table is narrow."""
    return block("clues", *(block("clue", part) for part in parts))


def _name(labels: Labels, code: int) -> Markup:
    name = labels.classes[code]
    box = text_box(f"Name of {name}", name, partial(rename_class, labels.ids[code]), title=name)
    return block("naming", swatch(labels.colours[code]), box)


def _markers(context: Context, labels: Labels, codes: list[int]) -> list[Markup]:
    profiles = context.get(queries.profiles(context.data, labels.packed))
    if not isinstance(profiles, Ready):
        return [html.Small("" if isinstance(profiles, Failed) else "Finding…") for _ in codes]
    names = context.need(features(context.data)).expression.names

    def marker(name: str) -> Markup:
        return button(name, colour_by_feature(name), f"Colour by {name}", "link", tabIndex=-1)

    return [
        block("one-line", *map(marker, names[ranked[:_MARKERS]]))
        if len(ranked)
        else html.Small("None stands out")
        for ranked in profiles.value.ranked
    ]


def _editing(context: Context, labels: Labels, codes: list[int], n_unlabelled: int) -> Markup:
    """Make the controls that split, merge and re-embed the marked class."""
    names = {labels.ids[code]: labels.classes[code] for code in codes}
    marked = context.screen.marked_class if context.screen.marked_class in names else None
    parts: list[Markup] = [
        menu(
            "Group to split or merge",
            or_none(f"Choose a {labels.noun}", names),
            marked,
            commands.mark_class,
        )
    ]
    if marked is None:
        parts.append(
            hint("to split or merge it. To name one, read its top markers and type over its name.")
        )
    else:
        others = {other: name for other, name in names.items() if other != marked}
        merges = options(others, partial(commands.merge_class, marked))
        parts.append(
            button("Split", commands.split_class(marked), "Divide it into smaller clusters")
        )
        parts.append(command_menu("Merge into", {None: "Merge into…", **merges}, None))
        help = "Zoom in: redraw only its cells, with variable genes and clusters of their own"
        parts.append(button("Re-embed", commands.re_embed_class(marked), help))
    if n_unlabelled:
        parts.append(hint(f"No label: {counted(n_unlabelled, 'cell')}."))
        parts.append(link(NEIGHBOURS_CLASS, predict_labels(), "By a vote of the nearest cells"))
    if context.state.subset:
        parts.append(hint("Names also go to cells that are not re-embedded.", "caution"))
    if labels.hidden:
        parts.append(link(f"{len(labels.hidden)} hidden: show all", show_all_classes()))
    return block("editing", *parts)
