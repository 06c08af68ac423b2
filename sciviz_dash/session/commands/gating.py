"""Making, reshaping, entering and deleting gates."""

from collections.abc import Callable

import numpy as np

from sciviz_dash.basis.gates import entered_gate, gate_on_screen
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.dataset import gates as gating
from sciviz_dash.dataset.gates import MAX_GATES, Gate, Outline
from sciviz_dash.dataset.labels import checked_name, spare_colours, unused_name
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.queries.data import class_codes, selected
from sciviz_dash.queries.gating import all_cells, in_use, inside
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session import edits
from sciviz_dash.session.context import Context
from sciviz_dash.session.narrowing import narrowed
from sciviz_dash.session.regating import unseen_by, with_gates
from sciviz_dash.session.state import State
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
    """Make a gate within the cells on screen. The name of one that is there draws it afresh."""
    cells = pack(edits.selected_cells(turn, turn.state))
    outline = turn.state.outline
    if outline:
        cells = turn.need(inside(all_cells(turn.data), outline))
    return with_new_gate(turn, name, cells, outline).but(selection=None, outline=None)


def with_new_gate(
    turn: Turn,
    name: str,
    cells: bytes,
    outline: Outline | None,
    parent: int | None = None,
    colour: str | None = None,
    unseen: bytes | None = None,
) -> State:
    """Make a gate of these cells, within a parent or else within the cells on screen."""
    name = checked_name(name)
    state = turn.state
    if parent is None:
        state, parent = _with_parent_on_screen(turn)
    gate = gating.named(state.gates, parent, name)
    if gate:
        turn.tell_once_done(f"“{name}” was drawn afresh. Undo brings the earlier gate back.")
    gate = gate or _new_gate(state, parent, name)
    drawn = gate.but(inside=cells, outline=outline, colour=colour or gate.colour)
    return _with_gate(state, drawn.but(unseen=unseen or unseen_by(turn, state, drawn)))


@command("work")
def move_gate(turn: Turn, gate_id: int, swapped: bool, by: tuple[float, float]) -> State:
    """Move a gate's outline. `by` is along the plot's axes, which may be `swapped` from its own."""
    return _reshaped(turn, gate_id, lambda outline: outline.moved(by[::-1] if swapped else by))


@command("work")
def move_corner(turn: Turn, gate_id: int, swapped: bool, drag: tuple[int, float, float]) -> State:
    """Reshape a gate. `drag` has the number of a handle, and how far it went across and up."""
    handle, *by = drag
    return _reshaped(
        turn, gate_id, lambda outline: outline.pulled(handle, by[::-1] if swapped else by)
    )


@command("work")
def rename_gate(turn: Turn, gate_id: int, name: str) -> State:
    gates = turn.state.gates
    gate = gating.find(gates, gate_id)
    name = checked_name(name)
    if gating.named(gates, gate.parent, name) not in (None, gate):
        raise UserError(f"There is already a gate “{name}” beside this one.")
    return _with_gate(turn.state, gate.but(name=name))


@command("work")
def delete_gate(turn: Turn, gate_id: int) -> State:
    """Delete a gate and those within it, which would hold other cells without it."""
    state = turn.state
    gate = gating.find(state.gates, gate_id)
    within = [child for child, _ in gating.as_tree(state.gates, gate_id)]
    if within:
        names = listed(child.name for child in within)
        turn.tell_once_done(
            f"“{gate.name}” was deleted with what lay within it: {names}. Undo brings them back."
        )
    gone = [gate, *within]
    after = with_gates(state, tuple(other for other in state.gates if other not in gone))
    return _inside(turn, after, gate.parent) if entered_gate(state) in gone else after


@command("work", "Re-embedding")
def enter_gate(turn: Turn, gate_id: int | None) -> State:
    """Show only a gate's cells, so that the next gate is drawn within it. None shows all."""
    return _inside(turn, turn.state, gate_id)


