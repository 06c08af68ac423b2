"""The tree of gates beside the legend."""

from dash import html

from sciviz_dash.basis.gates import entered_gate
from sciviz_dash.dataset.gates import are_gates, as_tree
from sciviz_dash.exhibits.gates import shares_of_parents
from sciviz_dash.session.commands.gating import (
    enter_gate,
    use_gates_as_labels,
)
from sciviz_dash.session.commands.navigation import enlarge
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, link, swatch, toggle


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
        entries.append(
            toggle(parts, go, inside, f"Its percentage of its parent gate. {help}.", "entry")
        )
    more = link("By sample", enlarge(None, "gates"), "Each gate's proportion in each sample")
    labels = context.state.labels
    use = None
    if not (labels and are_gates(labels)):
        use = link("Use as labels", use_gates_as_labels(), "Label each cell by its gate")
    return [
        block("row gates-top", html.H2("Gates", className="verbatim"), more),
        block("entries gates", *entries, use),
    ]
