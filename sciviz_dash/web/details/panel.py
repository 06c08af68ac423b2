"""What a topic of the details panel is made of."""

from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Cells, Chart, Line
from sciviz_dash.queries.data import drawn_rows
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup
from sciviz_dash.web.explore.plots import pixels_of

# The details panel draws SVG, to leave the WebGL contexts to the cards.
DRAWN = 3000


@dataclass(frozen=True)
class Panel:
    """`legend` is the chart's colouring, for an export."""

    caption: str = ""
    chart: Chart | None = None
    legend: Groups | None = None
    body: Markup = None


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
    rows = context.need(drawn_rows(context.data, context.state.packed_labels, DRAWN))
    if len(rows) < len(points):
        caption += f" Drawing {len(rows):,} of {len(points):,} cells."
    rows = rows[np.isfinite(points[rows, 0])]
    size = 4 if behind else scatter.point_size(len(rows))
    cells = Cells(points[rows, :2], groups.at(rows), size)
    font = 11 if context.screen.enlarged else 10
    names = scatter.class_names(cells.positions, cells.groups, pixels(context), font)
    chart = scatter.plane([behind, cells] if behind else [cells], names)
    return Panel(caption, replace(chart, below=below), cells.groups)
