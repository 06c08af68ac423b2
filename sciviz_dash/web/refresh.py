"""Which function fills which region of the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sciviz_dash.basis.cards import Card
from sciviz_dash.charts.spec import BLANK
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.session.commands.tuning import current_sweep
from sciviz_dash.session.context import Context
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.session.preview import preview_of
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web import tasks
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
    updates.put("messages", partial(header.messages, context, holdup))
    tasks.fill_tiles(context, updates)
    if screen.task == "explore":
        _explore(context, updates, preview)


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
