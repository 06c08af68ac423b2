"""Gates on the page: their outlines, their tree beside the legend, and their shares by sample."""

from functools import partial

import numpy as np
from dash import html

from sciviz_dash.basis.gates import entered_gate, gate_on_screen
from sciviz_dash.charts.colours import INK
from sciviz_dash.charts.spec import Line, Text, short
from sciviz_dash.dataset.gates import are_gates, as_tree, titles
from sciviz_dash.queries import gating
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.gating import (
    enter_gate,
    move_corner,
    move_gate,
    use_gates_as_labels,
)
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, link, swatch, toggle


def shares_of_parents(context: Context) -> dict[int, float]:
    """Give each gate's share over all the samples, by its id; none until they are counted."""
    found = context.get(
        gating.counts_by_sample(gating.all_cells(context.data), context.state.gates)
    )
    if not isinstance(found, Ready):
        return {}
    own, parents = found.value
    shares = own.sum(axis=1) / np.maximum(parents.sum(axis=1), 1)
    return {key: shares[title] for key, title in titles(context.state.gates).items()}


def outlines(
    context: Context, features: list[str], offsets: np.ndarray, *, handles: bool
) -> tuple[list[Line], list[Text]]:
    """Draw the entered gate and those directly within it, once for each copy of a split plot."""
    gates = context.state.gates
    entered = entered_gate(context.state)
    on_screen = gate_on_screen(context.state) or entered
    parents = [gate.id if gate else None for gate in (entered, on_screen)]
    shown = [gate for gate in gates if gate.id in parents or gate.parent in parents]
    shares = shares_of_parents(context) if shown else {}
    lines = []
    names = []
    for gate in shown:
        corners = gate.outline.on(features) if gate.outline else None
        if gate.outline is None or corners is None:
            continue
        fits = context.get(gating.still_fits(gating.all_cells(context.data), gate))
        if isinstance(fits, Ready) and not fits.value:
            continue
        swapped = tuple(features) != gate.outline.features
        move = with_blank(partial(move_gate, gate.id, swapped))
        closed = np.vstack([corners, corners[:1]])
        lines += [Line(closed + offset, INK, 1.5, gate.name, on_drag=move) for offset in offsets]
        if handles:
            pull = with_blank(partial(move_corner, gate.id, swapped))
            dots = corners[gate.outline.handle_places]
            lines += [Line(dots + offset, INK, 0, dots=6, on_drag=pull) for offset in offsets]
        if len(offsets) == 1 and gate.id not in parents:
            share = f" {shares[gate.id]:.1%}" if shares else ""
            x = (corners[:, 0].min() + corners[:, 0].max()) / 2
            words = short(gate.name) + share
            names.append(
                Text(x, corners[:, 1].min(), words, INK, 11, above=True, shift=(0, 9), backed=True)
            )
    return lines, names


def tree(context: Context) -> list[Markup]:
    gates = context.state.gates
    if not gates:
        return []
    entered = entered_gate(context.state)
    shares = shares_of_parents(context)
    entries = []
    for gate, depth in as_tree(gates):
        share = html.Span(f"{shares[gate.id]:.1%}" if shares else "", className="count")
        indent = (
            html.Span(className="indent", style={"width": f"{0.6 * depth}rem"}) if depth else None
        )
        parts = [indent, swatch(gate.colour), html.Span(gate.name, className="name"), share]
        inside = gate == entered
        help = (
            "Go back to its parent" if inside else "Show only its cells, to draw a gate within it"
        )
        go = enter_gate(gate.parent if inside else gate.id)
        entries.append(toggle(parts, go, inside, f"Share of its parent. {help}.", "entry"))
    more = link("By sample", enlarge(None, "gates"), "Each gate's share of its parent, and more")
    labels = context.state.labels
    use = None
    if not (labels and are_gates(labels)):
        use = link("Use as labels", use_gates_as_labels(), "A class for each gate")
    return [
        block("row gates-top", html.H2("Gates", className="verbatim"), more),
        block("entries gates", *entries, use),
    ]
