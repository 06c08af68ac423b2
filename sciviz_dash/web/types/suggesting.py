"""Suggested names: where they come from, the evidence for each, and accepting them."""

import re

from dash import html

from sciviz_dash.analysis.naming import Suggestion
from sciviz_dash.analysis.verdict import first_few
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.errors import counted
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cell_types as commands
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, button, hint, icon, menu, upload

_NUMBERED = re.compile(r"((sub-)?cluster[ _]?|c)?[\d.]+", re.IGNORECASE)
_SHOWN = 5


def start() -> Markup:
    help = "Choose or drop a list of each type's markers (a table or GMT), or a labelled data set"
    return upload("Suggest names…", commands.suggest_from_files, help, several=True)


def origin_of(context: Context) -> File | Source | None:
    return context.state.marker_lists or context.state.reference


def summary(context: Context, labels: Labels) -> Markup:
    """A line on the lists in use, with the button that accepts their names."""
    origin = origin_of(context)
    if origin is None:
        return None
    stop = icon("×", commands.stop_suggesting(), "Stop suggesting names")
    found = outcome(lambda: _summary(context, labels, origin))
    if isinstance(found, Ready):
        return block("guide", *found.value, stop)
    words = found.message if isinstance(found, Failed) else "Matching markers…"
    return block("guide", hint(words), stop)


def cells(context: Context, labels: Labels, codes: list[int]) -> list[Markup] | None:
    origin = origin_of(context)
    if origin is None:
        return None
    found = context.get(queries.suggestions(context.data, labels.packed, origin))
    if not isinstance(found, Ready):
        return [None for _ in codes]
    return [_cell(labels, code, found.value.get(code)) for code in codes]


def _summary(context: Context, labels: Labels, origin: File | Source) -> list[Markup]:
    guide = context.need(queries.guide(context.data, origin))
    found = context.need(queries.suggestions(context.data, labels.packed, origin))
    file = origin if isinstance(origin, File) else origin.files[0]
    types = counted(len(guide.lists), "type")
    parts: list[Markup] = [hint(f"Matched with {types} in {file.name}. {guide.note}".strip())]
    if (
        isinstance(origin, Source)
        and len(columns := context.need(dataset(origin)).label_columns) > 1
    ):
        parts.append(
            menu(
                "Labels of the reference",
                {name: name for name in columns},
                context.need(queries.reference_column(origin)),
                lambda name: commands.suggest_from_reference(origin.read_with("label", name)),
            )
        )
    new = {
        code: suggestion.name
        for code, suggestion in found.items()
        if not suggestion.rivals and suggestion.name != labels.classes[code]
    }
    # While some classes are only numbered, the names that the user gave the others are kept.
    unnamed = {
        code: name for code, name in new.items() if _NUMBERED.fullmatch(labels.classes[code])
    }
    if offered := unnamed or new:
        words = f"Accept {'all ' if offered == new else 'for the unnamed '}{len(offered)}"
        accept = _accept(labels, offered)
        parts.append(button(words, accept, "Classes that get the same name are merged", "primary"))
    return parts


def _accept(labels: Labels, names: dict[int, str]) -> Command:
    offers = [(labels.ids[code], labels.classes[code], name) for code, name in names.items()]
    return commands.accept_names(tuple(offers))


def _cell(labels: Labels, code: int, suggestion: Suggestion | None) -> Markup:
    if suggestion is None:
        return html.Small("No list fits")
    name = suggestion.name
    if suggestion.rivals:
        alike = [name, *suggestion.rivals]
        words = " or ".join(alike) if len(alike) == 2 else first_few(alike)
        return html.Small(f"Unclear: {words}", className="wraps", title="These fit about as well")
    agreeing = suggestion.agreeing
    count = f"{len(agreeing)} of {suggestion.n_markers}"
    evidence = block(
        "one-line",
        *map(html.Small, [count, *agreeing[:_SHOWN]]),
        title=f"This class shows {count} markers of {name}: {', '.join(agreeing[:40])}",
    )
    if name == labels.classes[code]:
        return block("suggested", html.Span("✓", className="good"), evidence)
    accept = _accept(labels, {code: name})
    return block("suggested", button(name, accept, "Accept this name", tabIndex=-1), evidence)
