"""What the menus offer to colour cells by."""

from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import BY_DENSITY, BY_LABELS, Colouring
from sciviz_dash.queries.data import dataset
from sciviz_dash.session.context import Context
from sciviz_dash.steps.limits import TITLES


def colouring_names(
    context: Context, current: Colouring | None
) -> tuple[dict[Colouring, str], dict[Colouring, str]]:
    """Name the general choices with the current one, and then the file's annotations."""
    data_set = context.need(dataset(context.state.source))
    labels = context.state.labels
    general = {BY_LABELS: "Labels", BY_DENSITY: "Density"}
    if labels and labels.confidence:
        general[Colouring(kind="confidence")] = "Confidence of prediction"
    if current and current.kind in ("pseudotime", "feature", "score"):
        general[current] = current.name or "Cell-cycle pseudotime"
    if study_settings.has_quality(context):
        general |= {Colouring(kind="quality", name=name): title for name, title in TITLES.items()}
    usable = {*data_set.label_columns, *data_set.adata.obs.select_dtypes("number")}
    columns = [name for name in data_set.adata.obs if name in usable]
    return general, {Colouring(kind="column", name=name): name for name in columns}
