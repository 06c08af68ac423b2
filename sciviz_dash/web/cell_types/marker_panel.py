"""Design a panel: the types, the number of markers and what they may be, and what comes of it."""

from dataclasses import replace

from dash import html

from sciviz_dash.basis.marker_panel import MOST_MARKERS, MarkerPanel, marker_panel, wanted_types
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.queries.marker_panels import n_antibodies
from sciviz_dash.session.command import Command, with_blank
from sciviz_dash.session.commands import marker_panel as commands
from sciviz_dash.session.context import Context
from sciviz_dash.session.shown import panel_wish
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    command_menu,
    hint,
    link,
    menu,
    text_box,
)
from sciviz_dash.web.tiles import Content, Plot, plot_of

_MENU_LETTERS = 20


def tools(context: Context) -> list[Markup]:
    wish = panel_wish(context)
    sizes = {n: f"{n} marker{'s' * (n > 1)}" for n in range(1, MOST_MARKERS + 1)}
    listed = wish.among if isinstance(wish.among, tuple) else ()
    surface = "antibodies" if n_antibodies(context, context.data) else "surface proteins"
    entries: dict[Command | None, str] = {
        commands.choose_panel_among("all"): f"from all {context.state.recipe.noun.plural}",
        commands.choose_panel_among("surface"): f"from {surface}",
    }
    if isinstance(wish.among, tuple):
        entries[None] = "from your list"
    current = None if isinstance(wish.among, tuple) else commands.choose_panel_among(wish.among)
    return [
        block(
            "wish",
            _types_menu(context, wanted_types(context, wish)),
            menu("Number of markers", sizes, wish.n_markers, commands.set_panel_size),
            command_menu("Choose markers from", entries, current),
            text_box(
                "Markers to choose from",
                ", ".join(listed),
                commands.list_panel_markers,
                "or paste a list",
            ),
        )
    ]


def _types_menu(context: Context, chosen: tuple[str, ...]) -> Markup:
    """Make one menu that chooses a type, adds another, or takes one away."""
    labels = context.state.required_labels()
    names = {
        class_id: name
        for code, (class_id, name) in enumerate(zip(labels.ids, labels.classes, strict=True))
        if code not in labels.hidden or class_id in chosen
    }
    choose = commands.choose_panel_types
    entries: dict[Command | None, str] = {choose((key,)): name for key, name in names.items()}
    entries[choose(tuple(names))] = "All types"
    entries.setdefault(choose(chosen), _together([names[key] for key in chosen]))
    added: dict[Command | None, str] = {
        choose((*chosen, key)): f"+ {name}" for key, name in names.items() if key not in chosen
    }
    dropped: dict[Command | None, str] = {
        choose(tuple(other for other in chosen if other != key)): f"− {names[key]}"
        for key in chosen
        if len(chosen) > 1
    }
    groups = {"Add a type": added, "Leave out a type": dropped}
    return command_menu("Types", entries, choose(chosen), groups)


def _together(names: list[str]) -> str:
    """Name several types in one line of the menu, or else count them."""
    joined = " + ".join(names)
    return joined if len(joined) <= _MENU_LETTERS else f"{len(names)} types"


def designed(context: Context) -> Content:
    panel = marker_panel(context, panel_wish(context))
    sizes = plot_of(context, ask_for("panel_sizes"), on_click=with_blank(commands.set_panel_size))
    words = block(
        "words",
        block("chosen", *map(html.Strong, panel.signed)),
        html.P(f"{panel.outcome(panel.tally)}."),
        hint(
            "Purity is how much of a sort is the right type; yield, how much of the type it "
            "catches."
        ),
        *map(hint, panel.notes),
        block(
            "row",
            link("Plot these markers", commands.plot_panel(), "Show their levels in all the cells"),
            link("CSV", export_table("panel"), "Download the markers, purity and yield"),
        ),
    )
    heading = html.Small("Click a point to use that many markers.")
    return Content(words, [replace(sizes, heading=heading), *_second_plot(context, panel)])


def _second_plot(context: Context, panel: MarkerPanel) -> list[Plot]:
    """Give the bars of several types, or the gate of one, if there are two markers to gate on."""
    if len(panel.types) > 1:
        return [replace(plot_of(context, ask_for("panel_types")), heading=html.Small("Each type"))]
    gate = panel.design.gate
    if gate is None:
        return []
    heading = [
        html.Small(f"Best two-marker gate. {panel.outcome(gate.held_out, briefly=True)}."),
        button("Make it a gate", commands.gate_panel(None), "Add it to the gates"),
    ]
    return [replace(plot_of(context, ask_for("panel_gate")), heading=heading)]
