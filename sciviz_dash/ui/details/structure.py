"""Tabs on a picture's structure: the RS plot, the class map, phase 1, and tPCA's graphs."""

import numpy as np
from dash import html

from sciviz_dash.analysis.scores import ResidueSimilarity
from sciviz_dash.methods.landmarks import uniform_sample
from sciviz_dash.ui.controls import button, choice, do
from sciviz_dash.ui.details.panel import Panel, companion, drawn, pixels
from sciviz_dash.ui.figures import classes as charts
from sciviz_dash.ui.figures import style
from sciviz_dash.ui.plots import cell_names, groups_for
from sciviz_dash.workspace.findings import component_counts
from sciviz_dash.workspace.scene import Scene

_EDGES_DRAWN = 8000


def residue_similarity(scene: Scene) -> ResidueSimilarity:
    view, count = scene.views[scene.screen.focus], scene.screen.rs_components
    if count and "loadings" in view.entry.offers:
        view = view.but(axes=tuple(range(count)), guest=None)
    return scene.about(scene.findings.residue_similarity, view, scene.classes.packed)


def rs_shape(scene: Scene) -> float:
    return 0.7 if scene.screen.enlarged else 2.5


def rs_plot(scene: Scene, panel: Panel) -> None:
    if "loadings" in scene.views[scene.screen.focus].entry.offers:
        counts = component_counts(len(scene.features.names), len(scene.y))
        options = {0: "The picture"} | {count: f"{count} components" for count in counts}
        current = scene.screen.rs_components
        options.setdefault(current, f"{current} components")
        panel.tools = [choice("Computed on", options, current, do("show", name="rs_components"))]
    rs, labelled = residue_similarity(scene), np.count_nonzero(scene.y >= 0)
    panel.caption = (
        "A box for each class. Right is far from other classes; up is close to its own. "
        "Colour is the class that a cell's neighbours predict."
    )
    if len(rs.rows) < labelled:
        panel.caption = f"On {len(rs.rows):,} of {labelled:,} cells. {panel.caption}"
    panel.legend = groups_for(scene, "labels")
    panel.figure = charts.rs_plot(
        rs,
        scene.y,
        scene.classes,
        rs_shape(scene),
        pixels(scene)[0],
        cell_names=cell_names(scene, rs.rows),
        selected=None if scene.selected is None else scene.selected[rs.rows],
        size=5.5 if scene.screen.enlarged else 3,
    )


def class_map(scene: Scene, panel: Panel) -> None:
    view = scene.views[scene.screen.focus]
    found = scene.about(scene.findings.class_map, view, scene.classes.packed)
    panel.caption = "Class means at their true distances (MDS). Area shows each class's variance."
    panel.figure = charts.class_map(found, scene.classes, pixels(scene))


def phase_one(scene: Scene, panel: Panel) -> None:
    view = scene.views[scene.screen.focus]
    fitted = scene.picture(view).fitted
    early = scene.about(scene.findings.fitted_attribute, view, "phase_one_")
    panel.caption = "Phase 1 keeps the geometry. The card shows phase 2, which adds the weight w."
    rows = drawn(scene, panel)
    rows = rows[fitted[rows]]
    groups = groups_for(scene, scene.state.colouring).at(rows)
    companion(scene, panel, early[np.cumsum(fitted)[rows] - 1, :2], groups)


def _pieces(count: int) -> str:
    return f"{count:,} piece{'s' * (count != 1)}"


def graphs(scene: Scene, panel: Panel) -> None:
    view = scene.views[scene.screen.focus]
    picture = scene.picture(view)
    # The graphs depend on no weight, so a slider step finds them ready.
    plain = view.but(settings={"filtration": view.values["filtration"]}, axes=(0, 1))
    scales = scene.result(scene.findings.fitted_attribute, plain, "scales")
    chosen = min(scene.screen.graph_scale, len(scales) - 1)
    panel.tools = [
        button(
            [f"Graph {at + 1} ", html.Small(_pieces(scale.n_pieces))],
            do("show", graph_scale=at),
            scale.name,
            aria_pressed=str(at == chosen).lower(),
        )
        for at, scale in enumerate(scales)
    ]
    scale = scales[chosen]
    edges = scale.edges[uniform_sample(len(scale.edges), _EDGES_DRAWN)]
    part = f"{len(edges):,} of " * (len(edges) < len(scale.edges))
    panel.caption = (
        f"ζ{chosen + 1} = {view.values['zeta'][chosen]:.2g} weighs the graph of {scale.name}: "
        f"{_pieces(scale.n_pieces)}, "
        f"{part}{len(scale.edges):,} edges drawn."
    )
    rows, points = drawn(scene, panel), picture.coordinates[:, :2]
    groups = groups_for(scene, scene.state.colouring).at(rows)
    figure = companion(scene, panel, points[rows], groups, size=4)
    x, y = style.segments(*points[picture.fitted][edges.T])
    figure["data"].insert(0, style.line(x, y, "#8a94a6", 0.5, name="Edges"))
