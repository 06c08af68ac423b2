"""Details on a picture's structure: the RS plot, and tPCA's graphs."""

from functools import partial

from dash import html

from sciviz_dash.exhibits.structure import graphs_of, pieces, rs_grid
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.queries.data import features
from sciviz_dash.queries.verdicts import component_counts
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import set_card
from sciviz_dash.session.commands.lassos import lasso_rs, rs_key
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, choice, toggle
from sciviz_dash.web.display import pixels_of
from sciviz_dash.web.tiles import DETAILS_GRAPH, Content, captioned, plot_of


def rs_tools(context: Context) -> list[Markup]:
    card = context.focus
    if not card.entry.offers(Loadings):
        return []
    used = context.need(features(context.data))
    counts = sorted({0, card.rs_components, *component_counts(len(used.names), len(used.rows))})
    names = {count: f"{count} components" if count else "The picture" for count in counts}
    current = card.rs_components
    return [choice("Computed on", names, current, lambda n: set_card(card.id, "rs_components", n))]


def rs_plot(context: Context) -> Content:
    card_id = context.focus.id
    grid = rs_grid(context, pixels_of(context, DETAILS_GRAPH))
    lasso = with_blank(partial(lasso_rs, card_id, rs_key(context, card_id), grid))
    return captioned(plot_of(context, ask_for("rs_plot"), graph=DETAILS_GRAPH, on_lasso=lasso))


def graph_tools(context: Context) -> list[Markup]:
    graphs = graphs_of(context, context.focus)
    chosen = min(context.screen.graph_scale, len(graphs) - 1)
    return [
        toggle(
            [f"Graph {at + 1} ", html.Small(pieces(graph))],
            set_screen("graph_scale", at),
            at == chosen,
            graph.name,
        )
        for at, graph in enumerate(graphs)
    ]
