"""Suggested names: where they come from, the evidence for each, and accepting them."""

from collections.abc import Sequence
from functools import partial

from dash import html

from sciviz_dash.analysis.naming import Suggestion
from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.marker_columns import Role
from sciviz_dash.io.marker_lists import EVERY
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.queries.views import MarkerFile, Origin, Source, StarterList
from sciviz_dash.session import suggesting
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cell_types as commands
from sciviz_dash.session.commands.navigation import toggle_drawer
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    command_menu,
    hint,
    icon,
    menu,
    options,
    upload,
)

_SHOWN = 5


def start(context: Context) -> Markup:
    """Offer the starter list where it can help, and from then on a file of the user's own."""
    is_suggesting = suggesting.origin_of(context.state) is not None
    if context.state.recipe.of_genes and not is_suggesting:
        help = "From a starter list of textbook markers. To use your own list, drop it here"
        return button("Suggest names", commands.suggest_from_starter_list(), help)
    words = "Use my markers…" if is_suggesting else "Suggest names…"
    help = "Choose or drop a list of each type's markers (a table or GMT), or a labelled data set"
    return upload(words, commands.suggest_from_files, help, several=True)


def summary(context: Context) -> Markup:
    """Write a line on the lists in use, with the button that accepts their names."""
    origin = suggesting.origin_of(context.state)
    if origin is None:
        return None
    ends: list[Markup] = [icon("×", commands.stop_suggesting(), "Stop suggesting names")]
    if isinstance(origin, MarkerFile):
        help = "See and change which columns hold the types and their markers"
        ends.insert(0, button("Columns…", toggle_drawer("markers"), help))
    parts = outcome(lambda: _summary(context, origin))
    if isinstance(parts, Ready):
        return block("guide", *parts.value, *ends)
    words = parts.message if isinstance(parts, Failed) else "Matching markers…"
    return block("guide", hint(words), *ends)


def filter_menus(context: Context, file: MarkerFile, roles: Sequence[Role]) -> list[Markup]:
    """Make a menu of the list's species or tissues, where it has several."""
    menus: list[Markup] = []
    for role, own in context.need(queries.marker_filters(context.data, file)).items():
        if role in roles:
            names = {EVERY: f"Every {role}", **{value: value for value in own.values}}
            entries = options(names, partial(commands.choose_marker_rows, role))
            current = None if own.chosen is None else commands.choose_marker_rows(role, own.chosen)
            question: dict[Command | None, str] = {} if current else {None: f"Which {role}?"}
            menus.append(command_menu(f"The {role} of the markers", question | entries, current))
    return menus


def cells(context: Context, labels: Labels, codes: list[int]) -> list[Markup] | None:
    origin = suggesting.origin_of(context.state)
    if origin is None:
        return None
    suggested = context.get(queries.suggestions(context.data, labels.packed, origin))
    if not isinstance(suggested, Ready):
        return [None for _ in codes]
    return [_cell(labels, code, suggested.value.get(code)) for code in codes]


def _summary(context: Context, origin: Origin) -> list[Markup]:
    words = hint(suggesting.summary(context))
    accept_all = _accept_all(context)
    if isinstance(origin, StarterList):
        return [words, accept_all]
    if isinstance(origin, Source):
        return [words, _reference_menu(context, origin), accept_all]
    if unsettled := suggesting.unsettled(context):
        # Another tissue's types may fit by chance, so Accept all waits for the answer.
        return [words, *filter_menus(context, origin, [*unsettled, "tissue"])]
    return [words, *filter_menus(context, origin, ["tissue"]), accept_all]


def _reference_menu(context: Context, reference: Source) -> Markup:
    columns = context.need(dataset(reference)).label_columns
    if len(columns) < 2:
        return None
    return menu(
        "Labels of the reference",
        {name: name for name in columns},
        context.need(queries.reference_column(reference)),
        lambda name: commands.suggest_from_reference(reference.read_with("label", name)),
    )


def _accept_all(context: Context) -> Markup:
    offers = suggesting.sure_offers(context)
    if not offers:
        return None
    help = "Name the numbered clusters that clearly fit a cell type. Those of one type are merged"
    return button(f"Accept all {len(offers)}", commands.accept_all(offers), help, "primary")


def _cell(labels: Labels, code: int, suggestion: Suggestion | None) -> Markup:
    if suggestion is None:
        return html.Small("No listed type fits")
    name = suggestion.name
    if suggestion.rivals:
        alike = [name, *suggestion.rivals]
        words = " or ".join(alike) if len(alike) == 2 else first_few(alike)
        return html.Small(f"Unclear: {words}", className="wraps", title="These fit about as well")
    accept = commands.accept_names(((labels.ids[code], labels.classes[code], name),))
    help = f"Merge this {labels.noun} into {name}" if name in labels.classes else "Accept this name"
    offer: Markup = button(name, accept, help, tabIndex=-1)
    if suggestion.closest:
        offer = name if name == labels.classes[code] else offer
        return block("closest", html.Small("Closest listed:"), offer, _difference(suggestion))
    if name == labels.classes[code]:
        offer = html.Span("✓", className="good")
    agreeing = suggestion.agreeing
    count = f"{len(agreeing)} of {suggestion.n_markers}"
    evidence = block(
        "one-line",
        *map(html.Small, [count, *agreeing[:_SHOWN]]),
        title=f"This {labels.noun} shows {count} markers of {name}: {', '.join(agreeing[:40])}",
    )
    return block("suggested", offer, evidence)


def _difference(suggestion: Suggestion) -> Markup:
    """Say how a class differs from the closest type."""
    verb = "has little" if suggestion.lacking else "has"
    markers = suggestion.lacking or suggestion.unwanted or suggestion.unexplained
    help = f"It may be a type that is not listed. It {verb} {', '.join(markers[:40])}"
    return html.Small(f"but {verb} {', '.join(markers[:3])}", title=help) if markers else None
