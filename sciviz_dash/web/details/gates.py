"""The gates: each one's share of its parent in every sample, and what to do with them next."""

from functools import partial

from dash import html

from sciviz_dash.dataset.gates import Gate, as_tree, titles
from sciviz_dash.io.errors import counted
from sciviz_dash.queries import gating
from sciviz_dash.session.commands import gating as commands
from sciviz_dash.session.commands.cards import show_method
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, button, link, table, text_box
from sciviz_dash.web.tiles import (
    Content,
    captioned,
    plot_of,
)


def tools(context: Context) -> list[Markup]:
    if not context.state.gates:
        return [button("Plot two features", show_method("features", "gates"), kind="primary")]
    help = "Label each cell by its gate, so that HSS-LDA finds the markers that tell them apart"
    return [
        button("Use as labels", commands.use_gates_as_labels(), help),
        button(
            "Compare conditions",
            commands.compare_gates(),
            "Test each gate's proportion and markers",
        ),
    ]


def by_sample(context: Context) -> Content:
    plot = plot_of(context, ask_for("gates"))
    gates = context.state.gates
    own, _ = context.need(gating.counts_by_sample(gating.all_cells(context.data), gates))
    names = titles(gates)
    rows = [
        [
            text_box(
                f"Rename the gate {names[gate.id]}",
                gate.name,
                partial(commands.rename_gate, gate.id),
            ),
            "All cells" if gate.parent is None else names[gate.parent],
            f"{own.loc[names[gate.id]].sum():,}",
            html.Small(_drawn_on(context, gate), className="wraps"),
            _delete_link(context, gate),
        ]
        for gate, _ in as_tree(gates)
    ]
    body = table(
        ["Gate", "Within", "Cells", "Drawn on", html.Span("Delete", className="unseen")], rows
    )
    return captioned(plot, body)


def _delete_link(context: Context, gate: Gate) -> Markup:
    n_within = len(as_tree(context.state.gates, gate.id))
    words = f"Delete {n_within + 1} gates" if n_within else "Delete"
    help = "This gate, and those within it" if n_within else ""
    return link(words, commands.delete_gate(gate.id), help)


def _drawn_on(context: Context, gate: Gate) -> str:
    data = gating.all_cells(context.data)
    plane = " and ".join(gate.outline.features) if gate.outline else "no single outline"
    remarks = []
    if gate.outline and not context.need(gating.still_fits(data, gate)):
        remarks.append("A step has changed since, and it keeps its cells.")
    if count := context.need(gating.left_out_of_shares(data, context.state.gates))[gate.id]:
        remarks.append(f"Its proportion leaves out {counted(count, 'cell')} that came later.")
    return " ".join([f"{plane}.", *remarks]) if remarks else plane
