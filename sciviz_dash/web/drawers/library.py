"""Choosing from the data that is already on the server."""

from functools import partial

from dash import html

from sciviz_dash.io.errors import counted
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands.in_place import (
    browse_library,
    open_from_library,
    open_ticked,
    search_library,
    tick_in_library,
)
from sciviz_dash.session.disk import in_bytes
from sciviz_dash.session.library import MOST_LISTED, Entry, Library, listing
from sciviz_dash.session.screen import Browsing
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import Markup, block, button, hint, link, text_box, tick
from sciviz_dash.web.obstacles import or_obstacle


def library_button(context: TabContext) -> Markup:
    """Make the button that opens the library, if the server has one."""
    if context.workspace.options.library is None:
        return None
    help = "Open data that is already on the server, without uploading it"
    return button("Open from the library", browse_library(context.screen.library.folder), help)


def library(context: TabContext) -> Markup:
    shared = context.workspace.options.library
    if shared is None:
        return hint("This server has no library. Launch it with --library FOLDER.")
    browsing = context.screen.library
    search = text_box(
        "Search the library",
        browsing.search,
        search_library,
        "Search…",
        data_suggests="whereabouts",
    )
    return [
        hint(
            "Click a file to open it where it lies. For a study, tick its samples or their folder."
        ),
        search,
        html.Div(id="whereabouts"),
        None if browsing.search.strip() else _trail(browsing.folder),
        block("shelf", or_obstacle(partial(_entries, context, shared))),
        _ticked(browsing),
    ]


def _trail(folder: str) -> Markup:
    """Name the folders from the top down to this one. Each of the others leads back to itself."""
    parts = folder.split("/") if folder else []
    steps: list[Markup] = []
    for depth, name in enumerate(["Library", *parts][:-1]):
        steps += [link(name, browse_library("/".join(parts[:depth]))), html.Span("›")]
    return block("trail", *steps, html.Strong(parts[-1])) if parts else None


def _entries(context: TabContext, shared: Library) -> Markup:
    browsing = context.screen.library
    listed = context.need(listing(Source(), shared, browsing.folder, browsing.search))
    if not listed.entries:
        return hint("Nothing has that in its name." if browsing.search else "This folder is empty.")
    names = tuple(entry.name for entry in listed.entries)
    all_ticked = set(names) <= set(browsing.ticked)
    everything = tick("All of these", all_ticked, partial(tick_in_library, names))
    more = f"Only the first {MOST_LISTED} are listed. Search for the others, or tick their folder."
    return [
        everything if len(names) > 1 and (browsing.folder or browsing.search) else None,
        *(_entry(entry, browsing) for entry in listed.entries),
        hint(more, "caution") if listed.more else None,
    ]


def _entry(entry: Entry, browsing: Browsing) -> Markup:
    folder, _, name = entry.name.rpartition("/")
    unseen_name = html.Span(entry.name, className="unseen")
    box = tick(unseen_name, entry.name in browsing.ticked, partial(tick_in_library, (entry.name,)))
    where = html.Small(f"in {folder}") if folder and browsing.search.strip() else None
    amount = f"{counted(entry.size, 'item')} ›" if entry.is_folder else in_bytes(entry.size)
    words = [html.Span([name, where], className="name"), html.Span(amount, className="count")]
    if entry.is_folder:
        return block("shelved folder", box, button(words, browse_library(entry.name), kind="entry"))
    return block("shelved", box, button(words, open_from_library((entry.name,)), kind="entry"))


def _ticked(browsing: Browsing) -> Markup:
    if not browsing.ticked:
        return None
    n_ticked = len(browsing.ticked)
    words = "Open what is ticked" if n_ticked == 1 else f"Open these {n_ticked} together"
    clear = link("Untick all", tick_in_library(browsing.ticked, False))
    return block("row ticked", button(words, open_ticked(), kind="primary"), clear)
