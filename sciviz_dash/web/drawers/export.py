"""Choosing what to export."""

from functools import partial

from sciviz_dash.api.script.download import export_script
from sciviz_dash.basis.study_settings import has_quality
from sciviz_dash.exports import exporting
from sciviz_dash.exports.tables import TABLES
from sciviz_dash.queries.data import dataset
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, button, choice, hint, row, section
from sciviz_dash.web.figure.listing import charts_on_screen


def export(context: Context) -> Markup:
    return [charts_on_screen(context), _data(context), _reproduce(context)]


def _data(context: Context) -> Markup:
    state = context.state
    study = context.need(dataset(state.source)).study
    comparable = len(study.values("condition")) > 1
    exists = {
        "samples": len(study.table) > 1,
        "quality": has_quality(context),
        "gates": state.gates,
        "abundance": comparable,
        "changes": comparable,
        "pathways": comparable and state.pathways,
        "panel": state.marker_panel and state.labels,
        "response": comparable,
        "selection": state.selection,
        "markers": state.selection,
        "classes": state.labels,
        "class markers": state.labels,
        "second file": state.second_file,
    }
    tables = [
        button(title, exporting.export_table(key), "As CSV")
        for key, (title, _) in TABLES.items()
        if exists.get(key, True)
    ]
    everything = button("Everything as h5ad", exporting.export_h5ad(), "For scanpy", "primary")
    return section("Data", row(*tables, everything))


def _reproduce(context: Context) -> Markup:
    titles = {card: view.title for card, view in context.views.items()}
    address = button("Copy a link", exporting.make_link(), "Opens this very view")
    return section(
        "Reproduce",
        row(button("Python script", export_script()), None if context.state.files else address),
        hint("The script repeats the whole analysis, from the original files to the figure."),
        choice("Card", titles, context.focus.id, partial(set_screen, "focus")),
        row(button("Methods paragraph", exporting.export_methods())),
    )
