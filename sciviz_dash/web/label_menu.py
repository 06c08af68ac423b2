"""The menu of label sets: the file's columns, and those that were made here."""

from sciviz_dash.queries.data import dataset
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.labels import use_column, use_own_labels
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, command_menu, options


def label_menu(context: Context, name: str, help: str = "") -> Markup:
    state = context.state
    columns = context.need(dataset(state.source)).label_columns
    groups = {
        "In the file": options({column: column for column in columns}, use_column),
        "Made here": options({own.name: own.name for own in state.own_labels}, use_own_labels),
    }
    return command_menu(name, {use_column(None): "No labels"}, labels_in_use(context), groups, help)


def labels_in_use(context: Context) -> Command:
    labels = context.state.labels
    if labels and labels.column is None:
        return use_own_labels(labels.name)
    return use_column(labels.column if labels else None)
