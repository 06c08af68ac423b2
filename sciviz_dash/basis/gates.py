"""Which gate the cells on screen belong to."""

from sciviz_dash.basis.basis import Basis
from sciviz_dash.dataset.gates import Gate, gate_of


def entered_gate(basis: Basis) -> Gate | None:
    """Find the gate that the user has gone into."""
    return gate_of(basis.gates, basis.subset, basis.gate_id)


def gate_on_screen(basis: Basis) -> Gate | None:
    """Find the gate of just the cells on screen. Classes may be hidden within an entered one."""
    return gate_of(basis.gates, basis.data.cells, basis.gate_id)
