"""Which function fills which region of the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from sciviz_dash.basis.cards import Card
from sciviz_dash.charts.spec import BLANK
from sciviz_dash.queries.data import features
from sciviz_dash.queries.large import index_of_genes
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.session.commands.tuning import current_sweep
from sciviz_dash.session.context import Context
from sciviz_dash.session.first_look import FirstLook, is_large
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.session.preview import preview_of
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.session.study_name import name_from_files
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web import first_look, lost, tasks
from sciviz_dash.web.controls import Markup
from sciviz_dash.web.details import tabs
from sciviz_dash.web.drawers.drawer import drawer
from sciviz_dash.web.explore import cards, header, legend, scores, sidebar, stored
from sciviz_dash.web.explore.plots import card_chart
from sciviz_dash.web.tiles import (
    plot_of,
)
from sciviz_dash.web.updates import Updates

_IN_EVERY_VIEW: dict[str, Callable[[TabContext], Markup]] = {
    "sidebar-switch": header.sidebar_switch,
    "views": tasks.switch,
    "tools": header.tools,
    "lesson": header.lesson,
    "drawer": drawer,
}
_REGIONS: dict[str, Callable[[TabContext], Markup]] = {
    "data": sidebar.data,
    "labels": sidebar.labels,
    "features": sidebar.steps,
    "methods": sidebar.methods,
    "colour": sidebar.colour,
    "search-results": sidebar.search_results,
    "labels-verdict": scores.labels_verdict,
    "legend": legend.legend,
    "selection": legend.selection,
    "scores-caption": scores.caption,
    "best": scores.best_picture,
    "scores-key": scores.key,
    "stored-title": stored.title,
}
_CARD_REGIONS: dict[str, Callable[[TabContext, Card], Markup]] = {
    "head": cards.head,
    "about": cards.about,
    "panel": cards.markers,
    "elbow": cards.elbow,
    "notes": cards.notes,
    "equation": cards.equation,
    "controls": cards.main_controls,
    "verdict": scores.verdict_line,
}


def cover(
    context: TabContext, holdup: Holdup | None, look: FirstLook | None, updates: Updates
) -> bool:
    """Fill the page with a large file that is opening, or with work that has lost its data.

    Returns False, having done nothing, if it is neither.
    """
    opening = holdup.opening if holdup else None
    lost_files = context.workspace.lost_files(context.tab)
    if holdup and opening and (look or is_large(opening)):
        kind, title, tiles = "opening", name_from_files(opening), first_look.tiles(look, holdup)
        holdup = None
    elif lost_files and not isinstance(context.get(features(context.data)), Ready):
        kind, title, tiles = "lost", context.state.title, lost.tiles(context, lost_files)
    else:
        return False
    updates.put("page", lambda: f"page task-cover cards-4 details-docked {kind}", "className")
    updates.put("page", lambda: "", "data-preview")
    updates.put("page", lambda: title, "data-study")
    updates.put("summary", partial(first_look.summary, title, look))
    for name, draw in _IN_EVERY_VIEW.items():
        updates.put(name, partial(draw, context))
    updates.put("messages", partial(header.messages, context, holdup))
    for region, name in zip_longest(tasks.tile_regions(), tiles):
        updates.put(region, partial(str, f"tile {name}" if name else "absent"), "className")
        updates.put(region, partial(tiles.get, name))
    return True


def _messages(context: TabContext, holdup: Holdup | None) -> Markup:
    lost_files = [] if holdup else context.workspace.lost_files(context.tab)
    banner = [lost.banner(context, lost_files)] if lost_files else []
    return [*banner, *header.messages(context, holdup)]


def page(context: TabContext, holdup: Holdup | None, updates: Updates, preview: str | None) -> None:
    """Fill the page. `preview` is a note to show, if the state is a preview of opening work."""
    if sweep := current_sweep(context):
        context.get(sweep.search)  # It goes on while other details are open.

    screen = context.screen
    classes = ["page", f"task-{screen.task}", f"cards-{len(context.state.cards)}"]
    classes.append(f"details-{tabs.place(context)}")
    classes += [
        name for name in ("enlarged", "large", "presenting", "lesson") if getattr(screen, name)
    ]
    classes += ["with-sidebar"] if screen.sidebar else []
    updates.put("page", lambda: " ".join(classes), "className")
    updates.put("page", lambda: screen.combine, "data-combine")
    updates.put("page", lambda: preview or "", "data-preview")
    updates.put("page", lambda: context.state.title, "data-study")
    for name, draw in _IN_EVERY_VIEW.items():
        updates.put(name, partial(draw, context))
    updates.put("summary", partial(header.summary, context, preview))
    updates.put("messages", partial(_messages, context, holdup))
    tasks.fill_tiles(context, updates)
    if screen.task == "explore":
        _explore(context, updates, preview)
    # In every view, and last, so that the pictures are asked for first.
    index_of_genes(context, context.data)


def _explore(context: TabContext, updates: Updates, preview: str | None) -> None:
    n_cards = len(context.state.cards)
    for position, card in enumerate(context.state.cards):
        _card(context, card, position, updates, preview)
    for position in range(n_cards, MAX_CARDS):
        updates.put(f"card-{position}", lambda: "card absent", "className")
    for name, draw in _REGIONS.items():
        updates.put(name, partial(draw, context))
    outcome(lambda: updates.chart("scores", plot_of(context, ask_for("scores")).chart))
    outcome(lambda: updates.chart("stored-plot", stored.thumbnail(context)))
    tabs.fill(context, updates)


def frame(context: TabContext, card_id: int, rough: Picture, updates: Updates) -> None:
    """Fill only what moves while a slider is held."""
    card = context.state.card(card_id)
    position = context.state.cards.index(card)
    updates.frame(f"plot-{position}", card_chart(context, card, rough, passing=True))
    if context.screen.lesson or context.screen.singled_out or context.screen.presenting:
        updates.put(f"equation-{position}", partial(cards.equation, context, card))


def _card(
    context: TabContext, card: Card, position: int, updates: Updates, preview: str | None
) -> None:
    region = f"plot-{position}"
    fitted = context.get(picture(context.views[card.id]))
    # An old picture stays, dimmed, until the next is ready; but not one of another file.
    nothing_yet = not isinstance(fitted, Ready) and updates.chart_keys(region).get(
        "source"
    ) != _tag(context)
    if isinstance(fitted, Ready):
        _plot(context, card, fitted.value, updates, passing=preview is not None)
    elif nothing_yet:
        preview = _preview(context, card, region, updates, fitted) or preview
        updates.put(f"elbow-{position}", lambda: None)
        updates.put(f"panel-{position}", lambda: None)
    updates.put(f"card-{position}", partial(cards.classes, context, card, preview), "className")
    updates.put(f"card-{position}", lambda: card.id, "data-card")
    updates.put(f"status-{position}", partial(cards.status, context, card, preview))
    for name, draw in _CARD_REGIONS.items():
        updates.put(f"{name}-{position}", partial(draw, context, card))


def _preview(
    context: TabContext, card: Card, region: str, updates: Updates, own: Pending | Failed
) -> str | None:
    """Draw a subset while a card's first picture is on its way, and give the note on it."""
    worthwhile = isinstance(own, Pending) and not card.entry.slow
    excerpt = context.tab.excerpt
    if excerpt and [excerpt.file.name] != [file.name for file in context.state.source.files]:
        excerpt = None  # Its file did not open.
    preview = preview_of(context.results, context.state, excerpt) if worthwhile else None
    if preview and card in preview.state.cards:
        smaller = replace(context, state=preview.state)
        fitted = context.get(picture(smaller.views[card.id]))
        if isinstance(fitted, Ready) and _plot(smaller, card, fitted.value, updates, passing=True):
            return preview.note
    updates.chart(region, BLANK)
    return None


def _plot(
    context: Context, card: Card, fitted: Picture, updates: Updates, *, passing: bool
) -> bool:
    """Draw a card's picture, and say whether all that it needs was ready."""
    region = f"plot-{context.state.cards.index(card)}"
    # A preview is tagged as of no file, so that it is never left standing as an old picture.
    source = -1 if passing else _tag(context)

    def draw() -> None:
        updates.chart(region, card_chart(context, card, fitted, passing=passing), source=source)

    return isinstance(outcome(draw), Ready)


def _tag(context: Context) -> int:
    """Tag the open file with a number small enough to pass through JavaScript unchanged."""
    return hash(context.state.source) % 2**31
