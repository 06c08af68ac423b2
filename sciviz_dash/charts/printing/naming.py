"""Names of classes and genes, placed by the points that they would cover on the finished axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from sciviz_dash.charts import spec
from sciviz_dash.charts.colours import darker
from sciviz_dash.charts.printing import lettering

_MOST_OF_A_CLASS = 250
_ANGLES = np.deg2rad([90, 0, 180, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# Between a name's edge and what it names, in points.
_GAPS = (2.5, 5, 8, 12, 16, 21, 27, 34, 42)
_TOUCHING = 4.0
# A class of enough points that lies among others has no place that a name could stand for.
_ENOUGH = 30
_MIXED = 0.3


@dataclass(frozen=True)
class Placed:
    """`shift` is in points. A name that is not plainly beside its own has a `leader` to them."""

    note: spec.Text
    shift: np.ndarray
    leader: bool
    backed: bool


def place(axes: Any, chart: spec.Chart, notes: Sequence[spec.Text], size: float) -> list[Placed]:
    """The axes' pixels must be points. A name that finds no honest place stays away."""
    axes.apply_aspect()
    frame = axes.bbox.get_points()
    points, colours, weights = _obstacles(chart)
    points = axes.transData.transform(points)
    purity = _purity(points, colours)
    taken = np.empty((0, 4))
    placed = []
    for note in notes:
        anchor = axes.transData.transform((note.x, note.y))
        if (anchor < frame[0]).any() or (anchor > frame[1]).any():
            continue
        own = colours == note.colour
        if own.sum() >= _ENOUGH and purity[own].mean() < _MIXED:
            continue
        core = points[own & (purity > 0.5)]
        # The middle of a class may be a gap, or lie beneath another class.
        anchor = _nearest(core, anchor)
        half = np.array([lettering.width(note.words, size), lettering.height(note.words, size)])
        half = half / 2 + (1, 0)
        # How far the middle of a box is from a point that it touches, in each direction.
        to_edge = (half / np.maximum(np.abs(_DIRECTIONS), 1e-9)).min(axis=1, keepdims=True)
        shifts = np.vstack([(0, 0), *(_DIRECTIONS * (to_edge + gap) for gap in _GAPS)])
        places = anchor + shifts
        distances = _distances(places, half, points)
        reach = _distances(places, half, anchor[None])[:, 0]
        leaders = _needs_leader(distances, own, reach)
        # Where colours do not show its class, only a leader can.
        leaders |= note.backed and not own.any()
        covered = distances < 1
        cost = covered @ np.where(own, 2.5 * weights, 4 * weights) + 0.004 * reach + 0.1 * leaders
        cost += (distances[:, ~own] < _TOUCHING) @ weights[~own] * own.any()
        cost += 0.0005 * (np.arange(len(places)) % len(_DIRECTIONS))
        # Over another class it would be read as that one's name.
        strangers = covered[:, ~own].sum(axis=1)
        cost[(strangers > 1) & (strangers > covered[:, own].sum(axis=1))] = np.inf
        cost[(leaders & (reach < _TOUCHING)) | ((reach == 0) & ~own.any())] = np.inf
        cost[((places - half < frame[0]) | (places + half > frame[1])).any(axis=1)] = np.inf
        cost[_overlaps(places, half, taken)] = np.inf
        for share in (0.25, 0.5, 0.75):
            cost += 0.5 * leaders * _overlaps(anchor + share * shifts, np.zeros(2), taken)
        best = int(cost.argmin())
        if np.isinf(cost[best]):
            continue
        if leaders[best] and len(core):
            anchor = _nearest(core, (places[best] + 2 * anchor) / 3)
        x, y = axes.transData.inverted().transform(anchor)
        shift = places[best] - anchor
        # Of cells only a sample was looked at, so their names are always backed.
        backed = note.backed or covered[best].any()
        placed.append(Placed(replace(note, x=x, y=y), shift, leaders[best], backed))
        along = np.linspace(0, 1, 8 * leaders[best])[:, None] * shift + anchor
        line = np.hstack([along, np.full_like(along, 0.5)])
        taken = np.vstack([taken, [*places[best], *half], line])
    return placed


def _nearest(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return points[np.linalg.norm(points - wanted, axis=1).argmin()] if len(points) else wanted


def _purity(points: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The share of each point's five neighbours that are of its class."""
    _, nearest = KDTree(points).query(points, range(2, 7))
    # A neighbour that there are too few points for has the next index.
    return (np.append(colours, "")[nearest] == colours[:, None]).mean(axis=1)


def _obstacles(chart: spec.Chart) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some points of every class, with the colour of its name, and the share of it that each is."""
    parts: list[tuple[np.ndarray, str, float]] = []
    for mark in chart.marks:
        if isinstance(mark, spec.Cells) and not mark.groups.span:
            for code, cells in mark.groups.layers():
                parts.append((mark.positions[cells], darker(mark.groups.colour(code)), 1))
        elif isinstance(mark, spec.Cells) or (isinstance(mark, spec.Line) and mark.dots):
            parts += [(some, "", 10) for some in np.array_split(mark.positions, 6) if len(some)]
        if isinstance(mark, spec.Line) and mark.width and 1 < len(mark.positions) < 100:
            along = np.linspace(mark.positions[:-1], mark.positions[1:], 35).reshape(-1, 2)
            parts.append((along[np.isfinite(along).all(axis=1)], "", 10))
    samples = [points[:: -(-len(points) // _MOST_OF_A_CLASS), :2] for points, *_ in parts]
    sizes = np.array([len(sample) for sample in samples])
    weights = np.minimum([weight for *_, weight in parts] / sizes, 0.1)
    colours = np.repeat([colour for _, colour, _ in parts], sizes)
    return np.vstack(samples), colours, np.repeat(weights, sizes)


def _distances(places: np.ndarray, half: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From a box at each place to each point."""
    across, up = (
        np.maximum(np.abs(places[:, None, axis] - points[:, axis]) - half[axis], 0)
        for axis in (0, 1)
    )
    return np.sqrt(across**2 + up**2)


def _needs_leader(distances: np.ndarray, own: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Unless most of the points that it touches, and not just a stray one, are its own."""
    if not own.any():
        return reach > _TOUCHING
    near = distances < 1.7 * _TOUCHING
    mine = near[:, own].sum(axis=1)
    return (mine < min(3, own.sum() / 4)) | (mine < 3 * near[:, ~own].sum(axis=1))


def _overlaps(places: np.ndarray, half: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`boxes` has a middle and half a size in each row."""
    apart = np.abs(places[:, None] - boxes[:, :2]) >= half + boxes[:, 2:]
    return ~apart.any(axis=2).all(axis=1)
