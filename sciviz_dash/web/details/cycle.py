"""The cell cycle: cyclical LDA, and what changes along pseudotime."""

from dataclasses import replace
from functools import partial

import pandas as pd

from sciviz_dash.analysis.cell_cycle import gene_heatmap, phase_correlations, trend
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.charts import cycle as charts
from sciviz_dash.charts.colours import ACCENT, Groups
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import File, Input
from sciviz_dash.session.commands.data import attach, set_divisions
from sciviz_dash.session.commands.labels import use_phases_as_labels
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.commands.selecting import colour_by
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, button, choice, column_names, upload
from sciviz_dash.web.details.panel import Panel, second_picture

_CHARTS = {"trends": "Trends", "genes": "Gene heatmap", "correlations": "Phase correlations"}


def tools(context: Context) -> list[Markup]:
    state = context.state
    columns = column_names(context.need(dataset(state.source)).label_columns, "Not known")
    help = "A column for each phase in order, or a GMT file"
    parts: list[Markup] = [
        choice("Show", _CHARTS, context.screen.cycle_chart, partial(set_screen, "cycle_chart")),
        choice("Divisions", columns, state.divisions, set_divisions),
        upload("Own gene sets", partial(attach, "gene_sets", ()), help),
    ]
    if isinstance(context.get(cell_cycle(context.data, state.gene_sets, state.divisions)), Ready):
        parts.append(button("Colour by pseudotime", colour_by(Colouring(kind="pseudotime"))))
        parts.append(button("Use phases as labels", use_phases_as_labels()))
    return parts


def pseudotime(context: Context) -> Panel:
    state = context.state
    found = context.need(cell_cycle(context.data, state.gene_sets, state.divisions))
    if context.screen.cycle_chart == "correlations":
        caption = "How the phases' scores agree across cells. In a cycle, adjacent ones agree most."
        return Panel(caption, charts.correlations(phase_correlations(found)))
    if context.screen.cycle_chart == "genes":
        heatmap = context.need(_genes(context.data, state.gene_sets, state.divisions))
        caption = f"{heatmap.attrs['caption']}, each smoothed, and darkest where it peaks."
        return Panel(caption, charts.genes(heatmap))

    source = state.gene_sets.name if state.gene_sets else "Macosko et al. 2015"
    caption = (
        f"LDA of the phase scores, from {sum(found.genes_found)} genes ({source}). "
        "Cells that do not cycle get an angle too."
    )
    phases = tuple(found.scores.columns)
    groups = Groups("Phase", found.phase, phases, charts.phase_colours(len(phases)))
    names = context.need(features(context.data)).expression.names
    gene = state.colouring.name if state.colouring.kind == "feature" else None
    gene = gene if gene in names else None
    curves = context.need(_trends(context.data, state.gene_sets, state.divisions, gene))
    below = charts.trends(curves, (ACCENT,) if gene else groups.colours, gene or "Phase score")
    panel = second_picture(context, caption, found.coordinates, groups, below=below)
    return replace(panel, advice="Colour by a gene to see its trend.")


@query("data", after=features)
def _trends(
    work: Work, data: Input, gene_sets: File | None, divisions: str | None, gene: str | None
) -> dict[str, pd.Series]:
    found = work.need(cell_cycle(data, gene_sets, divisions))
    values = {gene: work.need(feature_values(data, gene))} if gene else found.scores
    return {name: trend(found.angle, values[name]) for name in values}


@query("data", after=features)
def _genes(work: Work, data: Input, gene_sets: File | None, divisions: str | None) -> pd.DataFrame:
    found = work.need(cell_cycle(data, gene_sets, divisions))
    return gene_heatmap(work.need(features(data)).expression, found)
