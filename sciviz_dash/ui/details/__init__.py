"""The details panel: one tab at a time about the card in focus."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import html

from sciviz_dash.ui.controls import button, do, hint, icon, select, swatch
from sciviz_dash.ui.details import cycle, features, reality, structure, tuning
from sciviz_dash.ui.details.panel import Panel
from sciviz_dash.ui.figures.style import CARD_COLOURS
from sciviz_dash.workspace import reports
from sciviz_dash.workspace.jobs import explain
from sciviz_dash.workspace.scene import Scene


@dataclass(frozen=True)
class Tab:
    """`needs` is something that the card's method must offer."""

    title: str
    fill: Callable[[Scene, Panel], None]
    needs: str | None = None


TABS = {
    "rs": Tab("RS plot", structure.rs_plot),
    "loadings": Tab("Loadings", features.loadings, "loadings"),
    "map": Tab("Class map", structure.class_map),
    "tuning": Tab("Tuning", tuning.tuning),
    "markers": Tab("Markers", features.markers),
    "verdict": Tab("Is it real?", reality.pairs),
    "shuffled": Tab("Shuffled labels", reality.shuffled_twin),
    "held_out": Tab("Held-out cells", reality.held_out),
    "phases": Tab("Phase 1", structure.phase_one, "phases"),
    "graphs": Tab("Graphs", structure.graphs, "graphs"),
    "cycle": Tab("Cell cycle", cycle.cycle),
}
_IN_THE_DOCK = 3


def offered(scene: Scene) -> dict[str, Tab]:
    offers = scene.views[scene.screen.focus].entry.offers
    return {key: tab for key, tab in TABS.items() if tab.needs is None or tab.needs in offers}


def current(scene: Scene) -> str:
    return scene.screen.tab if scene.screen.tab in offered(scene) else "rs"


def panel(scene: Scene) -> Panel:
    filled = Panel()
    try:
        TABS[current(scene)].fill(scene, filled)
    except ValueError as error:
        filled.blocked_by(error)
    except Exception as error:
        filled.blocked_by(ValueError(explain(error)))
    return filled


def tabs(scene: Scene) -> list[Any]:
    screen, chosen = scene.screen, current(scene)
    titles = {key: tab.title for key, tab in offered(scene).items()}
    roomy = screen.enlarged and not screen.presenting
    first = list(titles) if roomy else list(titles)[:_IN_THE_DOCK]
    buttons = [
        button(
            titles[key], do("show", tab=key), kind="tab", aria_pressed=str(key == chosen).lower()
        )
        for key in first
    ]
    if roomy:
        return buttons
    cards = {at: reports.title(view) for at, view in enumerate(scene.views)}
    more = {"": "More"} | {key: title for key, title in titles.items() if key not in first}
    menu = select("More details", more, None if chosen in first else chosen, do("inspect"))
    if screen.enlarged:
        return [*buttons, menu]
    return [
        swatch(CARD_COLOURS[screen.focus]),
        select("Card to inspect", cards, screen.focus, do("show", name="focus")),
        *buttons,
        menu,
        icon("⤢", do("show", enlarged=True), "Enlarge beside the card"),
    ]


def tools(filled: Panel) -> list[Any]:
    row = html.Div(filled.tools, className="row") if filled.tools else None
    return [row, hint(filled.caption) if filled.caption else None]
