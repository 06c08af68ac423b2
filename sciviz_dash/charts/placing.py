"""Where each name of a class, a disc or a gene goes, on the screen and on paper alike.

A name never lies on another name, another class or another dot. Unless the points around it are
plainly its own, a leader joins it to them. One that finds no such place stays away.
"""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from hashlib import sha256
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from sciviz_dash.charts import scatter
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Arrow, Box, Cells, Chart, Line, Name, Text
from sciviz_dash.charts.tally import Tally, around

# Gives half the width and height of some words, in type of some size.
Measure = Callable[[str, int], np.ndarray]

_ANGLES = np.deg2rad([90, 0, 180, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# All lengths are in pixels. These lie between a name's edge and the middle of what it names.
_GAPS = np.array([5, 9, 15, 22, 30, 39, 50, 63, 78, 96])
# A point this near to a name is covered by it, and one that near seems to be named by it.
_COVERED = 3
_BESIDE = 9
# A dot or a disc has no crowd to speak for it, so its name needs more clear room.
_BESIDE_ONE = 20
# Across and up. Names that touch would read as one.
_BETWEEN_NAMES = np.array([5, 1])
_SHORTEST_LEADER = 8
_ALONG_LEADER = np.linspace(0.04, 0.8, 16)
# So many cells of other classes may lie under a class's name.
_STRAYS = 2
# Leaders are traced for only this many of the best places.
_SHORTLIST = 40
# A class of enough points that is hardly commoner around them than anywhere has no place.
_ENOUGH = 30
_LEAST_GATHERING = 0.08
# On the screen, axes that fit themselves to the cells leave this share of the plot on each side.
_PADDING = 0.06
_FOR_NUMBERS = 14


def for_screen(chart: Chart, pixels: Pixels) -> Chart:
    """Place a chart's names for a graph in which its points cover about that many pixels."""
    if not any(isinstance(note, Name) for note in chart.notes):
        return chart
    corners = _drawn_corners(chart)
    has_numbers = np.array([axis.ticks != () for axis in (chart.y, chart.x)])
    covered = np.array(pixels, dtype=float) - _FOR_NUMBERS * has_numbers
    size = covered * (1 + 2 * _PADDING)
    # Axes with ends of their own have no padding, so those ends are the plot's edges.
    spanned = size if chart.x.span and chart.y.span else covered
    per_pixel = np.maximum(corners[1] - corners[0], 1e-9) / spanned
    if chart.equal_scales:
        per_pixel[:] = per_pixel.max()
    middle = corners.mean(axis=0)
    frame = Box(*(middle - per_pixel * size / 2), *(middle + per_pixel * size / 2))
    lines = [mark for mark in chart.marks if isinstance(mark, Line)]
    placed = _remembered(Chart(lines, notes=chart.notes), frame, size)
    others = [note for note in chart.notes if not isinstance(note, Name)]
    return replace(chart, notes=[*others, *placed])


@cached(LRUCache(64), key=lambda *values: sha256(pickle.dumps(values)).digest(), lock=Lock())
def _remembered(chart: Chart, frame: Box, size: np.ndarray) -> list[Text]:
    """Place names through a cache: each refresh asks for every plot, and most have not changed."""
    return place(chart, frame, size, scatter.half_size)


def place(chart: Chart, frame: Box, size: np.ndarray, measure: Measure) -> list[Text]:
    """Turn a chart's names into texts, for axes of this `size` whose ends are the `frame`."""
    origin = np.array([frame.left, frame.bottom])
    scale = size / (np.array([frame.right, frame.top]) - origin)

    def in_pixels(points: np.ndarray) -> np.ndarray:
        places = (points - origin) * scale
        return places[((places >= 0) & (places <= size)).all(axis=1)]

    names = [note for note in chart.notes if isinstance(note, Name)]
    bodies = [_body(in_pixels(name.points), name.radius) for name in names]
    everything = np.vstack([*bodies, in_pixels(_unnamed_points(chart, names))])
    plot = _Plot(Tally(everything, size), size)
    for note in chart.notes:
        if isinstance(note, Text) and not note.upright:
            half = measure(note.words, note.size)
            sideways = {"left": 1, "center": 0, "right": -1}[note.across]
            middle = ((note.x, note.y) - origin) * scale + half * (sideways, note.above)
            plot.take(around(middle + note.shift, half))

    among_cells = any(isinstance(mark, Cells) for mark in chart.marks)
    texts = []
    for name, body in zip(names, bodies, strict=True):
        if not (name.words and len(body)):
            continue
        if spot := plot.find_room(body, measure(name.words, name.size), name.radius):
            anchor, middle, leader = spot
            x, y = (anchor / scale + origin).tolist()
            right, up = (middle - anchor).round().astype(int).tolist()
            text = Text(x, y, name.words, name.colour, name.size, shift=(right, up))
            texts.append(replace(text, leader=leader, backed=among_cells))
    return texts


class _Plot:
    """All the points of a plot, and the boxes that words and leaders have taken so far."""

    def __init__(self, points: Tally, size: np.ndarray) -> None:
        self._points = points
        self._size = size
        self._taken = np.empty((0, 4))

    def take(self, boxes: np.ndarray) -> None:
        self._taken = np.vstack([self._taken, boxes])

    def find_room(
        self, body: np.ndarray, half: np.ndarray, radius: float
    ) -> tuple[np.ndarray, np.ndarray, bool] | None:
        """Take a box for the name of the points in `body`.

        Returns the point that it names, the box's middle, and whether it needs a leader.
        """
        own = Tally(body, self._size)
        core = body if radius else self._core(body, own)
        if 0 < radius <= _COVERED:
            core = body[:1]  # A leader that misses a dot's middle seems to mean its neighbour.
        if not len(core):
            return None
        # The middle of a class may be a gap, or lie beneath another class.
        anchor = _nearest(core, np.median(body, axis=0))
        shifts, gaps = _candidates(half, radius)
        middles = anchor + shifts
        boxes = around(middles, half)

        margins = (_COVERED, _BESIDE_ONE if radius else _BESIDE)
        zones = np.stack([around(middles, half + margin) for margin in margins])
        own_covered, own_beside = own.within(zones)
        others_covered, others_beside = self._points.within(zones) - (own_covered, own_beside)
        if radius:
            leaders = (others_beside > 0) | (gaps >= _SHORTEST_LEADER)
            allowed = (others_covered == 0) & (gaps >= _COVERED)
        else:
            leaders = (own_beside < min(3, len(body) / 4)) | (own_beside < 3 * others_beside)
            allowed = others_covered <= np.maximum(own_covered / 4, _STRAYS)
        allowed &= ~leaders | (gaps >= _SHORTEST_LEADER)
        allowed &= ((boxes[:, :2] >= 0) & (boxes[:, 2:] <= self._size)).all(axis=1)
        allowed &= ~self._is_taken(boxes)

        cost = 2.5 * own_covered / len(body) + 0.02 * np.minimum(own_covered, 4)
        cost += 0.1 * others_covered + 0.02 * np.minimum(others_beside, 8)
        cost += 0.003 * gaps + 0.1 * leaders + 0.0005 * (np.arange(len(cost)) % len(_DIRECTIONS))
        cost[~allowed] = np.inf
        shortlist = np.argsort(cost, kind="stable")[:_SHORTLIST]
        detours = self._detours(own, anchor, shifts[shortlist], radius)
        cost = cost[shortlist] + np.where(leaders[shortlist], detours, 0)
        if np.isinf(cost.min()):
            return None
        best = shortlist[cost.argmin()]

        self.take(around(middles[best], half + _BETWEEN_NAMES))
        if leaders[best]:
            anchor = _nearest(core, (middles[best] + 2 * anchor) / 3)
            self.take(around(np.linspace(anchor, middles[best], 24)[4:], 1))
        return anchor, middles[best], bool(leaders[best])

    def _detours(
        self, own: Tally, anchor: np.ndarray, shifts: np.ndarray, radius: float
    ) -> np.ndarray:
        """Give the cost of each leader, by what lies in its way."""
        ways = _ALONG_LEADER[:, None, None] * shifts
        steps = around(anchor + ways, 2)
        crosses_words = self._is_taken(steps).any(axis=0)
        grazes = self._points.within(steps) > own.within(steps)
        grazes &= np.linalg.norm(ways, axis=-1) > _SHORTEST_LEADER
        # A leader may have to cross other classes, but one that grazes a dot seems to end there.
        if 0 < radius <= _COVERED:
            return np.where(grazes.any(axis=0), np.inf, 0.5 * crosses_words)
        if radius:
            return 0.5 * crosses_words + 0.2 * grazes.sum(axis=0)
        # The legend has every class, so no name is worth striking out another.
        return np.where(crosses_words, np.inf, 0.01 * grazes.sum(axis=0))

    def _core(self, body: np.ndarray, own: Tally) -> np.ndarray:
        """Those of a class's points that lie most among their own kind; none, if it is anywhere."""
        surroundings = around(body, _BESIDE)
        kindred = own.within(surroundings) - 1
        neighbours = self._points.within(surroundings) - 1
        purity = np.where(neighbours > 0, kindred / np.maximum(neighbours, 1), 1)
        share = len(body) / self._points.total
        gathering = kindred.sum() / max(neighbours.sum(), 1) - share
        if len(body) >= _ENOUGH and gathering < _LEAST_GATHERING * (1 - share):
            return body[:0]
        return body[purity >= min(0.6, np.quantile(purity, 0.75))]

    def _is_taken(self, boxes: np.ndarray) -> np.ndarray:
        left, bottom, right, top = np.moveaxis(boxes, -1, 0)[..., None]
        taken_left, taken_bottom, taken_right, taken_top = self._taken.T
        across = (left < taken_right) & (right > taken_left)
        return (across & (bottom < taken_top) & (top > taken_bottom)).any(axis=-1)


def _candidates(half: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The shifts at which to try a box, in rings around a point, and each one's gap from it."""
    # How far the middle of a box is from a point that it touches, in each direction.
    to_edge = (half / np.maximum(np.abs(_DIRECTIONS), 1e-9)).min(axis=1)
    rings = (to_edge + radius + _GAPS[:, None])[..., None] * _DIRECTIONS
    shifts = np.vstack([rings.reshape(-1, 2), (0, 0)])
    return shifts, np.linalg.norm(np.maximum(np.abs(shifts) - half, 0), axis=1) - radius


def _body(points: np.ndarray, radius: float) -> np.ndarray:
    """A class's points; or points that fill a disc, so closely that no name fits between them."""
    if not (radius and len(points)):
        return points
    count = int(radius**2 / 4) + 1
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    reach = radius * np.sqrt(np.arange(count) / count)
    return points[0] + reach[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])


def _unnamed_points(chart: Chart, names: Sequence[Name]) -> np.ndarray:
    """List the dots of lines, and points along arrows and short lines. Names bring cells."""
    parts = [np.empty((0, 2))]
    for line in (mark for mark in chart.marks if isinstance(mark, Line)):
        if line.dots:
            parts.append(line.positions)
        if line.width and 1 < len(line.positions) < 100:
            parts.append(np.linspace(line.positions[:-1], line.positions[1:], 20).reshape(-1, 2))
    for arrow in (note for note in chart.notes if isinstance(note, Arrow)):
        parts.append(np.linspace(arrow.tail, arrow.head, 20, endpoint=False)[:-1])
    points = np.vstack(parts)
    for name in (name for name in names if name.radius):
        points = points[(points != name.points[0]).any(axis=1)]
    return points


def _drawn_corners(chart: Chart) -> np.ndarray:
    """The lowest corner and the highest of what a graph shows at first."""
    frames = [
        mark.bulk if isinstance(mark, Cells) and mark.bulk else scatter.extent(mark.positions)
        for mark in chart.marks
        if isinstance(mark, Cells | Line) and len(mark.positions)
    ]
    ends = np.reshape([astuple(frame) for frame in frames or [Box(0, 0, 1, 1)]], (-1, 2))
    corners = scatter.corners_of(ends)
    for column, axis in enumerate((chart.x, chart.y)):
        corners[:, column] = axis.span or corners[:, column]
    return corners


def _nearest(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return points[np.square(points - wanted).sum(axis=1).argmin()]
