"""The topics, and the tabs that choose between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.methods.extras import Curve, Extra, Graphs, Loadings, PhaseOne
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands.navigation import enlarge, set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Detail
from sciviz_dash.session.state import MAX_CARDS
from sciviz_dash.web.controls import Markup, folded, icon, menu, swatch, toggle
from sciviz_dash.web.details import cycle, evidence, features, gates, structure, tuning
from sciviz_dash.web.details.panel import Panel
from sciviz_dash.web.explore import scores

Place = Literal["docked", "corner", "beneath", "beside"]


@dataclass(frozen=True)
class Topic:
    """`tools` stay while the panel is not ready. The card's method must offer what it `needs`.

    One that is `of_picture` is hidden while a slider moves that picture.
    """

    title: str
    panel: Callable[[Context], Panel]
    tools: Callable[[Context], list[Markup]] = lambda context: []
    needs: type[Extra] | None = None
    of_picture: bool = True


def _all_scores(context: Context) -> Panel:
    return Panel(scores.about(context), scores.all_bars(context))


DETAILS: dict[Detail, Topic] = {
    "rs": Topic("RS plot", structure.rs_plot, structure.rs_tools),
    "scores": Topic("All scores", _all_scores),
    "loadings": Topic("Loadings", features.loadings, features.loadings_tools, Loadings),
    "curve": Topic("Curve", structure.own_curve, needs=Curve),
    "map": Topic("Class map", structure.class_map, of_picture=False),
    "tuning": Topic("Tuning", tuning.sweep, tuning.tools, of_picture=False),
    "markers": Topic("Markers", features.markers, features.markers_tools, of_picture=False),
    "verdict": Topic("Is it real?", evidence.pairs, evidence.hold_out_tools),
    "shuffled": Topic("Shuffled labels", evidence.shuffled_twin),
    "held_out": Topic("Held-out cells", evidence.held_out, evidence.hold_out_tools),
    "phases": Topic("Phase 1", structure.first_phase, needs=PhaseOne, of_picture=False),
    "graphs": Topic("Graphs", structure.graph, structure.graph_tools, Graphs, of_picture=False),
    "gates": Topic("Gates", gates.by_sample, gates.tools, of_picture=False),
    "cycle": Topic("Cell cycle", cycle.pseudotime, cycle.tools, of_picture=False),
}


def titles(context: Context) -> dict[Detail, str]:
    """Of the topics that the card in focus offers. A method names its own curve."""
    entry = context.focus.entry
    offered = {k: t.title for k, t in DETAILS.items() if t.needs is None or entry.offers(t.needs)}
    if "curve" in offered:
        found = context.get(picture(context.views[context.focus.id]))
        if isinstance(found, Ready):
            offered["curve"] = found.value.extra(Curve).title
    return offered


def place(context: Context) -> Place:
    """Where the details stand: in whatever room the cards leave."""
    n_cards = len(context.state.cards)
    if context.screen.large or (n_cards == MAX_CARDS and not context.screen.enlarged):
        return "docked"
    if context.screen.enlarged or n_cards == 1:
        return "beside"
    return "corner" if n_cards == 3 else "beneath"


def current(context: Context) -> Detail:
    """The dock has room for the RS plot alone."""
    detail = context.screen.detail
    return detail if detail in titles(context) and place(context) != "docked" else "rs"


def tabs(context: Context, caption: str) -> list[Markup]:
    """`caption` is folded in here, where there is no room to spell it out."""
    screen = context.screen
    offered = titles(context)
    chosen = current(context)
    if place(context) == "beside" and not (screen.presenting or screen.lesson):
        return [
            toggle(title, set_screen("detail", key), key == chosen, kind="tab")
            for key, title in offered.items()
        ]
    topics = menu("More details", offered, chosen, lambda key: enlarge(None, key))
    about = folded("?", "About this plot", [caption]) if caption else None
    if place(context) == "beside":
        return [topics, about]
    cards = {card_id: view.title for card_id, view in context.views.items()}
    return [
        topics,
        swatch(CARD_COLOURS[context.state.cards.index(context.focus)]),
        menu("Card to inspect", cards, context.focus.id, lambda card: set_screen("focus", card)),
        about,
        icon("◫", enlarge(None, chosen), "Enlarge beside the card"),
    ]
