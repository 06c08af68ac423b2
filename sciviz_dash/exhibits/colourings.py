"""The groups that each colouring makes of the cells."""

from typing import assert_never

import numpy as np
import pandas as pd

from sciviz_dash.basis import study_settings
from sciviz_dash.basis.columns import named_column
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import colours
from sciviz_dash.charts.colours import Groups
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.queries.cell_types import gene_score
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input, View
from sciviz_dash.records import unpack
from sciviz_dash.steps.limits import TITLES

_DENSITY_BINS = 128


@query("data", after=features)
def _by_feature(solver: Solving, data: Input, name: str) -> Groups:
    return colours.by_values(name, solver.need(feature_values(data, name)))


@query("data", after=features)
def _by_score(solver: Solving, data: Input, colouring: Colouring) -> Groups:
    return colours.by_values(colouring.name, solver.need(gene_score(data, colouring.genes)))


@query("instant", after=features)
def _by_numbers(solver: Solving, data: Input, name: str) -> Groups:
    written = solver.need(dataset(data.source)).adata.obs[name]
    values = pd.to_numeric(written, errors="coerce").astype(float).to_numpy()
    return colours.by_values(name, values[solver.need(features(data)).rows])


def column_classes(scene: Scene, colouring: Colouring) -> Labels | None:
    """Give the classes of the colouring's column, if it is one of classes."""
    source = scene.basis.source
    classes = colouring.name in scene.need(dataset(source)).label_columns
    if colouring.kind == "column" and classes:
        return named_column(scene.results, scene.basis, colouring.name)
    return None


@query("scores", after=picture)
def _by_density(solver: Solving, view: View) -> Groups:
    """Shade by the root of a smoothed histogram, so that sparse regions keep some shading."""
    from scipy.ndimage import gaussian_filter

    points = np.nan_to_num(solver.need(picture(view)).coordinates[:, :2])
    low, high = np.quantile(points[:: len(points) // 20_000 + 1], [0.001, 0.999], axis=0)
    steps = (points - low) / np.maximum(high - low, 1e-30) * _DENSITY_BINS
    across, up = np.clip(steps, 0, _DENSITY_BINS - 1).astype(int).T
    counts = np.bincount(across * _DENSITY_BINS + up, minlength=_DENSITY_BINS**2)
    smooth = gaussian_filter(counts.reshape(_DENSITY_BINS, -1).astype(float), 3)
    return colours.by_values("Density", np.sqrt(smooth / smooth.max())[across, up])


def class_groups(scene: Scene) -> Groups:
    """Colour the cells by their labels, or all alike if they have none."""
    rows = scene.need(features(scene.data)).rows
    labels = scene.basis.labels
    return colours.by_labels(labels, rows) if labels else colours.uniform(len(rows))


def groups_for(scene: Scene, colouring: Colouring, view: View) -> Groups:
    """Colour the cells of a view's picture. The labels stand in for a colouring that is gone."""
    basis = scene.basis
    used = scene.need(features(scene.data))
    match colouring.kind:
        case "labels":
            pass
        case "column":
            if classes := column_classes(scene, colouring):
                return colours.by_labels(classes, used.rows)
            return scene.need(_by_numbers(scene.data, colouring.name))
        case "feature":
            if colouring.name in used.expression.names:
                return scene.need(_by_feature(scene.data, colouring.name))
        case "score":
            return scene.need(_by_score(scene.data, colouring))
        case "quality":
            if measure := study_settings.measure(scene, colouring.name):
                return colours.by_values(measure.title, measure.values[used.rows])
            title = TITLES.get(colouring.name)
            raise UserError(f"These cells have no “{title}”. Choose another colour.")
        case "density":
            return scene.need(_by_density(view))
        case "pseudotime":
            cycle = scene.need(cell_cycle(scene.data, basis.gene_sets, basis.divisions))
            return colours.by_values("Pseudotime", cycle.angle)
        case "confidence":
            if basis.labels and basis.labels.confidence:
                percent = unpack(basis.labels.confidence)[used.rows]
                return colours.by_values("Confidence", np.where(percent < 0, np.nan, percent / 100))
        case _:
            assert_never(colouring.kind)
    return class_groups(scene)
