"""Making, moving, entering and deleting gates."""

import numpy as np

from sciviz_dash.dataset import gates as gating
from sciviz_dash.dataset.gates import MAX_GATES, Gate, Gates
from sciviz_dash.dataset.labels import PALETTE, Labels, checked_name
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import class_codes, selected
from sciviz_dash.queries.gating import all_cells, inside
from sciviz_dash.records import pack
from sciviz_dash.session import edits
from sciviz_dash.session.context import Context
from sciviz_dash.session.narrowing import narrow
from sciviz_dash.session.state import BY_LABELS, State
from sciviz_dash.session.turn import Turn, command


def is_gate(context: Context) -> bool:
    """Whether a name makes the selection a gate: on two features, or to spare a condition."""
    state = context.state
    if state.outline or state.labels is None or not state.labels.of_samples:
        return state.outline is not None
    y = context.need(class_codes(context.data, state.labels.packed))
    chosen = context.need(selected(context.data, state.selection))
    return chosen is not None and not np.array_equal(np.isin(y, np.unique(y[chosen])), chosen)


def with_selection_gated(turn: Turn, name: str) -> State:
    """A gate's own name draws that gate afresh."""
    state = turn.state
    name = checked_name(name)
    cells = pack(edits.selected_cells(turn, state))
    if state.outline:
        cells = turn.need(inside(all_cells(turn.data), state.outline))
    namesakes = [gate for gate in state.gates if gate.name == name]
    gate = namesakes[0] if namesakes else _new_gate(state, name)
    gate = gate.but(inside=cells, outline=state.outline)
    others = [other for other in state.gates if other.id != gate.id]
    gates = tuple(sorted([*others, gate], key=lambda gate: gate.id))
    return _with_gates(state, gates).but(selection=None, outline=None)


@command("work")
def move_gate(turn: Turn, gate_id: int, swapped: bool, by: tuple[float, float]) -> State:
    """`by` is along the plot's axes, which may be `swapped` from the outline's."""
    gate = gating.find(turn.state.gates, gate_id)
    if gate.outline is None:
        raise UserError("That gate was drawn again meanwhile, so it was not moved.")
    corners = np.array(gate.outline.corners) + (by[::-1] if swapped else by)
    outline = gate.outline.but(corners=corners.tolist())
    cells = turn.need(inside(all_cells(turn.data), outline))
    return _with_gate(turn.state, gate.but(outline=outline, inside=cells))


@command("work")
def rename_gate(turn: Turn, gate_id: int, name: str) -> State:
    name = checked_name(name)
    if any(gate.name == name and gate.id != gate_id for gate in turn.state.gates):
        raise UserError(f"There is already a gate “{name}”.")
    return _with_gate(turn.state, gating.find(turn.state.gates, gate_id).but(name=name))


@command("work")
def delete_gate(turn: Turn, gate_id: int) -> State:
    """The gates within it move up to its parent."""
    gone = gating.find(turn.state.gates, gate_id)
    others = [gate for gate in turn.state.gates if gate.id != gate_id]
    gates = [gate.but(parent=gone.parent) if gate.parent == gate_id else gate for gate in others]
    return _with_gates(turn.state, tuple(gates))


@command("work", "Re-embedding")
def enter_gate(turn: Turn, gate_id: int | None) -> None:
    """Show only its cells, so that the next gate is drawn within it. None shows all."""
    gates = turn.state.gates
    gate = None if gate_id is None else gating.find(gates, gate_id)
    narrow(turn, gating.populations(gates)[gate.id] if gate else None)


@command("work")
def use_gates_as_labels(turn: Turn) -> State:
    if not turn.state.gates:
        raise UserError("There are no gates yet.")
    labels = gating.as_labels(turn.state.gates)
    return turn.state.with_labels(labels).but(colouring=BY_LABELS, labels_aside=None)


@command("work")
def compare_gates(turn: Turn) -> None:
    state = turn.state.but(subset=None, labels_aside=None)
    if state.gates and not state.compares_gates:
        state = state.with_labels(gating.as_labels(state.gates))
    turn.commit(state)
    turn.show(task="compare", has_compared=True)


def _new_gate(state: State, name: str) -> Gate:
    if len(state.gates) >= MAX_GATES:
        raise UserError(f"There can be at most {MAX_GATES} gates.")
    parent = gating.gate_of(state.gates, state.subset)
    taken = [
        *(gate.colour for gate in state.gates),
        *(state.labels.colours if state.labels else ()),
    ]
    spare = [colour for colour in PALETTE if colour not in taken]
    return Gate(
        id=max((gate.id for gate in state.gates), default=0) + 1,
        name=name,
        colour=spare[0] if spare else PALETTE[len(state.gates) % len(PALETTE)],
        inside=b"",
        parent=parent.id if parent else None,
    )


def _with_gate(state: State, changed: Gate) -> State:
    gates = tuple(changed if gate.id == changed.id else gate for gate in state.gates)
    return _with_gates(state, gates)


def _with_gates(state: State, gates: Gates) -> State:
    """The cells on screen follow the gate that they are of, and labels made of gates follow all."""
    subset = state.subset
    if entered := gating.gate_of(state.gates, subset):
        subset = gating.populations(gates).get(entered.id)
    made = gating.as_labels(gates) if gates else None

    def following(labels: Labels | None) -> Labels | None:
        return made if labels and gating.are_gates(labels) else labels

    return state.but(
        gates=gates,
        subset=subset,
        labels=following(state.labels),
        labels_aside=following(state.labels_aside),
        own_labels=tuple(filter(None, map(following, state.own_labels))),
    )
