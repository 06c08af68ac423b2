"""What a topic of the details panel is made of."""

from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Cells, Chart, Line
from sciviz_dash.queries.data import drawn_rows
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup
from sciviz_dash.web.display import pixels_of
from sciviz_dash.web.explore.plots import SKETCHED


@dataclass(frozen=True)
class Panel:
    """`legend` is the chart's colouring, for an export. `advice` is for the screen alone."""

    caption: str = ""
    chart: Chart | None = None
    legend: Groups | None = None
    body: Markup = None
    advice: str = ""


def pixels(context: Context) -> scatter.Pixels:
    return pixels_of(context, "details-plot")


def second_picture(
    context: Context,
    caption: str,
    points: np.ndarray,
    groups: Groups,
    *,
    behind: Line | None = None,
    below: Chart | None = None,
) -> Panel:
    """Another picture of the cells, from a point for each. Those with NaN are left out."""
    placed = np.isfinite(points[:, 0])
    sample = context.need(drawn_rows(context.data, context.state.packed_labels, SKETCHED))
    sample = sample[placed[sample]]
    classes = groups.at(sample)
    bulk = scatter.bulk(points[placed], np.cumsum(placed)[sample] - 1, classes)
    count = int(placed.sum())
    size = min(scatter.point_size(count), 4) if behind else scatter.point_size(count)
    cells = Cells(
        points[placed, :2], groups.at(placed), size, scatter.point_opacity(count), bulk=bulk
    )
    names = scatter.class_names(points[sample], classes)
    chart = scatter.plane([behind, cells] if behind else [cells], names)
    return Panel(caption, replace(chart, below=below), cells.groups)
