"""Cells in a plane, and what can be drawn over them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from sciviz_dash.charts.colours import INK, Groups, darker
from sciviz_dash.charts.spec import (
    Arrow,
    Axis,
    Box,
    Cells,
    Chart,
    Line,
    Mark,
    Name,
    Note,
    Ring,
    Text,
    short,
    wrapped,
)

Pixels = tuple[int, int]
RINGS = "Ringed groups look separate here, but the test does not bear that out."
_MOST_NAMED = 30
# How far beyond the bulk of the cells, as a share of its size, a cell is still in the frame.
_REACH = 0.2


def point_size(n: int, scale: float = 1) -> float:
    return round(scale * float(np.clip(11 - 2.2 * np.log10(max(n, 1)), 1.6, 7)), 1)


def point_opacity(n: int, chosen: float = 0.8) -> float:
    """Give the opacity of `n` cells, which is fainter for many so that their density shows."""
    return round(chosen * float(np.clip((20_000 / max(n, 1)) ** 0.3, 0.45, 1)), 2)


def corners_of(points: np.ndarray) -> np.ndarray:
    """The lowest corner and the highest, of the points that have a place."""
    # Reducing is many times faster over values that lie side by side.
    axes = map(np.ascontiguousarray, points.T)
    ends = [(np.fmin.reduce(axis), np.fmax.reduce(axis)) for axis in axes]
    return np.array(ends, float).T


def extent(points: np.ndarray) -> Box:
    if not len(points):
        return Box(0, 0, 1, 1)
    return Box(*np.nan_to_num(corners_of(points[:, :2])).ravel().tolist())


def bulk(points: np.ndarray, subset: np.ndarray, classes: Groups) -> Box:
    """A frame that far outliers cannot stretch. A class, however rare, is no outlier.

    `subset` has rows of every class, and `classes` is of those rows.
    """
    known = points[subset, :2]
    cores = [_middle(known, 0.01), *(_middle(known[cells], 0.1) for _, cells in classes.layers())]
    low = np.min(cores, axis=(0, 1))
    high = np.max(cores, axis=(0, 1))
    whole = extent(points)
    if not (high > low).any():
        return whole
    reach = _REACH * (high - low)
    low = np.maximum(low - reach, (whole.left, whole.bottom))
    high = np.minimum(high + reach, (whole.right, whole.top))
    return Box(*low.tolist(), *high.tolist())


def padded(box: Box) -> Box:
    margin = 0.05 * max(box.right - box.left, box.top - box.bottom)
    return Box(box.left - margin, box.bottom - margin, box.right + margin, box.top + margin)


def cropped(chart: Chart, box: Box) -> Chart:
    """Crop a plot to a box, with a note of how many cells that leaves out."""
    x, y = np.vstack([mark.positions for mark in chart.marks if isinstance(mark, Cells)]).T
    outside = np.count_nonzero((x < box.left) | (x > box.right) | (y < box.bottom) | (y > box.top))
    words = "1 cell lies outside" if outside == 1 else f"{outside:,} cells lie outside"
    count = Text(box.right, box.bottom, words, across="right", above=True, backed=True)
    return replace(
        chart,
        x=replace(chart.x, span=(box.left, box.right)),
        y=replace(chart.y, span=(box.bottom, box.top)),
        notes=[*chart.notes, count] if outside else chart.notes,
    )


def _middle(points: np.ndarray, share: float) -> np.ndarray:
    """The lowest and highest corners, without that share of the points at each end."""
    skipped = int(share * len(points))
    return np.sort(points, axis=0)[[skipped, -1 - skipped]]


def plane(
    marks: Sequence[Mark], notes: Sequence[Note] = (), axis_names: Sequence[str] = ()
) -> Chart:
    """Make a chart with equal scales and no ticks, since distances are the point."""
    x, y, *z = [Axis(name, ticks=()) for name in axis_names or ("", "")]
    return Chart(marks, x, y, z[0] if z else None, notes, equal_scales=True)


def units_per_pixel(points: np.ndarray, pixels: Pixels) -> float:
    return float(max(np.maximum(np.ptp(points[:, :2], axis=0), 1e-9) / pixels))


def half_size(words: str, font: int) -> np.ndarray:
    """Estimate half the width and height of the box around a name, in pixels."""
    lines = words.split("\n")
    # Capitals and digits are a fifth wider than small letters.
    ems = max(sum(0.58 if sign.islower() or sign == " " else 0.72 for sign in at) for at in lines)
    return np.array([ems * font / 2 + 1, 0.66 * font * len(lines)])


def class_names(points: np.ndarray, groups: Groups, font: int = 11) -> list[Name]:
    """A name for each of the largest classes. The legend has those that find no place."""
    named = dict(_named_layers(groups))
    return [
        Name(
            points[cells, :2],
            wrapped(groups.names[code]) if code in named else "",
            darker(groups.colour(code)),
            font,
        )
        for code, cells in (groups.layers() if named else ())
    ]


def names_in_space(points: np.ndarray, groups: Groups, font: int) -> list[Text]:
    """A name at the middle of each class, largest first. Which of them fit depends on the turn."""
    names = []
    for code, cells in _named_layers(groups):
        x, y, z = np.median(points[cells], axis=0).tolist()
        colour = darker(groups.colour(code))
        names.append(Text(x, y, wrapped(groups.names[code]), colour, font, z=z))
    return names


def _named_layers(groups: Groups) -> list[tuple[int, np.ndarray]]:
    """The classes that get a name, with their cells."""
    if groups.span or not groups.title:
        return []
    return [layer for layer in groups.layers() if layer[0] >= 0][:_MOST_NAMED]


def rings(points: np.ndarray, codes: np.ndarray, classes: Collection[int]) -> list[Ring]:
    """Draw a ring around the bulk of each of these classes."""
    drawn = []
    margin = 0.04 * np.ptp(points, axis=0).max()
    for code in sorted(classes):
        low, high = np.quantile(points[codes == code], [0.03, 0.97], axis=0)
        room = margin + 0.15 * (high - low)
        drawn.append(Ring(*(low - room).tolist(), *(high + room).tolist()))
    return drawn


def centre_path(points: np.ndarray, codes: np.ndarray) -> Line:
    """The class means joined in the classes' order."""
    means = [points[codes == code].mean(axis=0) for code in np.unique(codes[codes >= 0])]
    return Line(np.array(means), INK, 2, "Group centres", dots=8)


