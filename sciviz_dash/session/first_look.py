"""What a large file says of itself, which can be shown before any of its counts have been read."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Cells, Chart
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.exhibits.cells import SKETCHED
from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results, Solving, query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.session import identity

# With fewer cells than this, the work opens too soon for a look to be more than a flash.
FEWEST_TO_LOOK_AT = 50_000
_NAME_FONT = 13


@dataclass(frozen=True)
class OwnPicture:
    """The embedding that came with a file. It gives `n_unplaced` cells no coordinates."""

    kind: str
    chart: Chart
    n_unplaced: int


@dataclass(frozen=True)
class FirstLook:
    """A file's `columns` of labels, its cells' `groups` in one of those, and its own picture."""

    columns: list[str]
    groups: Groups
    picture: OwnPicture | None


def is_large(source: Source) -> bool:
    """Tell whether data is known to be slow to open, before any of it has been read."""
    return sum(file.size or 0 for file in source.files) > identity.MOST_HASHED


def look_at(results: Results, source: Source, chosen: str | None) -> FirstLook | None:
    """Give the first look if it is ready. The usual colours stay until the chosen ones are."""
    answers = [results.get(_first_look(source, name)) for name in (chosen, None)]
    return next((answer.value for answer in answers if isinstance(answer, Ready)), None)


@query("data", after=dataset)
def _first_look(solver: Solving, source: Source, chosen: str | None) -> FirstLook | None:
    """Colour the cells by the `chosen` column, or by the likeliest. None for a small data set."""
    loaded = solver.need(dataset(source))
    adata = loaded.adata
    if adata.n_obs < FEWEST_TO_LOOK_AT and not is_large(source):
        return None
    columns = loaded.label_columns
    name = chosen if chosen in columns else next(iter(columns), None)
    labels = solver.need(column(source, name)) if name else None
    picture = None
    if own := matrices.own_picture(adata):
        stored_as, kind = own
        picture = _drawn(kind, matrices.stored_picture(adata, stored_as)[:, :2], labels)
    return FirstLook(columns, _groups(labels, np.arange(adata.n_obs)), picture)


def _drawn(kind: str, coordinates: np.ndarray, labels: Labels | None) -> OwnPicture | None:
    rows = np.flatnonzero(np.isfinite(coordinates[:, 0]) & np.isfinite(coordinates[:, 1]))
    if not len(rows):
        return None
    points = coordinates[rows].astype(np.float32)
    groups = _groups(labels, rows)
    sketched = stratified_subset(groups.codes, SKETCHED)
    cells = Cells(
        points,
        groups,
        scatter.point_size(len(rows)),
        scatter.point_opacity(len(rows)),
        bulk=scatter.bulk(points, sketched, groups.at(sketched)),
    )
    names = scatter.class_names(points[sketched], groups.at(sketched), _NAME_FONT)
    return OwnPicture(kind, scatter.plane([cells], names), len(coordinates) - len(rows))


def _groups(labels: Labels | None, rows: np.ndarray) -> Groups:
    return colours.by_labels(labels, rows) if labels else colours.uniform(len(rows))
