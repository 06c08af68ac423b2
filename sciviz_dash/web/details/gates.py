"""The gates: each one's share of its parent in every sample, and what to do with them next."""

from functools import partial

import numpy as np
from dash import html

from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import Groups
from sciviz_dash.dataset.gates import Gate, as_tree, find
from sciviz_dash.errors import UserError
from sciviz_dash.queries import gating
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.session.commands import gating as commands
from sciviz_dash.session.commands.cards import show_method
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, button, link, table, text_box
from sciviz_dash.web.details.panel import Panel


def tools(context: Context) -> list[Markup]:
    if not context.state.gates:
        return [button("Plot two features", show_method("features", "gates"), kind="primary")]
    help = "A class for each innermost gate, so that HSS-LDA finds the markers that tell them apart"
    return [
        button("Use as labels", commands.use_gates_as_labels(), help),
        button(
            "Compare conditions", commands.compare_gates(), "Test each gate's share and markers"
        ),
    ]


def by_sample(context: Context) -> Panel:
    gates = context.state.gates
    if not gates:
        raise UserError(
            "To make a gate, draw around cells on a plot of two features, and name them."
        )
    own, parents = context.need(gating.counts_by_sample(gating.all_cells(context.data), gates))
    study = context.need(dataset(context.state.source)).study
    tree = [gate for gate, _ in as_tree(gates)]
    colours = {gate.name: gate.colour for gate in tree}
    conditions = {name: at for at, name in enumerate(study.values("condition"))}
    order = study.table["condition"].map(conditions).sort_values(kind="stable").index
    shares = (own / parents.where(parents > 0))[order]
    chart = charts.shares_side_by_side(shares, colours, study.table["condition"][order])
    rows = [
        [
            text_box(
                f"Rename the gate {gate.name}", gate.name, partial(commands.rename_gate, gate.id)
            ),
            "All cells" if gate.parent is None else find(gates, gate.parent).name,
            f"{own.loc[gate.name].sum():,}",
            html.Small(_drawn_on(context, gate), className="wraps"),
            link("Delete", commands.delete_gate(gate.id)),
        ]
        for gate in tree
    ]
    key = Groups("Gate", np.arange(len(tree)), tuple(colours), tuple(colours.values()))
    body = table(
        ["Gate", "Within", "Cells", "Drawn on", html.Span("Delete", className="unseen")], rows
    )
    return Panel("Each gate's share of its parent, in each sample.", chart, key, body)


def _drawn_on(context: Context, gate: Gate) -> str:
    if gate.outline is None:
        return "no one outline"
    data = gating.all_cells(context.data)
    words = " and ".join(gate.outline.features)
    known = set(gate.outline.features) <= set(context.need(features(data)).expression.names)
    if known and context.need(gating.still_fits(data, gate.outline, gate.inside)):
        return words
    return f"{words}, before a step changed. It keeps its cells."
