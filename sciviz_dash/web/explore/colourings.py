"""What cells can be coloured by, and the groups that each choice makes."""

import numpy as np
import pandas as pd

from sciviz_dash.basis import study_settings
from sciviz_dash.basis.columns import named_column
from sciviz_dash.basis.looks import BY_DENSITY, BY_LABELS, Colouring
from sciviz_dash.charts import colours
from sciviz_dash.charts.colours import Groups
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.queries.cell_types import gene_score
from sciviz_dash.queries.data import dataset, feature_values, features
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.views import Input, View
from sciviz_dash.records import unpack
from sciviz_dash.session.context import Context
from sciviz_dash.steps.limits import TITLES

_DENSITY_BINS = 128


@query("data", after=features)
def _by_feature(work: Work, data: Input, name: str) -> Groups:
    return colours.by_values(name, work.need(feature_values(data, name)))


@query("data", after=features)
def _by_score(work: Work, data: Input, colouring: Colouring) -> Groups:
    return colours.by_values(colouring.name, work.need(gene_score(data, colouring.genes)))


@query("instant", after=features)
def _by_numbers(work: Work, data: Input, name: str) -> Groups:
    written = work.need(dataset(data.source)).adata.obs[name]
    values = pd.to_numeric(written, errors="coerce").astype(float).to_numpy()
    return colours.by_values(name, values[work.need(features(data)).rows])


def column_classes(context: Context, colouring: Colouring) -> Labels | None:
    """The classes of the colouring's column, if it is one of classes."""
    source = context.state.source
    classes = colouring.name in context.need(dataset(source)).label_columns
    if colouring.kind == "column" and classes:
        return named_column(context.results, context.state, colouring.name)
    return None


@query("scores", after=picture)
def _by_density(work: Work, view: View) -> Groups:
    """The root of a smoothed histogram, so that sparse regions keep some shading."""
    from scipy.ndimage import gaussian_filter

    points = np.nan_to_num(work.need(picture(view)).coordinates[:, :2])
    low, high = np.quantile(points[:: len(points) // 20_000 + 1], [0.001, 0.999], axis=0)
    steps = (points - low) / np.maximum(high - low, 1e-30) * _DENSITY_BINS
    across, up = np.clip(steps, 0, _DENSITY_BINS - 1).astype(int).T
    counts = np.bincount(across * _DENSITY_BINS + up, minlength=_DENSITY_BINS**2)
    smooth = gaussian_filter(counts.reshape(_DENSITY_BINS, -1).astype(float), 3)
    return colours.by_values("Density", np.sqrt(smooth / smooth.max())[across, up])


def groups_for(
    context: Context, colouring: Colouring = BY_LABELS, view: View | None = None
) -> Groups:
    """The labels stand in where the data no longer offers the colouring.

    Density is that of the `view`, or else of the card in focus.
    """
    state = context.state
    found = context.need(features(context.data))
    labels = column_classes(context, colouring)
    if labels:
        return colours.by_labels(labels, found.rows)
    if colouring.kind == "column":
        return context.need(_by_numbers(context.data, colouring.name))
    if colouring.kind == "feature" and colouring.name in found.expression.names:
        return context.need(_by_feature(context.data, colouring.name))
    if colouring.kind == "score":
        return context.need(_by_score(context.data, colouring))
    if colouring.kind == "quality":
        measures = study_settings.quick_measures(context)
        if colouring.name == "max_doublet":
            measures = study_settings.measures(context, waiting=True)
        for measure in measures:
            if measure.setting == colouring.name:
                return colours.by_values(measure.title, measure.values[found.rows])
        raise UserError(
            f"These cells have no “{TITLES.get(colouring.name)}”. Choose another colour."
        )
    if colouring.kind == "density":
        return context.need(_by_density(view or context.views[context.focus.id]))
    if colouring.kind == "pseudotime":
        cycle = context.need(cell_cycle(context.data, state.gene_sets, state.divisions))
        return colours.by_values("Pseudotime", cycle.angle)
    if state.labels is None:
        return colours.uniform(len(found.rows))
    if colouring.kind == "confidence" and state.labels.confidence:
        percent = unpack(state.labels.confidence)[found.rows]
        return colours.by_values("Confidence", np.where(percent < 0, np.nan, percent / 100))
    return colours.by_labels(state.labels, found.rows)


def colouring_names(
    context: Context, current: Colouring | None
) -> tuple[dict[Colouring, str], dict[Colouring, str]]:
    """For a menu: the general choices with the current one, and the file's annotations."""
    found = context.need(dataset(context.state.source))
    labels = context.state.labels
    general = {BY_LABELS: "Labels", BY_DENSITY: "Density"}
    if labels and labels.confidence:
        general[Colouring(kind="confidence")] = "Confidence of prediction"
    if current and current.kind in ("pseudotime", "feature", "score"):
        general[current] = current.name or "Cell-cycle pseudotime"
    if study_settings.has_quality(context):
        general |= {Colouring(kind="quality", name=name): title for name, title in TITLES.items()}
    usable = {*found.label_columns, *found.adata.obs.select_dtypes("number")}
    columns = [name for name in found.adata.obs if name in usable]
    return general, {Colouring(kind="column", name=name): name for name in columns}
