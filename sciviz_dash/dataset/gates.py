"""Gates: named populations, each within its parent. Unlike classes, they may overlap."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from sciviz_dash.dataset import polygons
from sciviz_dash.dataset.labels import UNLABELLED, Labels, spare_colours, unused_name
from sciviz_dash.errors import UserError
from sciviz_dash.records import Record, pack, unpack, unpack_mask

MAX_GATES = 60
LABELS_NAME = "Gates"
_AND = " & "
_GREY = "#999999"


class Outline(Record):
    """A polygon in the plane of two features, in their values after the steps.

    Once it has been reshaped, `handles` keeps the same corners on offer for dragging.
    """

    features: tuple[str, str]
    corners: tuple[tuple[float, float], ...] = Field(min_length=3)
    handles: tuple[int, ...] = ()

    @classmethod
    def of_box(
        cls, features: tuple[str, str], spans: Sequence[tuple[float, float]], points: np.ndarray
    ) -> "Outline":
        """Make a box from each feature's least and most. An open side ends beyond the points."""
        (left, right), (bottom, top) = map(_closed, spans, points.T)
        corners = ((left, bottom), (right, bottom), (right, top), (left, top))
        return cls(features=features, corners=corners)

    @property
    def handle_places(self) -> list[int]:
        """The places in `corners` of those that can be dragged."""
        kept = [place for place in self.handles if 0 <= place < len(self.corners)]
        return kept or polygons.main_corners(np.array(self.corners))

    def moved(self, by: Sequence[float]) -> "Outline":
        return self.but(corners=(np.array(self.corners) + by).tolist())

    def pulled(self, handle: int, by: Sequence[float]) -> "Outline":
        """Move one handle, given by its number among `handle_places`."""
        handles = self.handle_places
        corners = polygons.pulled(np.array(self.corners), handles, handle, by)
        return self.but(corners=corners.tolist(), handles=handles)

    def on(self, features: Sequence[str]) -> np.ndarray | None:
        """Its corners on a plot of these features, if they are its own in either order."""
        if tuple(features) == self.features:
            return np.array(self.corners)
        return np.array(self.corners)[:, ::-1] if tuple(features) == self.features[::-1] else None


def _closed(span: tuple[float, float], values: np.ndarray) -> tuple[float, float]:
    least, most = span
    margin = 0.05 * float(np.ptp(values)) or 1
    if least == -np.inf:
        least = min(float(values.min()), most) - margin
    if most == np.inf:
        most = max(float(values.max()), least) + margin
    return least, most


class Gate(Record):
    """A named set of cells, within its parent's if it has one.

    `inside` is a packed mask of the file's cells that it holds, before its parent has a say. A gate
    that was drawn on an embedding has no `outline`, since that picture moves. `unseen` marks the
    cells that it says nothing of, such as those that a filter left out when it was drawn. They
    count neither for nor against its share. Older work did not record them.
    """

    id: int
    name: str
    colour: Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]
    inside: bytes
    parent: int | None = None
    outline: Outline | None = None
    unseen: bytes | None = None

    @property
    def seen(self) -> np.ndarray:
        """A mask of the file's cells that it has sorted, in or out."""
        return ~unpack_mask(self.unseen) if self.unseen else np.ones(len(unpack(self.inside)), bool)


Gates = tuple[Gate, ...]


def find(gates: Gates, gate_id: int) -> Gate:
    for gate in gates:
        if gate.id == gate_id:
            return gate
    raise UserError("That gate was deleted meanwhile, so nothing was changed.")


def named(gates: Gates, parent: int | None, name: str) -> Gate | None:
    """Find the gate of this name directly within a parent. Other parents may have one too."""
    return next((gate for gate in gates if (gate.parent, gate.name) == (parent, name)), None)


def titles(gates: Gates) -> dict[int, str]:
    """Name each gate, by its id, with as many of its ancestors as tell it from the others."""
    paths: dict[int | None, tuple[str, ...]] = {None: ()}
    for gate, _ in as_tree(gates):
        paths[gate.id] = (*paths[gate.parent], gate.name)
    unique: dict[int, str] = {}
    for gate, _ in as_tree(gates):
        path = paths[gate.id]
        length = 1
        while length < len(path) and sum(p[-length:] == path[-length:] for p in paths.values()) > 1:
            length += 1
        unique[gate.id] = unused_name(" / ".join(path[-length:]), list(unique.values()))
    return unique


def colours_by_title(gates: Gates) -> dict[str, str]:
    """Give each gate's colour, in the order of the tree."""
    return {title: find(gates, gate_id).colour for gate_id, title in titles(gates).items()}


