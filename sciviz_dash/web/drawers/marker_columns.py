"""The drawer that shows how a table of markers was understood, and changes it."""

from functools import partial

from sciviz_dash.io.marker_columns import Role
from sciviz_dash.io.marker_table import MarkerTable
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.session.commands import cell_types as commands
from sciviz_dash.session.context import Context
from sciviz_dash.web.cell_types.suggesting import filter_menus
from sciviz_dash.web.controls import Markup, choice, hint, or_none, section

_ROLES: dict[Role, str] = {
    "types": "Cell types",
    "markers": "Markers",
    "negative": "Markers that the type lacks",
    "signs": "Whether the type has or lacks the marker",
    "own list": "Markers of the type in this heading",
    "own marks": "Marks for the type in this heading",
    "score": "A score: higher is better",
    "p": "A p-value",
    "effect": "A fold change",
    "species": "Species",
    "tissue": "Tissue",
    "unused": "Not used",
}
_MOST_COLUMNS = 100


def marker_columns(context: Context) -> Markup:
    file = context.state.marker_lists
    if file is None:
        return hint("No list of markers is in use.")
    table = context.need(queries.marker_table(context.data, file))
    rows: list[Markup] = [*filter_menus(context, file, ("species", "tissue"))]
    if len(sheets := table.reading.choices.get("sheet", [])) > 1:
        names = or_none("The largest, and those like it", {sheet: sheet for sheet in sheets})
        rows.insert(0, choice("Sheet", names, file.sheet, commands.choose_marker_sheet))
    columns = [_column(table, at) for at in range(len(table.headings))[:_MOST_COLUMNS]]
    if len(table.headings) > _MOST_COLUMNS:
        columns.append(hint(f"Only the first {_MOST_COLUMNS} columns can be changed here."))
    return [
        section("Rows to use", *rows) if rows else None,
        section("What each column holds", *columns),
    ]


def _column(table: MarkerTable, at: int) -> Markup:
    fields = [field for field in table.body[at][:200].unique() if field]
    examples = " · ".join(fields[:4])
    if len(examples) > 55:
        examples = examples[:54] + "…"
    heading = table.headings[at] or f"Column {at + 1}"
    change = partial(commands.set_marker_role, at)
    return choice(heading, _ROLES, table.roles[at], change, examples or "Empty")