def loading_arrows(
    points: np.ndarray, loadings: np.ndarray, names: Sequence[str], most: int = 8
) -> list[Note]:
    """The longest loadings as arrows from the middle, scaled to fit among the cells."""
    lengths = np.linalg.norm(loadings, axis=1)
    middle = points.mean(axis=0)
    reach = np.quantile(np.linalg.norm(points - middle, axis=1), 0.9)
    notes: list[Note] = []
    for feature in np.argsort(-lengths)[: min(most, np.sum(lengths > lengths.max() / 5))]:
        x, y = middle + reach * loadings[feature] / lengths.max()
        notes.append(Arrow((middle[0], middle[1]), (x, y)))
        notes.append(Name(np.array([(x, y)]), short(names[feature]), INK, 11, radius=1))
    return notes


def edges(starts: np.ndarray, ends: np.ndarray) -> Line:
    """Many separate lines as one mark."""
    gaps = np.full_like(starts, np.nan)
    return Line(np.stack([starts, ends, gaps], axis=1).reshape(-1, 2), "#8a94a6", 0.5, "Edges")


def facet_corners(n_facets: int, size: np.ndarray, shape: float = 2) -> np.ndarray:
    """Offsets that lay out copies of a plot in rows, in a grid about `shape` times wider than tall.

    One pair of axes for all facets draws far faster than subplots, and keeps a lasso simple.
    """
    columns = int(np.clip(np.ceil(np.sqrt(n_facets * shape * size[1] / size[0])), 1, n_facets))
    columns = int(np.ceil(n_facets / np.ceil(n_facets / columns)))
    rows, across = np.divmod(np.arange(n_facets), columns)
    return np.column_stack([across, -rows]) * size
