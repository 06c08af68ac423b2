"""Topics on a picture's structure: the RS plot, the class map, and what single methods offer."""

from dataclasses import replace
from functools import partial

import numpy as np
from dash import html

from sciviz_dash.analysis.scores import RS_CELLS, ResidueSimilarity
from sciviz_dash.basis.cards import Card
from sciviz_dash.charts import class_map as map_chart
from sciviz_dash.charts import features as feature_charts
from sciviz_dash.charts import rs_plot as rs_chart
from sciviz_dash.charts import scatter
from sciviz_dash.dataset.gates import within_outline
from sciviz_dash.methods.extras import Curve, Loadings, NeighbourGraph
from sciviz_dash.methods.landmarks import uniform_sample
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import class_codes, features, selected
from sciviz_dash.queries.pictures import graphs, phase_one, picture
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.verdicts import component_counts
from sciviz_dash.session import edits
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.cards import set_card
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.commands.selecting import select
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.web.controls import Markup, choice, toggle
from sciviz_dash.web.details.panel import Panel, pixels, second_picture
from sciviz_dash.web.explore.colourings import groups_for
from sciviz_dash.web.explore.plots import Outline, cell_names, require_same_picture

_EDGES_DRAWN = 8000


def rs_scores_of(context: Context, card: Card) -> Query[ResidueSimilarity]:
    view = context.views[card.id]
    if card.rs_components:
        view = view.but(axes=tuple(range(card.rs_components)), second_file=None)
    return findings.residue_similarity(view, context.state.required_labels().packed)


@command("work")
def lasso_rs(
    turn: Turn, card_id: int, drawn_on: str, grid: rs_chart.Grid, outline: Outline
) -> None:
    scores = rs_scores_of(turn, turn.state.card(card_id))
    require_same_picture(drawn_on, str(hash(scores)))
    rs = turn.need(scores)
    y = turn.need(class_codes(turn.data, turn.state.packed_labels))
    points, _ = rs_chart.layout(rs, y, grid)
    select(turn, edits.over_file(turn, turn.state, rs.rows[within_outline(points, outline)]))


def rs_tools(context: Context) -> list[Markup]:
    card = context.focus
    if not card.entry.offers(Loadings):
        return []
    found = context.need(features(context.data))
    counts = sorted({0, card.rs_components, *component_counts(len(found.names), len(found.rows))})
    names = {count: f"{count} components" if count else "The picture" for count in counts}
    current = card.rs_components
    return [choice("Computed on", names, current, lambda n: set_card(card.id, "rs_components", n))]


def rs_plot(context: Context) -> Panel:
    card = context.focus
    labels = context.state.required_labels()
    scores = rs_scores_of(context, card)
    rs = context.need(scores)
    y = context.need(class_codes(context.data, labels.packed))
    chosen = context.need(selected(context.data, context.state.selection))
    caption = (
        "A box for each class. Right is far from other classes; up is close to its own. "
        "Colour is the class that a cell's neighbours predict."
    )
    if len(rs.rows) > RS_CELLS:
        caption += " Each cell is measured against a sample of the others."
    if card.rs_components:
        caption = f"On {card.rs_components} components, not the picture. {caption}"
    present = [labels.classes[code] for code in np.flatnonzero(np.bincount(y + 1)[1:])]
    grid = rs_chart.grid_for(present, pixels(context))
    if not grid.letters:
        caption += " The line over a box has its class's colour."
    chart = rs_chart.rs_plot(
        rs,
        y,
        labels,
        grid,
        names=context.need(cell_names(context.data))[rs.rows],
        selected=None if chosen is None else chosen[rs.rows],
    )
    lasso = with_blank(partial(lasso_rs, card.id, str(hash(scores)), grid))
    return Panel(caption, replace(chart, on_lasso=lasso), groups_for(context))


def class_map(context: Context) -> Panel:
    labels = context.state.required_labels()
    found = context.need(findings.class_map(context.views[context.focus.id], labels.packed))
    chart = map_chart.class_map(found, labels, pixels(context))
    caption = (
        f"Distances between class means are typically drawn to within {found.error:.0%}, "
        f"and at worst {found.worst:.0%}. Area shows each class's variance."
    )
    unnamed = len(found.classes) - len(chart.notes)
    advice = f"{unnamed} names do not fit: enlarge, or point at a disc." if unnamed else ""
    return Panel(caption, chart, groups_for(context), advice=advice)


def own_curve(context: Context) -> Panel:
    curve = context.need(picture(context.views[context.focus.id])).extra(Curve)
    return Panel(curve.caption, feature_charts.own_curve(curve))


def first_phase(context: Context) -> Panel:
    view = context.views[context.focus.id]
    fitted = context.need(picture(view)).fitted
    points = np.full((len(fitted), 2), np.nan, dtype=np.float32)
    points[fitted] = context.need(phase_one(view)).coordinates[:, :2]
    caption = "Phase 1 keeps the geometry. The card shows phase 2, which adds the weight w."
    return second_picture(context, caption, points, groups_for(context, context.state.colouring))


def _graphs(context: Context) -> tuple[tuple[NeighbourGraph, ...], int]:
    """All of them, and the position of the chosen one."""
    view = context.views[context.focus.id]
    # The graphs depend on no weight, so a slider step finds them ready.
    plain = view.but(settings={"filtration": view.values["filtration"]}, axes=(0, 1))
    scales = context.need(graphs(plain)).scales
    return scales, min(context.screen.graph_scale, len(scales) - 1)


def _pieces(scale: NeighbourGraph) -> str:
    return "1 piece" if scale.n_pieces == 1 else f"{scale.n_pieces:,} pieces"


def graph_tools(context: Context) -> list[Markup]:
    scales, chosen = _graphs(context)
    return [
        toggle(
            [f"Graph {at + 1} ", html.Small(_pieces(scale))],
            set_screen("graph_scale", at),
            at == chosen,
            scale.name,
        )
        for at, scale in enumerate(scales)
    ]


def graph(context: Context) -> Panel:
    view = context.views[context.focus.id]
    found = context.need(picture(view))
    scales, chosen = _graphs(context)
    scale = scales[chosen]
    edges = scale.edges[uniform_sample(len(scale.edges), _EDGES_DRAWN)]
    part = f"{len(edges):,} of " if len(edges) < len(scale.edges) else ""
    weight = np.asarray(view.values["zeta"])[chosen]
    caption = (
        f"ζ{chosen + 1} = {weight:.2g} weighs the graph of {scale.name}: "
        f"{_pieces(scale)}, {part}{len(scale.edges):,} edges drawn."
    )
    groups = groups_for(context, context.state.colouring)
    lines = scatter.edges(*found.coordinates[found.fitted, :2][edges.T])
    return second_picture(context, caption, found.coordinates, groups, behind=lines)
