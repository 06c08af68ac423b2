"""The RS plot: a box for each true class, coloured by the class that neighbours give."""

import textwrap
from functools import lru_cache

import numpy as np
from pydantic import Field

from sciviz_dash.analysis.scores import ResidueSimilarity
from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.spec import Axis, Box, Cells, Chart, Line, Text
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.records import Record

_FONT = 10
_ACROSS = 1.14
_LOWEST_BOX = 30


class Grid(Record):
    """How the RS plot's boxes are arranged.

    `step` goes from a row to the next, in heights of a box, and so holds the titles.

    These wrap at so many `letters`; with none, there is no room for them.
    """

    columns: int = Field(ge=1)
    step: float = Field(gt=1)
    letters: int = 0
    point_scale: float = 1


@lru_cache(maxsize=32)
def grid_for(names: tuple[str, ...], pixels: scatter.Pixels) -> Grid:
    """Find the grid with the largest boxes among those that have room for every name in full."""
    width, height = np.array(pixels) / 0.88
    options = []
    for columns in range(1, len(names) + 1):
        wide = width / columns
        tall = height / np.ceil(len(names) / columns)
        letters = max(int(wide / (0.62 * _FONT)), 1)
        titles = [textwrap.wrap(name, letters, break_long_words=False) for name in names]
        fit = all(2 * scatter.half_size(line, _FONT)[0] <= wide for at in titles for line in at)
        above = 9 + 1.3 * _FONT * max(map(len, titles))
        if not fit or tall - above < _LOWEST_BOX:
            letters = 0
            above = min(7, tall / 3)
        side = min(wide / _ACROSS, 1.3 * (tall - above))
        step = round(1.08 * tall / (tall - above), 2)
        options.append((letters > 0, side, columns, step, letters))
    _, side, columns, step, letters = max(options)
    scale = round(float(np.clip(side / 150, 0.6, 1.1)), 1)
    return Grid(columns=columns, step=step, letters=letters, point_scale=scale)


def layout(rs: ResidueSimilarity, y: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell lies among the boxes, and each box's corner."""
    codes = y[rs.rows]
    present = np.bincount(codes) > 0
    rows, across = np.divmod(np.arange(present.sum()), grid.columns)
    corners = np.column_stack([across * _ACROSS, -rows * grid.step])
    corner_of = corners[np.cumsum(present) - 1].astype(np.float32)
    low = _floor(rs).astype(np.float32)
    points = corner_of.take(codes, axis=0)
    for axis, scores in enumerate((rs.residue, rs.similarity)):
        points[:, axis] += (scores - low[axis]) / (1 - low[axis])
    return points, corners


def rs_plot(
    rs: ResidueSimilarity,
    y: np.ndarray,
    labels: Labels,
    grid: Grid,
    *,
    names: np.ndarray,
    selected: np.ndarray | None,
) -> Chart:
    points, corners = layout(rs, y, grid)
    predicted = tuple(f"predicted {name}" for name in labels.classes)
    groups = Groups("", rs.predicted, predicted, labels.colours)
    size = scatter.point_size(len(points), grid.point_scale)
    opacity = scatter.point_opacity(len(points))
    cells = Cells(points, groups, max(size, 1.4), opacity, names=names, selected=selected)
    lids = []
    titles = []
    for code, (x, bottom) in zip(np.flatnonzero(np.bincount(y[rs.rows])), corners, strict=True):
        name = labels.classes[code]
        if grid.letters:
            words = textwrap.fill(name, grid.letters, break_long_words=False)
            titles.append(Text(x + 0.5, bottom + 1.04, words, INK, _FONT, above=True))
        else:
            ends = np.array([(x - 0.03, bottom + 1.07), (x + 1.03, bottom + 1.07)])
            lids.append(Line(ends, labels.colours[code], 2.5, name, hovers=[name, name]))
    left, lowest = corners.min(axis=0) - 0.06
    right, top = corners.max(axis=0) + np.array([_ACROSS - 0.06, grid.step - 0.04])
    return Chart(
        [cells, *lids],
        Axis("Farther from other groups →", (), span=(left, right)),
        Axis("Closer to its own →", (), span=(lowest, max(top, 1.12))),
        notes=titles,
        boxes=[Box(x - 0.03, bottom - 0.04, x + 1.03, bottom + 1.04) for x, bottom in corners],
        small=True,
    )


def about_axes(rs: ResidueSimilarity) -> str:
    """Name the scores, and say where their axes start."""
    residue, similarity = _floor(rs)
    return (
        f"This is an RS plot: residue runs across from {residue:g} to 1, "
        f"and similarity up from {similarity:g} to 1."
    )


def _floor(rs: ResidueSimilarity) -> np.ndarray:
    """Give the round value, below the lowest, at which each score's axis starts. Both end at 1."""
    return np.minimum(np.floor(10 * np.array([rs.residue.min(), rs.similarity.min()])) / 10, 0.9)
