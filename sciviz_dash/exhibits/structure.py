"""A picture's structure: the RS plot, the class map, and the stages that some methods show."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from sciviz_dash.analysis.scores import RS_CELLS, ResidueSimilarity
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.looks import BY_LABELS, Colouring
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import class_map, rs_plot, scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.exhibits.cells import cell_names, second_picture
from sciviz_dash.exhibits.colourings import class_groups, groups_for
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.methods.extras import Graphs, NeighbourGraph, PhaseOne
from sciviz_dash.methods.landmarks import uniform_subset
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import class_codes, selected
from sciviz_dash.queries.pictures import graphs, phase_one, picture
from sciviz_dash.queries.query import Query

_EDGES_DRAWN = 8000


class RsPlot(OfCard):
    """Each cell's distance from other classes, against its nearness to its own."""

    exhibit: str = "rs_plot"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.required_labels()
        rs = scene.need(rs_scores_of(scene.basis, self.card))
        y = scene.need(class_codes(scene.data, labels.packed))
        chosen = scene.need(selected(scene.data, scene.basis.selection))
        caption = (
            f"A box for each {labels.noun}, and a dot for each cell. Cells at the top right fit "
            "their label best. A dot has its neighbours' colour, so a stray colour is a likely "
            f"mix-up. {rs_plot.about_axes(rs)}"
        )
        if len(rs.rows) > RS_CELLS:
            caption += " Each cell is measured against a subset of the others."
        if self.card.rs_components:
            caption = f"On {self.card.rs_components} components, not the picture. {caption}"
        grid = rs_grid(scene, pixels)
        if not grid.letters:
            caption += f" The line over a box has its {labels.noun}'s colour."
        chart = rs_plot.rs_plot(
            rs,
            y,
            labels,
            grid,
            names=scene.need(cell_names(scene.data))[rs.rows],
            selected=None if chosen is None else chosen[rs.rows],
        )
        return self.detail("Cell fit", scene, caption, chart, class_groups(scene))


class ClassMap(OfCard):
    """A disc for each class, placed so as to keep the distances between their means.

    The class with the id `marked` has a ring.
    """

    exhibit: str = "class_map"
    marked: str | None = None

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.required_labels()
        mapped = scene.need(findings.class_map(scene.view(self.card), labels.packed))
        chart = class_map.class_map(mapped, labels, pixels, self.marked)
        caption = (
            f"A disc for each {labels.noun}: close discs are alike, and a larger disc has more "
            f"varied cells. Distances are typically true to within {mapped.error:.0%}, "
            f"and at worst {mapped.worst:.0%}."
        )
        if self.marked in labels.ids:
            caption += f" The ring marks {labels.classes[labels.code_of(self.marked)]}."
        unnamed = len(mapped.classes) - len(chart.notes)
        advice = f"{unnamed} names do not fit: point at a disc." if unnamed else ""
        exhibit = self.detail("Distance map", scene, caption, chart, class_groups(scene))
        return replace(exhibit, advice=advice)


class FirstPhase(OfCard):
    """The cells after the first of supCPM's two phases."""

    exhibit: str = "phase_one"
    needs = PhaseOne
    colouring: Colouring = BY_LABELS

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        view = scene.view(self.card)
        is_fitted = scene.need(picture(view)).fitted
        points = np.full((len(is_fitted), 2), np.nan, dtype=np.float32)
        points[is_fitted] = scene.need(phase_one(view)).coordinates[:, :2]
        caption = (
            "supCPM first lays the cells out by their distances, as here. The card shows its "
            "second stage, in which the label weight draws each group together."
        )
        chart, legend = second_picture(scene, points, groups_for(scene, self.colouring, view))
        return self.detail("First stage", scene, caption, chart, legend)


class ScaleGraph(OfCard):
    """The edges of tPCA's graph at one `scale`, counted from 0, behind the cells."""

    exhibit: str = "graph"
    needs = Graphs
    colouring: Colouring = BY_LABELS
    scale: int = Field(default=0, ge=0)

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        view = scene.view(self.card)
        fitted = scene.need(picture(view))
        scales = graphs_of(scene, self.card)
        position = min(self.scale, len(scales) - 1)
        graph = scales[position]
        edges = graph.edges[uniform_subset(len(graph.edges), _EDGES_DRAWN)]
        part = f"{len(edges):,} of " if len(edges) < len(graph.edges) else ""
        weight = np.asarray(view.values["zeta"])[position]
        caption = (
            f"Lines join the cells that this graph pulls together ({graph.name}), with the weight "
            f"ζ{position + 1} = {weight:.2g}. It has {pieces(graph)}, and "
            f"{part}{len(graph.edges):,} edges drawn."
        )
        groups = groups_for(scene, self.colouring, view)
        lines = scatter.edges(*fitted.coordinates[fitted.fitted, :2][edges.T])
        chart, legend = second_picture(scene, fitted.coordinates, groups, behind=lines)
        return self.detail("Graphs", scene, caption, chart, legend)


def rs_scores_of(basis: Basis, card: Card) -> Query[ResidueSimilarity]:
    """Name the RS scores of a card's picture, or of as many components as it asks for."""
    view = basis.view(card)
    if card.rs_components:
        view = view.but(axes=tuple(range(card.rs_components)), second_file=None)
    return findings.residue_similarity(view, basis.required_labels().packed)


def rs_grid(scene: Scene, pixels: Pixels) -> rs_plot.Grid:
    """Arrange a box for each class that has cells in use."""
    labels = scene.basis.required_labels()
    y = scene.need(class_codes(scene.data, labels.packed))
    present = [labels.classes[code] for code in np.flatnonzero(np.bincount(y + 1)[1:])]
    return rs_plot.grid_for(tuple(present), pixels)


def graphs_of(scene: Scene, card: Card) -> tuple[NeighbourGraph, ...]:
    """Give a card's graph at each scale."""
    view = scene.view(card)
    # The graphs depend on no weight, so a slider step finds them ready.
    plain = view.but(settings={"filtration": view.values["filtration"]}, axes=(0, 1))
    return scene.need(graphs(plain)).scales


def pieces(graph: NeighbourGraph) -> str:
    """Count a graph's pieces, in words."""
    return "1 piece" if graph.n_pieces == 1 else f"{graph.n_pieces:,} pieces"
