"""What the many pictures of cells have in common."""

import numpy as np

from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Cells, Chart, Line
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.queries.data import dataset, drawn_rows, features
from sciviz_dash.queries.pictures import Picture
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input, View

# Enough cells to place the frame, the names and the rings by.
SKETCHED = 4000


@query("instant", after=features)
def cell_names(solver: Solving, data: Input) -> np.ndarray:
    """Give the id of each cell in use."""
    ids = solver.need(dataset(data.source)).adata.obs_names.to_numpy()
    return ids[solver.need(features(data)).rows]


def axis_titles(view: View, fitted: Picture, *, always: bool = False) -> list[str]:
    """Name the axes that have a meaning, with their share of the variance between classes."""
    if not view.entry.offers(Loadings):
        meaningful = view.method == "features" or len(fitted.axis_names) == 3
        return fitted.axis_names if always or meaningful else []
    shares = fitted.extra(Loadings).shares
    return [
        f"{name} ({shares[axis]:.0%})"
        if shares is not None and axis < len(shares) and shares[axis] > 0
        else name
        for name, axis in zip(fitted.axis_names, view.axes, strict=True)
    ]


def second_picture(
    scene: Scene, points: np.ndarray, groups: Groups, behind: Line | None = None
) -> tuple[Chart, Groups]:
    """Draw the cells from a point for each, and give their legend. Those with NaN are left out."""
    placed = np.isfinite(points[:, 0])
    sketched = scene.need(drawn_rows(scene.data, scene.basis.packed_labels, SKETCHED))
    sketched = sketched[placed[sketched]]
    classes = groups.at(sketched)
    bulk = scatter.bulk(points[placed], np.cumsum(placed)[sketched] - 1, classes)
    count = int(placed.sum())
    size = min(scatter.point_size(count), 4) if behind else scatter.point_size(count)
    opacity = scatter.point_opacity(count)
    cells = Cells(points[placed, :2], groups.at(placed), size, opacity, bulk=bulk)
    names = scatter.class_names(points[sketched], classes)
    return scatter.plane([behind, cells] if behind else [cells], names), cells.groups
