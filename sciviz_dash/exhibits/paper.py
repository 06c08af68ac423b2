"""Any exhibit as it goes on paper: framed, and with all its words in its caption."""

from dataclasses import astuple, replace

import numpy as np

from sciviz_dash.basis import wording
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Box, Cells, Chart, Ring
from sciviz_dash.dataset.design import unedited_name
from sciviz_dash.exhibits.subject import Subject

# The share of a plot's axes that its points cover.
_COVERED = 0.88


def on_paper(scene: Scene, subject: Subject, pixels: Pixels, *, rings: bool = True) -> Exhibit:
    """Draw a subject for axes of that size, with or without `rings` round unsupported classes."""
    width, height = (max(int(_COVERED * side), 50) for side in pixels)
    exhibit = subject.draw(scene, (width, height))
    chart = _framed(exhibit.chart, pixels)
    if not rings:
        chart = replace(chart, boxes=[box for box in chart.boxes if not isinstance(box, Ring)])
    about_rings = scatter.RINGS if any(isinstance(box, Ring) for box in chart.boxes) else ""
    caption = wording.sentences(exhibit.settings, exhibit.caption, about_rings)
    # That labels were edited in the app is nothing to a reader.
    legend = exhibit.legend and replace(exhibit.legend, title=unedited_name(exhibit.legend.title))
    return Exhibit(exhibit.title, caption, chart, legend, exhibit.sizes)


def _framed(chart: Chart, pixels: Pixels) -> Chart:
    """Frame a chart on the bulk of its cells, as the screen does until the user zooms."""
    cells = next((mark for mark in chart.marks if isinstance(mark, Cells)), None)
    if not (cells and cells.bulk) or chart.x.span or cells.bulk == scatter.extent(cells.positions):
        return chart
    corners = np.reshape(astuple(scatter.padded(cells.bulk)), (2, 2))
    if chart.equal_scales and not chart.below:
        half = scatter.units_per_pixel(corners, pixels) * np.array(pixels) / 2
        corners = corners.mean(axis=0) + np.array([-half, half])
    return scatter.cropped(chart, Box(*corners.ravel().tolist()))
