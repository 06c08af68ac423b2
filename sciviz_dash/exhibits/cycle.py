"""The cell cycle: cyclical LDA, and what changes along pseudotime."""

from dataclasses import replace
from typing import Literal, assert_never

import pandas as pd

from sciviz_dash.analysis.cell_cycle import gene_heatmap, phase_correlations, trend
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import cycle as charts
from sciviz_dash.charts.colours import ACCENT, Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.exhibits.cells import second_picture
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries.data import (
    feature_values,
    features,
)
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Input

CycleChart = Literal["trends", "genes", "correlations"]
_TITLE = "Cell cycle"


class CellCycle(Subject):
    """One `chart` of the cycle. The trends are of the phases' scores, or else of one `feature`."""

    exhibit: str = "cell_cycle"
    chart: CycleChart = "trends"
    feature: str | None = None

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        scoring = (scene.data, scene.basis.gene_sets, scene.basis.divisions)
        cycle = scene.need(cell_cycle(*scoring))
        match self.chart:
            case "trends":
                return self._circle_and_trends(scene)
            case "genes":
                heatmap = scene.need(_genes(*scoring))
                caption = f"{heatmap.attrs['caption']}, each smoothed, and darkest where it peaks."
                return Exhibit(_TITLE, caption, charts.genes(heatmap))
            case "correlations":
                caption = (
                    "How the phases' scores agree across cells. "
                    "In a cycle, adjacent ones agree most."
                )
                return Exhibit(_TITLE, caption, charts.correlations(phase_correlations(cycle)))
            case _:
                assert_never(self.chart)

    def _circle_and_trends(self, scene: Scene) -> Exhibit:
        gene_sets = scene.basis.gene_sets
        scoring = (scene.data, gene_sets, scene.basis.divisions)
        cycle = scene.need(cell_cycle(*scoring))
        source = gene_sets.name if gene_sets else "Macosko et al. 2015"
        caption = (
            f"LDA of the phase scores, from {sum(cycle.genes_found)} genes ({source}). "
            "Cells that do not cycle get an angle too."
        )
        phases = tuple(cycle.scores.columns)
        groups = Groups("Phase", cycle.phase, phases, charts.phase_colours(len(phases)))
        names = scene.need(features(scene.data)).expression.names
        gene = self.feature if self.feature in names else None
        curves = scene.need(_trends(*scoring, gene))
        below = charts.trends(curves, (ACCENT,) if gene else groups.colours, gene or "Phase score")
        circle, legend = second_picture(scene, cycle.coordinates, groups)
        advice = "Colour by a gene to see its trend."
        return Exhibit(_TITLE, caption, replace(circle, below=below), legend, advice=advice)


@query("data", after=features)
def _trends(
    solver: Solving, data: Input, gene_sets: File | None, divisions: str | None, gene: str | None
) -> dict[str, pd.Series]:
    cycle = solver.need(cell_cycle(data, gene_sets, divisions))
    values = {gene: solver.need(feature_values(data, gene))} if gene else cycle.scores
    return {name: trend(cycle.angle, values[name]) for name in values}


@query("data", after=features)
def _genes(
    solver: Solving, data: Input, gene_sets: File | None, divisions: str | None
) -> pd.DataFrame:
    cycle = solver.need(cell_cycle(data, gene_sets, divisions))
    return gene_heatmap(solver.need(features(data)).expression, cycle)
