"""The left panel: data, labels, features, methods and colour."""

from collections.abc import Callable
from functools import partial

from dash import html

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.io.annotations import MAX_CLASSES
from sciviz_dash.io.errors import counted
from sciviz_dash.methods import catalogue
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.large import index_of_genes
from sciviz_dash.queries.results import Failed, Pending
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cards import compare_with, tick_method, use_published_methods
from sciviz_dash.session.commands.labels import use_column
from sciviz_dash.session.commands.navigation import run_again, toggle_drawer
from sciviz_dash.session.commands.selecting import colour_by, colour_by_feature
from sciviz_dash.session.commands.works import open_files, open_source
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import TabContext
from sciviz_dash.steps.recipe import KINDS
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    command_menu,
    hint,
    link,
    menu,
    note,
    options,
    or_none,
    row,
    section,
    tick,
    upload,
)
from sciviz_dash.web.drawers.library import library_button
from sciviz_dash.web.explore.colourings import colouring_names
from sciviz_dash.web.label_menu import label_menu
from sciviz_dash.web.obstacles import progress

_NOTES_SHOWN = 3


def data(context: TabContext) -> Markup:
    example = context.state.source.sample
    names = or_none("" if example else "Examples…", {k: s.title for k, s in EXAMPLES.items()})
    words = [html.Strong("Drop or choose files"), html.Small("h5ad, 10x, FCS, CSV…")]
    return section(
        "Data",
        upload(words, open_files, "Open your own data, or a saved workspace", "drop", several=True),
        library_button(context),
        menu(
            "Examples", names, example, lambda key: open_source(Source(sample=key)) if key else None
        ),
        note(EXAMPLES[example].source) if example in EXAMPLES else None,
        link("More files", toggle_drawer("files"), "Add labels, a sample sheet or a second file"),
    )


def labels(context: Context) -> Markup:
    loaded = context.need(dataset(context.state.source))
    current = context.state.labels
    example = EXAMPLES.get(context.state.source.sample or "")
    finer = None
    if example and example.finer_labels and (current and current.column) != example.finer_labels:
        finer = link("Do finer types hold up?", use_column(example.finer_labels))
    made_here = (
        f"Made from these same {context.state.recipe.noun.plural}. Such labels always look "
        "separate, so go by the verdict above the pictures."
    )
    help = "The groups of cells that the pictures colour and try to separate"
    return section(
        "Labels",
        label_menu(context, "Labels", help),
        finer,
        hint(current.note, "caution") if current and current.note else None,
        note(made_here) if current and current.derived else None,
        *(
            hint(f"“{name}” has {count:,} values; labels can have {MAX_CLASSES}.", "caution")
            for name, count in list(loaded.oversized_columns.items())[:_NOTES_SHOWN]
        ),
        row(
            link("Find clusters", toggle_drawer("clusters"), "Group similar cells"),
            link("Edit labels", toggle_drawer("classes"), "Rename, merge and hide")
            if current
            else None,
        ),
    )


def steps(context: Context) -> Markup:
    recipe = context.state.recipe
    loaded = context.need(dataset(context.state.source))
    used = context.need(features(context.data))
    read_as = KINDS[recipe.kind]
    if recipe.matrix != "X":
        read_as += f" ({matrices.matrix_choices(loaded.adata)[recipe.matrix]})"
    more = len(loaded.notes) - _NOTES_SHOWN
    help = "See how the files were read, and change the filters and steps"
    return section(
        "Preparation",
        html.Ul([html.Li(step) for step in (read_as, *used.steps)], className="steps"),
        *(note(words, "caution") for words in used.left_out),
        *map(note, loaded.notes[-_NOTES_SHOWN:]),
        hint(f"{counted(more, 'more note')} on how the files were read:", "caution")
        if more > 0
        else None,
        link("Review and change", toggle_drawer("review"), help),
    )


def method_groups(
    context: Context, choose: Callable[[str], Command]
) -> dict[str, dict[Command | None, str]]:
    stored = matrices.stored_pictures(context.need(dataset(context.state.source)).adata)
    entries = catalogue.available().items()
    others = {key: entry.name for key, entry in entries if entry.refittable or stored}
    headline = {key: others.pop(key) for key in catalogue.HEADLINE}
    return {"Methods": options(headline, choose), "Compare with": options(others, choose)}


def methods(context: Context) -> Markup:
    shown = [card.method for card in context.state.cards]
    entries = {key: catalogue.lookup(key) for key in (*catalogue.HEADLINE, *shown)}
    ticks = [
        tick(entry.name, key in shown, partial(tick_method, key), entry.summary)
        for key, entry in entries.items()
    ]
    help = "Use ssPCA, supCPM and HSS-LDA exactly as their papers describe them"
    published = tick("As published", context.state.as_published, use_published_methods, help)
    more = method_groups(context, compare_with)
    help = "Show another method. With four pictures, it takes the place of one"
    return section(
        "Methods",
        block("ticks", *ticks),
        published if any(card.entry.extended_with for card in context.state.cards) else None,
        command_menu("Compare with", {None: "Compare with…"}, None, more, help),
    )


def colour(context: Context) -> Markup:
    current = context.state.colouring
    general, columns = colouring_names(context, current)
    groups = {"Annotations": options(columns, colour_by)}
    return command_menu("Colour by", options(general, colour_by), colour_by(current), groups)


def search_results(context: Context) -> Markup:
    if not context.screen.search.strip():
        return _indexing(context)
    matches = context.need(features(context.data)).search(context.screen.search)
    choices = [button(name, colour_by_feature(name)) for name in matches]
    return choices or [hint(f"No {context.state.recipe.noun} has that in its name or id.")]


def _indexing(context: Context) -> Markup:
    """Say why colouring by a gene is slow, while a large file's genes have no index."""
    index = index_of_genes(context, context.data)
    if isinstance(index, Pending):
        return [progress(index.job, "Making genes quick to find")]
    if isinstance(index, Failed):
        return [
            hint(f"Each gene will take a few seconds. {index.message}"),
            button("Try again", run_again()),
        ]
    return []
