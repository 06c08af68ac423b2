"""The RS plot: a box for each true class, coloured by the class that neighbours give."""

import numpy as np

from sciviz_dash.analysis.scores import ResidueSimilarity
from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.spec import Axis, Box, Cells, Chart, Text, short
from sciviz_dash.dataset.labels import Labels

_FACET = np.array([1.12, 1.42])


def layout(rs: ResidueSimilarity, y: np.ndarray, *, tall: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell lies among the boxes, and each box's corner."""
    classes, facet = np.unique(y[rs.rows], return_inverse=True)
    corners = scatter.facet_corners(len(classes), _FACET, 0.7 if tall else 2.5)
    low = _floor(rs)
    scores = np.column_stack([rs.residue, rs.similarity])
    return (scores - low) / (1 - low) + corners[facet], corners


def rs_plot(
    rs: ResidueSimilarity,
    y: np.ndarray,
    labels: Labels,
    *,
    tall: bool,
    width: int,
    names: np.ndarray,
    selected: np.ndarray | None,
) -> Chart:
    points, corners = layout(rs, y, tall=tall)
    predicted = tuple(f"predicted {name}" for name in labels.classes)
    groups = Groups("", rs.predicted, predicted, labels.colours)
    letters = int(np.clip(width // 5.7 // len(np.unique(corners[:, 0])), 6, 28))
    titles = [
        Text(x + 0.5, bottom + 1.02, short(labels.classes[code], letters), INK, above=True)
        for code, (x, bottom) in zip(np.unique(y[rs.rows]), corners, strict=True)
    ]
    low = _floor(rs)
    start = corners.min(axis=0) - 0.06
    end = corners.max(axis=0) + _FACET
    return Chart(
        [Cells(points, groups, 5.5 if tall else 3, names=names, selected=selected)],
        Axis(f"Residue R, {low[0]:g} to 1", (), span=(start[0], end[0])),
        Axis(f"{'Similarity S' if tall else 'S'}, {low[1]:g} to 1", (), span=(start[1], end[1])),
        notes=titles,
        boxes=[Box(x - 0.03, bottom - 0.04, x + 1.03, bottom + 1.04) for x, bottom in corners],
        small=True,
    )


def _floor(rs: ResidueSimilarity) -> np.ndarray:
    """Both scores end at 1; all boxes start at the same round value below the lowest."""
    return np.minimum(np.floor(10 * np.array([rs.residue.min(), rs.similarity.min()])) / 10, 0.9)
