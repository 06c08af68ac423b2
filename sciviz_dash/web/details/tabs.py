"""The tiles of the details, and the tabs that choose between them."""

from collections.abc import Callable
from typing import Literal

from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.errors import UserError
from sciviz_dash.methods.extras import Curve, Extra, Graphs, Loadings, PhaseOne
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.commands.navigation import enlarge, set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.web.controls import Markup, folded, hint, icon, menu, row, swatch, toggle
from sciviz_dash.web.details import cycle, evidence, features, gates, structure, tuning
from sciviz_dash.web.tiles import (
    DETAILS_GRAPH,
    Tile,
    add_button,
    only,
)
from sciviz_dash.web.updates import Updates

Place = Literal["docked", "corner", "beneath", "beside"]


def _offering(extra: type[Extra]) -> Callable[[Context], None]:
    """Make the need of a tile that only some methods have."""

    def need(context: Context) -> None:
        if not context.focus.entry.offers(extra):
            raise UserError("This card's method has no such detail.")

    return need


# Lessons and saved screens know a tile by its key.
DETAILS: dict[str, Tile] = {
    "rs": Tile("Cell fit", structure.rs_plot, structure.rs_tools, of_picture=True),
    "scores": Tile("All scores", only("all_scores"), of_picture=True),
    "loadings": Tile(
        "Loadings", features.loadings, features.loadings_tools, _offering(Loadings), of_picture=True
    ),
    "curve": Tile("Curve", only("curve"), needs=_offering(Curve), of_picture=True),
    "map": Tile("Distance map", only("class_map")),
    "tuning": Tile("Tuning", tuning.sweep, tuning.tools),
    "markers": Tile("Markers", features.markers, features.markers_tools),
    "verdict": Tile("Is it real?", evidence.pairs, evidence.hold_out_tools, of_picture=True),
    "shuffled": Tile("Shuffled labels", only("shuffled"), of_picture=True),
    "held_out": Tile("Test cells", evidence.held_out, evidence.hold_out_tools, of_picture=True),
    "phases": Tile("First stage", only("phase_one"), needs=_offering(PhaseOne)),
    "graphs": Tile("Graphs", only("graph"), structure.graph_tools, _offering(Graphs)),
    "gates": Tile("Gates", gates.by_sample, gates.tools),
    "cycle": Tile("Cell cycle", only("cell_cycle"), cycle.tools),
}


def fill(context: Context, updates: Updates) -> None:
    """Put the chosen tile into the details, whose graph stays from one tile to the next."""
    key = current(context)
    tile = DETAILS[key]
    tools, content = tile.parts(context)
    marks = {
        f"tab-{key}": True,
        "with-chart": content.plots,
        "with-body": content.body,
        "of-picture": tile.of_picture,
    }
    updates.put("details", lambda: " ".join(filter(marks.get, marks)), "className")
    words = content.caption if isinstance(content.caption, str) else ""
    adding = [add_button(plot.request, "this chart") for plot in content.plots[:1]]
    updates.put("tabs", lambda: [*_tabs(context, words), *adding])
    above = [row(*tools) if tools else None, hint(words) if words else content.caption or None]
    updates.put("details-tools", lambda: above)
    updates.put("details-body", lambda: content.body)
    if content.plots:
        outcome(lambda: updates.chart(DETAILS_GRAPH, content.plots[0].chart))


def titles(context: Context) -> dict[str, str]:
    """Give the title of each tile that the card in focus has. A method names its own curve."""
    offered = {key: tile.title for key, tile in DETAILS.items() if tile.is_shown(context)}
    if "curve" in offered:
        fitted = context.get(picture(context.views[context.focus.id]))
        if isinstance(fitted, Ready):
            offered["curve"] = fitted.value.extra(Curve).title
    return offered


def place(context: Context) -> Place:
    """Say where the details stand: in whatever room the cards leave."""
    n_cards = len(context.state.cards)
    if context.screen.large or (n_cards == MAX_CARDS and not context.screen.enlarged):
        return "docked"
    if context.screen.enlarged or n_cards == 1:
        return "beside"
    return "corner" if n_cards == 3 else "beneath"


def current(context: Context) -> str:
    """Name the tile that is shown. The dock has room for the RS plot alone."""
    detail = context.screen.detail
    return detail if detail in titles(context) and place(context) != "docked" else "rs"


def _tabs(context: Context, caption: str) -> list[Markup]:
    """Make the tabs, or a menu with the `caption` folded in where there is little room."""
    screen = context.screen
    offered = titles(context)
    chosen = current(context)
    if place(context) == "beside" and not (screen.presenting or screen.lesson):
        return [
            toggle(title, set_screen("detail", key), key == chosen, kind="tab")
            for key, title in offered.items()
        ]
    choices = menu("More details", offered, chosen, lambda key: enlarge(None, key))
    about = folded("?", "About this plot", [caption]) if caption else None
    if place(context) == "beside":
        return [choices, about]
    cards = {card_id: view.title for card_id, view in context.views.items()}
    return [
        choices,
        swatch(CARD_COLOURS[context.state.cards.index(context.focus)]),
        menu("Card to inspect", cards, context.focus.id, lambda card: set_screen("focus", card)),
        about,
        icon("◫", enlarge(None, chosen), "Enlarge beside the card"),
    ]
