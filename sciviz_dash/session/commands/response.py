"""Taking a response from Compare to Explore."""

import zlib

from sciviz_dash.basis.looks import BY_LABELS, Colouring
from sciviz_dash.basis.response import all_responses, pair, verdict
from sciviz_dash.dataset import gates as gating
from sciviz_dash.exhibits.changes import compared_classes
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cards import show_method
from sciviz_dash.session.commands.study import show_colouring
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import OpenedResponse
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn, command


@command("work", "Re-embedding")
def explore_response(turn: Turn, name: str) -> Command:
    """Turn to a compared class or gate, labelled by the two conditions, on HSS-LDA's card.

    The card searches for its markers afresh. Those of the axis were chosen with every donor, so
    pinning them would carry the hidden donors' conditions into the card's own verdict.
    """
    state = turn.state
    found = all_responses(turn)
    own = found.tested.get(name)
    finding = verdict(own, found.noun) if own else "Too few cells or donors to tell"
    if state.compares_gates:
        [gate_id] = [key for key, title in gating.titles(state.gates).items() if title == name]
        state = state.but(subset=gating.populations(state.gates)[gate_id], gate_id=gate_id)
    elif name in compared_classes(turn).values():
        labels = state.required_labels()
        cells = labels.codes == labels.classes.index(name)
        state = state.but(
            subset=pack(cells & (unpack_mask(state.subset) if state.subset else True))
        )
    heading = turn.need(dataset(state.source)).design.condition
    assert heading, "There is no response without conditions."
    conditions = turn.need(column(state.source, heading))
    others = [at for at, own in enumerate(conditions.classes) if own not in pair(turn).conditions]
    aside = state.labels_aside or state.labels if state.subset else None
    turn.tell_once_done(f"These are the cells of “{name}”, by condition. Undo goes back to all.")
    state = state.but(
        labels=conditions.but(hidden=others),
        labels_aside=aside,
        selection=None,
        colouring=BY_LABELS,
    )
    narrowed = state.subset != turn.state.subset
    turn.commit(state)
    opened = OpenedResponse(name=name, finding=finding, shown=_digest(state), narrowed=narrowed)
    turn.show(opened_response=opened)
    return show_method("hsslda", "loadings")


def opened_response(context: Context) -> OpenedResponse | None:
    """Give the response that was opened in Explore, while its cells are shown by condition."""
    opened = context.screen.opened_response
    return opened if opened and opened.shown == _digest(context.state) else None


def _digest(state: State) -> int:
    return zlib.crc32((state.subset or b"") + (state.packed_labels or b""))


@command("work")
def show_feature(turn: Turn, name: str) -> Command:
    """Colour the pictures by a feature of an axis, which they may have left out."""
    return show_colouring(Colouring(kind="feature", name=turn.need(features(turn.data)).find(name)))
