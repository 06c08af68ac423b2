"""Gates: named populations, each within its parent. Unlike classes, they may overlap."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from sciviz_dash.dataset.labels import UNLABELLED, Labels
from sciviz_dash.errors import UserError
from sciviz_dash.records import Record, pack, unpack_mask

MAX_GATES = 60
LABELS_NAME = "Gates"


class Outline(Record):
    """A polygon in the plane of two features, in their values after the steps."""

    features: tuple[str, str]
    corners: tuple[tuple[float, float], ...] = Field(min_length=3)

    def on(self, features: Sequence[str]) -> np.ndarray | None:
        """Its corners on a plot of these features, if they are its own in either order."""
        if tuple(features) == self.features:
            return np.array(self.corners)
        return np.array(self.corners)[:, ::-1] if tuple(features) == self.features[::-1] else None


class Gate(Record):
    """`inside` is a packed mask of the file's cells that it holds, before its parent has a say.

    A gate that was drawn on an embedding has no `outline`, since that picture moves.
    """

    id: int
    name: str
    colour: Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]
    inside: bytes
    parent: int | None = None
    outline: Outline | None = None


Gates = tuple[Gate, ...]


def find(gates: Gates, gate_id: int) -> Gate:
    for gate in gates:
        if gate.id == gate_id:
            return gate
    raise UserError("That gate was deleted meanwhile, so nothing was changed.")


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


def gate_of(gates: Gates, cells: bytes | None) -> Gate | None:
    """The innermost gate that holds just these cells."""
    same = [gate for gate, _ in as_tree(gates) if populations(gates)[gate.id] == cells]
    return same[-1] if same else None


def innermost(gates: Gates) -> list[Gate]:
    """Those with no gate within them."""
    parents = {gate.parent for gate in gates}
    return [gate for gate, _ in as_tree(gates) if gate.id not in parents]


def as_labels(gates: Gates) -> Labels:
    """A class for each innermost gate; the later wins where two overlap. Other cells have none."""
    tree = innermost(gates)
    codes = np.full(len(unpack_mask(tree[0].inside)), UNLABELLED)
    for code, gate in enumerate(tree):
        codes[unpack_mask(populations(gates)[gate.id])] = code
    labels = Labels(
        name=LABELS_NAME,
        classes=tuple(gate.name for gate in tree),
        ids=tuple(f"gate-{gate.id}" for gate in tree),
        colours=tuple(gate.colour for gate in tree),
        packed=b"",
        derived=True,
    )
    return labels.with_codes(codes)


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
