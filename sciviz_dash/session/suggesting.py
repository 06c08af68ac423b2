"""The names that a list of markers or a reference suggests for the classes."""

import re

from sciviz_dash.analysis.naming import Suggestion
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.io.marker_columns import Role
from sciviz_dash.io.marker_table import MarkerTable
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.views import MarkerFile, Origin, Source, StarterList
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State

_NUMBERED = re.compile(r"((sub-)?cluster[ _]?|c)?[\d.]+", re.IGNORECASE)
_USES: dict[Role, str] = {
    "types": "types from",
    "markers": "markers from",
    "negative": "absent ones from",
}


def origin_of(state: State) -> Origin | None:
    return StarterList() if state.starter_list else state.marker_lists or state.reference


def required_origin(state: State) -> Origin:
    if origin := origin_of(state):
        return origin
    raise UserError("Give a list of markers or a labelled data set to suggest names from.")


def suggestions(context: Context) -> dict[int, Suggestion]:
    """Give each class's suggestion, by its code. A class that fits no list has none."""
    labels = context.state.required_labels()
    origin = required_origin(context.state)
    return context.need(queries.suggestions(context.data, labels.packed, origin))


def sure_offers(context: Context) -> tuple[tuple[str, str], ...]:
    """List the id and the name for each numbered class that clearly fits a type."""
    labels = context.state.required_labels()
    return tuple(
        (labels.ids[code], suggestion.name)
        for code, suggestion in suggestions(context).items()
        if suggestion.is_sure and is_free_to_name(labels, labels.ids[code], suggestion.name)
    )


def is_free_to_name(labels: Labels, class_id: str, name: str) -> bool:
    """Tell whether naming a class would neither replace a name nor add cells to a named class."""
    is_numbered = _NUMBERED.fullmatch(labels.classes[labels.code_of(class_id)])
    return bool(is_numbered) and name not in labels.classes


def unsettled(context: Context) -> list[Role]:
    """Name what the user has yet to choose: another tissue's types may fit by chance."""
    origin = required_origin(context.state)
    if not isinstance(origin, MarkerFile):
        return []
    filters = context.need(queries.marker_filters(context.data, origin))
    return [role for role, own in filters.items() if own.chosen is None]


def summary(context: Context) -> str:
    """Say what the classes were matched with, and how it was read."""
    origin = required_origin(context.state)
    guide = context.need(queries.guide(context.data, origin))
    types = counted(len(guide.lists), "cell type")
    if isinstance(origin, StarterList):
        return f"Matched with {types} in the starter list. {guide.note}"
    if isinstance(origin, Source):
        return f"Matched with {types} in {origin.files[0].name}. {guide.note}".strip()
    columns = _columns_used(context.need(queries.marker_table(context.data, origin)))
    words = f"Matched with {types} in {origin.name}{columns}. {guide.note}".strip()
    if roles := unsettled(context):
        words += f" It covers more than one {' and '.join(roles)}: choose yours."
    return words


def _columns_used(table: MarkerTable) -> str:
    if not table.has_headings:
        return ""
    phrases = [
        f"{words} {listed((table.headings[at] or f'column {at + 1}' for at in places), 2)}"
        for role, words in _USES.items()
        if (places := table.having(role))
    ]
    return f": {', '.join(phrases)}" if phrases else ", a column for each"
