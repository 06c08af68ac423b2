"""The samples: their quality, and their cells before and after batch correction."""

from dataclasses import replace
from typing import Literal

import numpy as np

from sciviz_dash.basis import study_settings, wording
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import ACCENT
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Cells
from sciviz_dash.dataset.labels import Labels, palette
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.cells import SKETCHED
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries.data import column, dataset, drawn_rows, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import View
from sciviz_dash.steps.limits import TITLES

# Past this many, samples are drawn as one.
MOST_SAMPLES = 2000
Stage = Literal["before", "after"]


class QualityBySample(Subject):
    """One `measure` in each sample, with its limit. It goes by the name of that limit.

    Format 2 numbered its measures, and its third was the doublet score in data without
    mitochondrial genes. Panels that it saved so have `or_doublets`.
    """

    exhibit: str = "quality"
    measure: Literal["min_counts", "min_genes", "max_mito", "max_doublet"] = "min_counts"
    or_doublets: bool = False

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        measure = study_settings.measure(scene, self.measure)
        if measure is None and self.or_doublets:
            measure = study_settings.measure(scene, "max_doublet")
        if measure is None:
            raise UserError(f"These cells have no “{TITLES[self.measure]}”.")
        study = scene.need(dataset(scene.basis.source)).study
        samples = study.samples
        shades = _sample_colours(study)
        if len(shades) > MOST_SAMPLES:
            samples = np.zeros_like(samples)
            shades = {"All samples": ACCENT}
        limit = study_settings.typed_limit(scene, measure.setting)
        in_force = study_settings.is_in_force(scene, measure.setting)
        chart = charts.quality_by_sample(measure, samples, shades, limit, in_force=in_force)
        caption = f"The red line is each sample's {'limit' if in_force else 'suggested limit'}."
        if limit is not None:
            caption = f"The limit is {limit:g}."
        caption = wording.sentences(caption, how_drawn(len(study.table)))
        titled = replace(chart, y=replace(chart.y, title=measure.title))
        return Exhibit(measure.title, caption, titled, on_screen=chart)


class BatchCorrection(Subject):
    """The cells by batch, at one `stage` of their correction.

    Panels that were saved without the method that they are `drawn_by` were drawn by CPM.
    """

    exhibit: str = "correction"
    stage: Stage = "before"
    drawn_by: Literal["quick_umap", "cpm"] = "cpm"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        batches = batches_of(scene)
        view = stage_views(scene, self.drawn_by).get(self.stage)
        if view is None:
            raise UserError("These batches are not corrected.")
        fitted = scene.need(picture(view))
        points = fitted.coordinates
        groups = colours.by_labels(batches, scene.need(features(view.data)).rows)
        sketched = scene.need(drawn_rows(view.data, batches.packed, SKETCHED))
        bulk = scatter.bulk(points, sketched, groups.at(sketched))
        size = scatter.point_size(len(points), 0.8)
        chart = scatter.plane([Cells(points, groups, size, 0.6, bulk=bulk)])
        title = f"{stage_title(scene.basis, self.stage)}: batch correction"
        caption = wording.sentences(f"{view.title}, drawn without the labels", *fitted.notes)
        return Exhibit(title, caption, chart, groups, advice=" ".join(fitted.notes))


def how_drawn(n_samples: int) -> str:
    """Say how the quality of so many samples is drawn, if not as a violin for each."""
    if n_samples > MOST_SAMPLES:
        return f"The {n_samples:,} samples are drawn together."
    if n_samples > charts.MOST_NAMED_SAMPLES:
        return "Each sample has a dot at its median, on a line over the middle 90% of its cells."
    return ""


def batches_of(scene: Scene) -> Labels:
    """Give each cell its batch where those are known, since a batch's samples may mix already."""
    basis = scene.basis
    design = scene.need(dataset(basis.source)).design
    name = design.batch or basis.recipe.integrate or design.sample or design.donor
    if not name:
        raise UserError("There is only one sample, so there are no batches to correct.")
    return scene.need(column(basis.source, name))


def stage_views(scene: Scene, method: str = "quick_umap") -> dict[Stage, View]:
    """Give an unsupervised view of the cells before their correction, and after it if any."""
    recipe = scene.basis.recipe
    # Only panels from before pictures were turned are drawn by CPM.
    view = View(data=scene.data, method=method, turned=method != "cpm")
    views: dict[Stage, View] = {"before": view.but(data=scene.data.but(recipe=recipe.uncorrected))}
    if recipe.integrate:
        views["after"] = view.but(data=scene.data.but(recipe=recipe))
    return views


def stage_title(basis: Basis, stage: Stage) -> str:
    return stage.capitalize() if basis.recipe.integrate else "Not corrected"


def _sample_colours(study: Study) -> dict[str, str]:
    """Give each sample the colour of its condition."""
    conditions = study.values("condition")
    shades = charts.SIDES if len(conditions) == 2 else palette(len(conditions))
    known = dict(zip(conditions, shades, strict=True))
    return {sample: known.get(name, ACCENT) for sample, name in study.table["condition"].items()}
