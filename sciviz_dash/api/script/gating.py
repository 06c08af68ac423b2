"""The calls that draw the gates."""

from functools import partial
from typing import Any

import numpy as np

from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.dataset.gates import Gate, Gates, find, populations, titles
from sciviz_dash.queries.gating import all_cells, in_use
from sciviz_dash.records import unpack_mask

_DIGITS = 6


def alike(script: Rehearsal, gates: Gates) -> bool:
    """Tell whether the script has made just these gates."""
    return _described(script, script.state.gates) == _described(script, gates)


def make(script: Rehearsal, gates: Gates) -> None:
    script.section("Gates")
    wanted = _described(script, gates)
    while stale := [own for own in _described(script, script.state.gates) if own not in wanted]:
        paths = _paths(script.state.gates)
        [gate_id] = [key for key, path in paths.items() if path == stale[0][0]]
        script.call("delete_gate", titles(script.state.gates)[gate_id])
    for gate, description in zip(gates, wanted, strict=True):
        if description in _described(script, script.state.gates):
            continue
        # The plainest call that gives the same cells and colour is the one that is kept.
        calls = [
            partial(_draw, script, gates, gate, shape | colour)
            for shape in _shapes(gate)
            for colour in ({}, {"colour": gate.colour})
        ]
        if any(map(script.attempt, calls)):
            continue
        listed = {"cells": script.cells(gate.name, unpack_mask(gate.inside)), "colour": gate.colour}
        if not script.attempt(partial(_draw, script, gates, gate, listed)):
            seen = script.cells(f"Sorted by {gate.name}", gate.seen)
            _draw(script, gates, gate, listed | {"among": seen})


def _shapes(gate: Gate) -> list[dict[str, Any]]:
    """List a gate's outline with short numbers, and then with exact ones."""
    if gate.outline is None:
        return []
    x, y = gate.outline.features
    exact = list(gate.outline.corners)
    short = [tuple(float(f"{value:.{_DIGITS}g}") for value in corner) for corner in exact]
    return [{"x": x, "y": y, "corners": corners} for corners in (short, exact)]


def _draw(script: Rehearsal, gates: Gates, gate: Gate, keywords: dict[str, Any]) -> bool:
    if gate.parent is not None:
        made = {path: key for key, path in _paths(script.state.gates).items()}
        parent = made[_paths(gates)[gate.parent]]
        keywords = {"within": titles(script.state.gates)[parent], **keywords}
    script.call("gate", gate.name, **keywords)
    return _described(script, gates)[gates.index(gate)] in _described(script, script.state.gates)


def _paths(gates: Gates) -> dict[int, tuple[str, ...]]:
    """Give each gate's name after those of its ancestors, by its id."""

    def path(gate: Gate) -> tuple[str, ...]:
        return (gate.name,) if gate.parent is None else (*path(find(gates, gate.parent)), gate.name)

    return {gate.id: path(gate) for gate in gates}


def _described(script: Rehearsal, gates: Gates) -> list[tuple[tuple[str, ...], str, bytes]]:
    """Give each gate's path and colour, the cells in use that it holds, and those it has sorted."""
    used = unpack_mask(script.context.need(in_use(all_cells(script.state.data))))
    paths = _paths(gates)
    described = []
    for gate in gates:
        in_parent = used if gate.parent is None else unpack_mask(populations(gates)[gate.parent])
        cells = np.packbits([unpack_mask(gate.inside) & used, gate.seen & in_parent & used])
        described.append((paths[gate.id], gate.colour, cells.tobytes()))
    return described
