"""The part of the plane or of space that a chart's cells are shown in."""

from dataclasses import astuple

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.spec import Cells, Chart

# Of a scene's box, which then stays in view however it is turned. `space.js` has the same.
_DIAGONAL = 1.6
# An axis without spread still needs room for its title.
_THINNEST = 0.3


def frame(mark: Cells) -> np.ndarray:
    """Give the lowest corner and the highest."""
    if mark.positions.shape[1] == 2:
        return np.reshape(astuple(mark.bulk or scatter.extent(mark.positions)), (2, 2))
    return scatter.corners_of(mark.positions)


def whole_frame(chart: Chart) -> np.ndarray:
    frames = np.array([frame(mark) for mark in chart.marks if isinstance(mark, Cells)])
    return np.array([frames[:, 0].min(axis=0), frames[:, 1].max(axis=0)])


def scene_box(chart: Chart) -> tuple[np.ndarray, np.ndarray]:
    """Give the range of each of three axes, and its length in the scene."""
    corners = whole_frame(chart)
    sides = corners[1] - corners[0]
    scale = _DIAGONAL / (np.linalg.norm(sides) or 1)
    lengths = np.maximum(scale * sides, _THINNEST)
    return corners.mean(axis=0)[:, None] + np.outer(lengths / scale, (-0.5, 0.5)), lengths
