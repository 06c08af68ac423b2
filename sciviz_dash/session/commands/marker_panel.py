"""Designing a panel of markers, and making its gate."""

from typing import Literal

from sciviz_dash.basis.marker_panel import PanelWish, marker_panel, wanted_types
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.queries.gating import inside
from sciviz_dash.queries.marker_panels import measured
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cell_types import features_named
from sciviz_dash.session.commands.gating import with_new_gate
from sciviz_dash.session.commands.navigation import open_tab
from sciviz_dash.session.shown import panel_wish
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn, command


@command("work")
def choose_panel_types(turn: Turn, class_ids: tuple[str, ...]) -> State:
    return with_wish(turn, panel_wish(turn).but(types=tuple(dict.fromkeys(class_ids))))


@command("work")
def set_panel_size(turn: Turn, n_markers: int | str) -> State:
    return with_wish(turn, panel_wish(turn).with_entry("n_markers", n_markers))


@command("work")
def choose_panel_among(turn: Turn, among: Literal["all", "surface"]) -> State:
    return with_wish(turn, panel_wish(turn).but(among=among))


@command("work")
def list_panel_markers(turn: Turn, text: str) -> State:
    """Choose only among the features that a text names. No text allows all again."""
    return with_wish(turn, panel_wish(turn).but(among=features_named(turn, text) or "all"))


def with_wish(turn: Turn, wish: PanelWish) -> State:
    """Give the work this wish. Its types stay, whichever class is clicked later."""
    return turn.state.but(marker_panel=wish.but(types=wanted_types(turn, wish)))


@command("work")
def plot_panel(turn: Turn) -> Command:
    """Show the panel's markers in every class."""
    turn.commit(turn.state.but(plotted_genes=marker_panel(turn, panel_wish(turn)).markers))
    return open_tab("markers")


@command("work", "Gating")
def gate_panel(turn: Turn, name: str | None) -> State:
    """Make the panel's two-marker gate a real one. Without a name, it is named after its type."""
    wish = panel_wish(turn)
    panel = marker_panel(turn, wish)
    outline = panel.required_gate().outline
    name = name or unused_name(f"{panel.types[0]} gate", [gate.name for gate in turn.state.gates])
    cells = turn.need(inside(measured(turn, turn.data, wish.among), outline))
    turn.tell_once_done(f"“{name}” is now among the gates, in Explore and Compare.")
    return with_new_gate(turn, name, cells, outline)