@command("work")
def use_gates_as_labels(turn: Turn) -> State:
    gates = turn.state.gates
    if not gates:
        raise UserError("There are no gates yet.")
    labels = gating.as_labels(gates)
    used = unpack_mask(turn.need(in_use(all_cells(turn.data))))
    if n_shared := np.count_nonzero(gating.in_overlaps(labels) & used):
        turn.tell_once_done(
            f"The gates overlap in {counted(int(n_shared), 'cell')}. "
            "Each overlap has a label of its own, with “&” in its name."
        )
    return turn.state.with_labels(labels).but(colouring=BY_LABELS, labels_aside=None)


@command("work")
def compare_gates(turn: Turn) -> None:
    turn.commit(narrowed(turn, turn.state, None).but(compare_within="gates"))
    turn.show(task="compare", has_compared=True)


def _inside(turn: Turn, state: State, gate_id: int | None) -> State:
    if gate_id is None:
        return narrowed(turn, state, None)
    gate = gating.find(state.gates, gate_id)
    return narrowed(turn, state.but(gate_id=gate.id), gating.populations(state.gates)[gate.id])


def _reshaped(turn: Turn, gate_id: int, change: Callable[[Outline], Outline]) -> State:
    gate = gating.find(turn.state.gates, gate_id)
    if gate.outline is None:
        raise UserError("That gate was drawn again meanwhile, so it was not moved.")
    outline = change(gate.outline)
    cells = turn.need(inside(all_cells(turn.data), outline))
    return _with_drawn(turn, turn.state, gate.but(outline=outline, inside=cells))


def _with_parent_on_screen(turn: Turn) -> tuple[State, int | None]:
    """Give the id of a new gate's parent. Re-embedded or unhidden cells first become a gate."""
    state = turn.state
    shown = turn.data.cells
    if shown is None:
        return state, None
    if gate := gate_on_screen(state):
        return state, gate.id
    entered = entered_gate(state)
    around = entered.id if entered else state.gate_id
    held = gating.populations(state.gates).get(around or 0)
    if held is None or (unpack_mask(shown) & ~unpack_mask(held)).any():
        around = None
    taken = [gate.name for gate in state.gates if gate.parent == around]
    parent = _new_gate(state, around, unused_name(_name_of_shown_cells(turn), taken))
    turn.tell_once_done(
        f"The cells on screen became the gate “{parent.name}”, and yours lies within it."
    )
    return _with_drawn(turn, state, parent.but(inside=shown)), parent.id


def _name_of_shown_cells(turn: Turn) -> str:
    """Name the cells on screen: after their class, if they are the whole of one."""
    state = turn.state
    if labels := state.labels_aside or state.labels:
        shown = turn.need(class_codes(turn.data, labels.packed))
        everyone = turn.need(class_codes(all_cells(turn.data), labels.packed))
        code = shown[0]
        if code >= 0 and np.all(shown == code) and len(shown) == np.sum(everyone == code):
            return labels.classes[code]
    return "Re-embedded cells" if turn.data.cells == state.subset else "Shown cells"


def _new_gate(state: State, parent: int | None, name: str) -> Gate:
    if len(state.gates) >= MAX_GATES:
        raise UserError(f"There can be at most {MAX_GATES} gates.")
    taken = [gate.colour for gate in state.gates]
    taken += state.labels.colours if state.labels else ()
    return Gate(
        id=max((gate.id for gate in state.gates), default=0) + 1,
        name=name,
        colour=spare_colours(taken, 1)[0],
        inside=b"",
        parent=parent,
    )


def _with_drawn(turn: Turn, state: State, gate: Gate) -> State:
    return _with_gate(state, gate.but(unseen=unseen_by(turn, state, gate)))


def _with_gate(state: State, gate: Gate) -> State:
    """Add a gate, or put it in the place of the one with its id."""
    by_id = {other.id: other for other in (*state.gates, gate)}
    return with_gates(state, tuple(by_id.values()))
