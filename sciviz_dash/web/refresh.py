"""Which function fills which region of the page."""

from collections.abc import Callable
from functools import partial

from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.commands.tuning import current_sweep, search_of
from sciviz_dash.session.context import Context
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.session.state import MAX_CARDS, Card
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web import figures, tasks
from sciviz_dash.web.controls import Markup, hint, row
from sciviz_dash.web.details import tabs
from sciviz_dash.web.details.panel import Panel
from sciviz_dash.web.drawers.drawer import drawer
from sciviz_dash.web.explore import cards, header, legend, scores, sidebar
from sciviz_dash.web.explore.plots import DRAWN_IN_A_DRAG, CardPlot
from sciviz_dash.web.obstacles import obstacle
from sciviz_dash.web.updates import Updates

_IN_EVERY_VIEW: dict[str, Callable[[TabContext], Markup]] = {
    "summary": header.summary,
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
    "tabs": tabs.tabs,
}
_CARD_REGIONS: dict[str, Callable[[TabContext, Card], Markup]] = {
    "head": cards.head,
    "status": cards.status,
    "elbow": cards.elbow,
    "notes": cards.notes,
    "equation": cards.equation,
    "controls": cards.main_controls,
    "verdict": scores.verdict_line,
}


def page(context: TabContext, holdup: Holdup | None, updates: Updates) -> None:
    if sweep := current_sweep(context):
        context.get(search_of(sweep))  # It goes on while other details are open.

    screen = context.screen
    n_cards = len(context.state.cards)
    modes = [name for name in ("enlarged", "presenting", "lesson") if getattr(screen, name)]
    classes = ["page", f"task-{screen.task}", f"cards-{n_cards}", *modes]
    updates.put("page", lambda: " ".join(classes), "className")
    for name, draw in _IN_EVERY_VIEW.items():
        updates.put(name, partial(draw, context))
    updates.put("messages", partial(header.messages, context, holdup))
    tasks.fill_tiles(context, updates)
    if screen.task == "explore":
        _explore(context, updates)


def _explore(context: TabContext, updates: Updates) -> None:
    n_cards = len(context.state.cards)
    for position, card in enumerate(context.state.cards):
        _card(context, card, position, updates)
    for position in range(n_cards, MAX_CARDS):
        updates.put(f"card-{position}", lambda: "card absent", "className")
    for name, draw in _REGIONS.items():
        updates.put(name, partial(draw, context))
    outcome(lambda: updates.chart("scores", scores.bars(context)))
    _details(context, updates)


def frame(context: TabContext, card_id: int, rough: Picture, updates: Updates) -> None:
    """Only what moves while a slider is held."""
    card = context.state.card(card_id)
    position = context.state.cards.index(card)
    _plot(CardPlot(context, card, rough, DRAWN_IN_A_DRAG, dragged=True), position, updates)
    if context.screen.lesson or context.screen.enlarged or context.screen.presenting:
        updates.put(f"equation-{position}", partial(cards.equation, context, card))


def _card(context: TabContext, card: Card, position: int, updates: Updates) -> None:
    updates.put(f"card-{position}", partial(cards.classes, context, card), "className")
    updates.put(f"card-{position}", lambda: card.id, "data-card")
    found = context.get(picture(context.views[card.id]))
    if isinstance(found, Ready):
        outcome(lambda: _plot(CardPlot(context, card, found.value), position, updates))
    elif updates.chart_keys(f"plot-{position}").get("source") != _tag(context):
        # An old picture stays, dimmed, until the next is ready; but not one of another file.
        updates.chart(f"plot-{position}", figures.BLANK)
        updates.put(f"elbow-{position}", lambda: None)
    for name, draw in _CARD_REGIONS.items():
        updates.put(f"{name}-{position}", partial(draw, context, card))


def _plot(plot: CardPlot, position: int, updates: Updates) -> None:
    updates.chart(f"plot-{position}", plot.chart(), webgl=True, source=_tag(plot.context))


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
    above = [
        row(*tools.value) if isinstance(tools, Ready) and tools.value else None,
        hint(panel.caption) if panel.caption else None,
    ]
    updates.put("details-tools", lambda: above)
    updates.put("details-body", lambda: panel.body)
    if chart := panel.chart:
        outcome(lambda: updates.chart("details-plot", chart))