def as_tree(gates: Gates, parent: int | None = None, depth: int = 0) -> list[tuple[Gate, int]]:
    """Each gate with its depth, followed by those within it."""
    children = [gate for gate in gates if gate.parent == parent]
    return [
        entry for gate in children for entry in [(gate, depth), *as_tree(gates, gate.id, depth + 1)]
    ]


@lru_cache(maxsize=8)
def populations(gates: Gates) -> dict[int, bytes]:
    """By id, a packed mask of the cells that are inside the gate and all of its ancestors."""
    masks: dict[int | None, np.ndarray] = {None: np.array(True)}
    for gate, _ in as_tree(gates):
        masks[gate.id] = masks[gate.parent] & unpack_mask(gate.inside)
    return {gate.id: pack(masks[gate.id]) for gate, _ in as_tree(gates)}


def gate_of(gates: Gates, cells: bytes | None, preferred: int | None = None) -> Gate | None:
    """Find a gate that holds just these cells: the one with the preferred id, or the outermost."""
    same = [gate for gate, _ in as_tree(gates) if populations(gates)[gate.id] == cells]
    return min(same, key=lambda gate: gate.id != preferred, default=None)


def as_labels(gates: Gates) -> Labels:
    """Make a class of each gate's cells that no gate within it holds, and one of each overlap.

    Cells outside every gate have no class, unless there would be only one without them.
    """
    tree = [gate for gate, _ in as_tree(gates)]
    codes, members = _combinations([_own_cells(gates, gate) for gate in tree])
    parents = {gate.parent for gate in gates}
    names = {key: f"{own} (rest)" if key in parents else own for key, own in titles(gates).items()}
    spare = iter(spare_colours([gate.colour for gate in gates], len(members)))
    classes: list[str] = []
    ids = []
    colours = []
    for places in members:
        held_by = [tree[place] for place in places]
        classes.append(unused_name(_AND.join(names[gate.id] for gate in held_by), classes))
        ids.append(_AND.join(f"gate-{gate.id}" for gate in held_by))
        colours.append(held_by[0].colour if len(held_by) == 1 else next(spare))
    if len(classes) < 2:
        codes = np.where(_own_cells(gates, None), len(classes), codes)
        classes.append(unused_name("Other cells", classes))
        ids.append("no-gate")
        colours.append(_GREY)
    labels = Labels(
        name=LABELS_NAME,
        classes=tuple(classes),
        ids=tuple(ids),
        colours=tuple(colours),
        packed=b"",
        derived=True,
    )
    return labels.with_codes(codes)


def in_overlaps(labels: Labels) -> np.ndarray:
    """Mark the cells that `as_labels` put in a class of several gates."""
    return np.isin(labels.codes, [code for code, own in enumerate(labels.ids) if _AND in own])


def _own_cells(gates: Gates, gate: Gate | None) -> np.ndarray:
    """Mark the cells of a gate, or of the file, that every gate directly within it has left out."""
    cells = unpack_mask(populations(gates)[gate.id]) if gate else np.array(True)
    for child in gates:
        if child.parent == (gate.id if gate else None):
            cells = cells & child.seen & ~unpack_mask(child.inside)
    return cells


def _combinations(masks: list[np.ndarray]) -> tuple[np.ndarray, list[tuple[int, ...]]]:
    """List the sets of masks that cells lie in, single ones first, and give each cell's set."""
    codes = np.zeros(len(masks[0]), dtype=int)
    sets: list[tuple[int, ...]] = [()]
    for place, mask in enumerate(masks):
        joined, position = np.unique(codes[mask], return_inverse=True)
        codes[mask] = len(sets) + position
        sets += [(*sets[code], place) for code in joined]
    held = [code for code in np.flatnonzero(np.bincount(codes)) if code]
    held.sort(key=lambda code: (len(sets[code]), sets[code]))
    renumbered = np.full(len(sets), UNLABELLED)
    renumbered[held] = np.arange(len(held))
    return renumbered[codes], [sets[code] for code in held]


def are_gates(labels: Labels) -> bool:
    """Whether `as_labels` made them. An edit makes a copy under another name."""
    return labels.name == LABELS_NAME and labels.column is None and not labels.edited


def within_outline(points: np.ndarray, corners: Sequence[Sequence[float]]) -> np.ndarray:
    """A mask of the points within a polygon."""
    from matplotlib.path import Path

    polygon = np.array(corners)
    near = ((points >= polygon.min(axis=0)) & (points <= polygon.max(axis=0))).all(axis=1)
    near[near] = Path(polygon).contains_points(points[near])
    return near
