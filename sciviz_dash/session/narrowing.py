"""Turning to some of the cells, and back to all, without leaving the cards nothing to separate."""

import numpy as np

from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.queries.data import class_codes, column, dataset
from sciviz_dash.session import edits
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn


def narrowed(turn: Turn, state: State, cells: bytes | None, *, by_condition: bool = True) -> State:
    """Turn to these cells. If they are of one class, carry on `by_condition` or by clusters."""
    state = _with_labels_put_back(state).but(subset=cells)
    state = state.but(selection=None) if cells else state.but(gate_id=None)
    if cells is None or state.labels is None or _n_classes(turn, state) > 1:
        return state
    codes = turn.need(class_codes(state.data, state.packed_labels))
    alike = f"“{state.labels.classes[codes.max()]}”" if codes.max() >= 0 else "unlabelled"
    if by_condition and (name := turn.need(dataset(state.source)).design.condition):
        conditions = turn.need(column(state.source, name))
        compared = state.but(labels=conditions, labels_aside=state.labels, colouring=BY_LABELS)
        if _n_classes(turn, compared) > 1:
            turn.tell_once_done(
                f"These cells are all {alike}, so they are now labelled by “{name}”."
            )
            return compared
    turn.tell_once_done(f"These cells are all {alike}, so they were clustered afresh.")
    return edits.with_clusters(turn, state, Clustering(), None).but(labels_aside=state.labels)


def classes_to_divide(state: State) -> State:
    """Put back the labels of the re-embedded class, if a condition stands in for them.

    Clusters that are asked for then divide that class.
    """
    standing_in = state.labels_aside and state.labels and state.labels.of_samples
    return state.but(labels=state.labels_aside if standing_in else state.labels, labels_aside=None)


def _with_labels_put_back(state: State) -> State:
    """Put the labels back in place of what only stood in for them. What the user named stays."""
    labels = state.labels
    automatic = labels and not labels.edited and (labels.of_samples or labels.sub_clustering)
    if state.labels_aside and automatic:
        return state.with_labels(state.labels_aside).but(labels_aside=None)
    return state.but(labels_aside=None)


def _n_classes(turn: Turn, state: State) -> int:
    codes = turn.need(class_codes(state.data, state.packed_labels))
    return len(np.unique(codes[codes >= 0]))
