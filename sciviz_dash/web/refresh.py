"""Which function fills which region of the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sciviz_dash.basis.cards import Card
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome
from sciviz_dash.session.commands.tuning import current_sweep, search_of
from sciviz_dash.session.context import Context
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.session.preview import preview_of
from sciviz_dash.session.sheet import Subject
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web import figures, tasks
from sciviz_dash.web.controls import Markup, hint, row
from sciviz_dash.web.details import tabs
from sciviz_dash.web.details.panel import Panel
from sciviz_dash.web.drawers.drawer import drawer
from sciviz_dash.web.explore import cards, header, legend, scores, sidebar, stored
from sciviz_dash.web.explore.plots import CardPlot
from sciviz_dash.web.figure import view as figure_view
from sciviz_dash.web.figure.adding import add_button
from sciviz_dash.web.obstacles import obstacle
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
    """`preview` is the note to show, if the state is only a sample of work that is opening."""
    if sweep := current_sweep(context):
        context.get(search_of(sweep))  # It goes on while other details are open.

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
    for name, draw in _IN_EVERY_VIEW.items():
        updates.put(name, partial(draw, context))
    updates.put("summary", partial(header.summary, context, preview))
    updates.put("messages", partial(header.messages, context, holdup))
    # The figure draws on the other views' tiles, so it cannot be listed with them.
    tiles = figure_view.TILES if screen.task == "figure" else tasks.TILES[screen.task]
    tasks.fill_tiles(context, tiles, updates)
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
    outcome(lambda: updates.chart("scores", scores.bars(context)))
    outcome(lambda: updates.chart("stored-plot", stored.thumbnail(context)))
    _details(context, updates)


def frame(context: TabContext, card_id: int, rough: Picture, updates: Updates) -> None:
    """Only what moves while a slider is held."""
    card = context.state.card(card_id)
    position = context.state.cards.index(card)
    updates.frame(f"plot-{position}", CardPlot(context, card, rough, passing=True).chart())
    if context.screen.lesson or context.screen.singled_out or context.screen.presenting:
        updates.put(f"equation-{position}", partial(cards.equation, context, card))


def _card(
    context: TabContext, card: Card, position: int, updates: Updates, preview: str | None
) -> None:
    region = f"plot-{position}"
    found = context.get(picture(context.views[card.id]))
    # An old picture stays, dimmed, until the next is ready; but not one of another file.
    nothing_yet = not isinstance(found, Ready) and updates.chart_keys(region).get("source") != _tag(
        context
    )
    if isinstance(found, Ready):
        plot = CardPlot(context, card, found.value, passing=preview is not None)
        outcome(lambda: _plot(plot, region, updates))
    elif nothing_yet:
        preview = _preview(context, card, region, updates, found) or preview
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
    """Draw a sample while a card's first picture is on its way, and give the note on it."""
    worthwhile = isinstance(own, Pending) and not card.entry.slow
    excerpt = context.tab.excerpt
    if excerpt and excerpt.file.name != context.state.title:
        excerpt = None  # Its file did not open.
    preview = preview_of(context.results, context.state, excerpt) if worthwhile else None
    if preview and card in preview.state.cards:
        sampled = replace(context, state=preview.state)
        found = context.get(picture(sampled.views[card.id]))
        if isinstance(found, Ready):
            plot = CardPlot(sampled, card, found.value, passing=True)
            if isinstance(outcome(lambda: _plot(plot, region, updates)), Ready):
                return preview.note
    updates.chart(region, figures.BLANK)
    return None


def _plot(plot: CardPlot, region: str, updates: Updates) -> None:
    """A preview is tagged as of no file, so that it is never left standing as an old picture."""
    updates.chart(region, plot.chart(), source=-1 if plot.passing else _tag(plot.context))


def _tag(context: Context) -> int:
    """Small enough to pass through JavaScript unchanged."""
    return hash(context.state.source) % 2**31


def _details(context: TabContext, updates: Updates) -> None:
    key = tabs.current(context)
    detail = tabs.DETAILS[key]
    tools = outcome(lambda: detail.tools(context))
    drawn = outcome(lambda: detail.panel(context))
    panel = drawn.value if isinstance(drawn, Ready) else Panel(body=obstacle(drawn))
    marks = {
        f"tab-{key}": True,
        "with-chart": panel.chart,
        "with-body": panel.body,
        "of-picture": detail.of_picture,
    }
    updates.put("details", lambda: " ".join(filter(marks.get, marks)), "className")
    words = f"{panel.caption} {panel.advice}".strip()
    add = [add_button(Subject(kind="details"), "this chart")] if panel.chart else []
    updates.put("tabs", lambda: [*tabs.tabs(context, words), *add])
    above = [
        row(*tools.value) if isinstance(tools, Ready) and tools.value else None,
        hint(words) if words else None,
    ]
    updates.put("details-tools", lambda: above)
    updates.put("details-body", lambda: panel.body)
    if chart := panel.chart:
        outcome(lambda: updates.chart("details-plot", chart))
