"""Keeping the rest of the work true to its gates, and the gates true to the cells in use."""

import numpy as np

from sciviz_dash.basis.gates import entered_gate
from sciviz_dash.dataset import gates as gating
from sciviz_dash.dataset.gates import Gate, Gates
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.gating import all_cells, in_use, inside, left_out_of_shares, still_fits
from sciviz_dash.queries.query import Results
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session.state import State


def with_gates(state: State, gates: Gates) -> State:
    """Change the gates. The cells on screen follow the entered one, and labels of gates all."""
    subset = state.subset
    if entered := entered_gate(state):
        subset = gating.populations(gates).get(entered.id, subset)

    def following(labels: Labels | None) -> Labels | None:
        if not (labels and gating.are_gates(labels)):
            return labels
        if not gates:
            return None
        hidden = {labels.ids[code] for code in labels.hidden}
        made = gating.as_labels(gates)
        return made.but(hidden=[code for code, own in enumerate(made.ids) if own in hidden])

    return state.but(
        gates=gates,
        subset=subset,
        labels=following(state.labels),
        labels_aside=following(state.labels_aside),
        own_labels=tuple(filter(None, map(following, state.own_labels))),
    )


def unseen_by(results: Results, state: State, gate: Gate) -> bytes:
    """Mark the cells that a gate says nothing of, if it is drawn in this state."""
    cells = unpack_mask(gate.inside)
    seen = unpack_mask(results.need(in_use(all_cells(state.data))))
    if gate.outline is None:
        if (cells & ~seen).any():
            # It was made of whole classes, which also speak for the cells that are filtered out.
            seen = np.ones_like(seen)
        if gate.parent is not None:
            seen = seen & unpack_mask(gating.populations(state.gates)[gate.parent])
    return pack(~seen & ~cells)


def regated(results: Results, before: State, state: State) -> tuple[State, list[str]]:
    """Put cells that have come into use through the gates. Also say what the gates have lost."""
    same_values = _values_of(before) == _values_of(state)
    # A parent that moves brings new cells to the gates within it, which an outline has sorted.
    all_sorted = before.gates == state.gates or all(gate.outline for gate in state.gates)
    if not (before.gates and state.gates) or (same_values and all_sorted):
        return state, []
    gates = tuple(
        gate.but(unseen=unseen_by(results, before, gate)) if gate.unseen is None else gate
        for gate in state.gates
    )
    titles = gating.titles(gates)
    messages = []
    if not same_values:
        unfit = [
            titles[gate.id]
            for gate in gates
            if _fits(results, before, gate) and not _fits(results, state, gate)
        ]
        if unfit:
            messages.append(
                f"These gates keep their cells, but their outlines no longer fit the values and "
                f"are hidden until you change back: {listed(unfit)}."
            )
        gates = tuple(_with_new_cells(results, state, gate) for gate in gates)
    earlier = results.need(left_out_of_shares(all_cells(before.data), before.gates))
    now = results.need(left_out_of_shares(all_cells(state.data), gates))
    if blind := [titles[key] for key, count in now.items() if count > earlier.get(key, count)]:
        messages.append(
            f"These gates have no outline to sort the new cells by, so their counts leave those "
            f"cells out until you draw them again: {listed(blind)}."
        )
    return (state if gates == state.gates else with_gates(state, gates)), messages


def _values_of(state: State) -> object:
    """Gather what decides the cells in use, and where they lie on a plot of two features."""
    return state.recipe.uncorrected, state.source.options


def _fits(results: Results, state: State, gate: Gate) -> bool:
    return results.need(still_fits(all_cells(state.data), gate))


def _with_new_cells(results: Results, state: State, gate: Gate) -> Gate:
    if not (gate.outline and gate.unseen and _fits(results, state, gate)):
        return gate
    data = all_cells(state.data)
    unseen = unpack_mask(gate.unseen)
    enclosed = unpack_mask(results.need(inside(data, gate.outline)))
    return gate.but(
        inside=pack(unpack_mask(gate.inside) | (enclosed & unseen)),
        unseen=pack(unseen & ~unpack_mask(results.need(in_use(data)))),
    )
