"""Choosing what goes into a file to share, and seeing it before it is written."""

from functools import partial

from dash import html

from sciviz_dash.charts.spec import short
from sciviz_dash.exhibits.cells import cell_names
from sciviz_dash.exports.share import commands
from sciviz_dash.exports.share.holdings import (
    Holdings,
    comparison,
    conditions_named,
    holdings_of,
    names_of_samples,
    whole_panel,
)
from sciviz_dash.exports.share.parcel import about_subset
from sciviz_dash.io.errors import listed
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    hint,
    link,
    row,
    section,
    text_box,
    tick,
)


def share(context: TabContext) -> Markup:
    holdings = holdings_of(context, context.screen.share)
    n_cells = len(context.need(cell_names(context.data)))
    sentences = [
        f"One HTML file, titled “{context.state.title}”, with your pictures, their verdicts and "
        "their methods. Anyone can explore it in a browser, without SciViz or a network.",
        about_subset(n_cells),
        "The second file's cells are left out." if context.state.second_file else "",
    ]
    download = button("Download the file", commands.export_shared(), kind="primary")
    own = [
        block("section", *map(hint, filter(None, sentences))),
        _columns(holdings),
        _genes(context, holdings),
        _study(context, holdings),
        block("section", row(download)),
    ]
    return [_lessons(context), *own] if context.screen.lesson else [*own, _lessons(context)]


def _columns(holdings: Holdings) -> Markup:
    ticks = [
        tick(name, name in holdings.columns, partial(commands.share_column, name))
        for name in holdings.offered
    ]
    labels = holdings.labels and html.P(
        ["The labels in use, ", html.Strong(holdings.labels), ", always go in."]
    )
    advice = (
        "Tick the columns that the reader may colour the cells by. Leave patients' details "
        "unticked, and check “Also include” below for anything else that could identify them."
    )
    return section(
        "Columns",
        labels,
        block("ticks", *ticks) if ticks else None,
        hint(advice if ticks else "There are no other columns."),
    )


def _genes(context: Context, holdings: Holdings) -> Markup:
    plural = context.state.recipe.noun.plural
    added = ", ".join(holdings.genes)
    usual = (
        f"The file holds each {context.state.noun}'s top markers, the {plural} that change in "
        "Compare, and well-known markers, as far as there is room."
    )
    if context.state.labels is None:
        usual = f"The file holds the {plural} that follow the main trends, and well-known markers."
    listing: Markup = hint(usual)
    if panel := whole_panel(context):
        summary = html.Summary(f"All {len(panel)} {plural} go in, if there is room.")
        listing = html.Details([summary, f" {', '.join(panel)}."], className="hint")
    adding = text_box(f"More {plural}", added, commands.share_genes, "Add others by name…")
    return section(plural.capitalize(), listing, adding)


def _study(context: Context, holdings: Holdings) -> Markup:
    """Make the ticks of whatever else could tell of a patient, each with what it would reveal."""
    parts: list[Markup] = []
    if contrast := comparison(context):
        wanted = holdings.contrast is not None
        parts += [
            tick("Compare's tables and charts", wanted, partial(commands.share_part, "compare")),
            hint(
                f"They show {conditions_named(contrast)}, and each donor as a point. They also "
                "name any column that was allowed for, or that follows the condition."
            ),
        ]
    if names := names_of_samples(context):
        change = partial(commands.share_part, "sample_names")
        parts += [
            tick("Names of samples, donors and batches", holdings.sample_names, change),
            hint(f"In charts and verdicts: {listed(names, 2)}."),
        ]
    first_id = context.need(cell_names(context.data))[0]
    parts += [
        tick("Cell ids", holdings.cell_ids, partial(commands.share_part, "cell_ids")),
        hint(f"Shown when a cell is pointed at, such as “{short(first_id, 40)}”."),
    ]
    return section("Also include", *parts)


def _lessons(context: TabContext) -> Markup:
    lessons = context.workspace.options.lessons
    open_first = sorted(lessons, key=lambda key: key != context.screen.lesson)
    keys = open_first[:1] if context.screen.lesson in lessons else open_first
    links = [link(lessons[key].title, commands.export_lesson(key)) for key in keys]
    about = hint("Students then need no set-up. The file holds an example, and none of your data.")
    return section("Share a lesson", about, *links)
