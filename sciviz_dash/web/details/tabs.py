"""The topics, and the tabs that choose between them."""

from collections.abc import Callable
from dataclasses import dataclass

from sciviz_dash.charts.colours import CARD_COLOURS
from sciviz_dash.methods.extras import Curve, Extra, Graphs, Loadings, PhaseOne
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.commands.navigation import enlarge, set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Detail
from sciviz_dash.web.controls import Markup, icon, menu, swatch, toggle
from sciviz_dash.web.details import cycle, evidence, features, structure, tuning
from sciviz_dash.web.details.panel import Panel

_IN_THE_DOCK = 3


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


DETAILS: dict[Detail, Topic] = {
    "rs": Topic("RS plot", structure.rs_plot, structure.rs_tools),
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


def current(context: Context) -> Detail:
    return context.screen.detail if context.screen.detail in titles(context) else "rs"


def tabs(context: Context) -> Markup:
    screen = context.screen
    offered = titles(context)
    chosen = current(context)
    roomy = screen.enlarged and not screen.presenting
    first = list(offered) if roomy else list(offered)[:_IN_THE_DOCK]
    buttons = [
        toggle(offered[key], set_screen("detail", key), key == chosen, kind="tab") for key in first
    ]
    if roomy:
        return buttons
    others: dict[Detail | None, str] = {None: "More"}
    others |= {key: title for key, title in offered.items() if key not in first}
    in_menu = None if chosen in first else chosen
    more = menu("More details", others, in_menu, lambda key: key and enlarge(None, key))
    if screen.enlarged:
        return [*buttons, more]
    cards = {card_id: view.title for card_id, view in context.views.items()}
    return [
        swatch(CARD_COLOURS[context.state.cards.index(context.focus)]),
        menu("Card to inspect", cards, context.focus.id, lambda card: set_screen("focus", card)),
        *buttons,
        more,
        icon("⤢", enlarge(None, None), "Enlarge beside the card"),
    ]
