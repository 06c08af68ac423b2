"""Carrying an edit of classes or gates over to the figure's panels that show them."""

import numpy as np

from sciviz_dash.dataset.gates import Gate, are_gates, as_labels, titles
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.session.state import State, Subfigure


def with_figure_following(before: State, after: State) -> State:
    """`after` is the state that a command has made from `before`."""
    subfigures = after.subfigures
    if subfigures and before.gates != after.gates:
        subfigures = tuple(_with_gates(panel, before, after) for panel in subfigures)
    if subfigures and before.labels and after.labels and _is_edit(before, after.labels):
        subfigures = tuple(_with_labels(panel, before.labels, after.labels) for panel in subfigures)
    return after if subfigures is after.subfigures else after.but(subfigures=subfigures)


def _is_edit(before: State, labels: Labels) -> bool:
    """Rather than a turn to other labels. The first edit makes a copy, under a new name."""
    old = before.labels
    if old is None or old == labels or are_gates(labels):
        return False
    known = {own.name for own in before.own_labels}
    copied = labels.edited and not old.edited and labels.name not in known
    return labels.name == old.name or copied


def _with_labels(panel: Subfigure, old: Labels, new: Labels) -> Subfigure:
    """It keeps its own hidden and chosen classes. Clusters found afresh share no id with it."""
    own = panel.state.labels
    if not (own and own.name == old.name and set(own.ids) & set(new.ids)):
        return panel
    hidden = {own.ids[code] for code in own.hidden}
    labels = new.but(hidden=[code for code, class_id in enumerate(new.ids) if class_id in hidden])
    chosen = panel.screen.compared_class
    if chosen in own.classes:
        # By its cells, which also finds a class that was merged into another.
        now = new.codes[own.codes == own.classes.index(chosen)]
        chosen = new.classes[np.bincount(now[now >= 0], minlength=1).argmax()]
    screen = panel.screen.but(compared_class=chosen)
    return panel.but(state=panel.state.but(labels=labels), screen=screen)


def _with_gates(panel: Subfigure, before: State, after: State) -> Subfigure:
    """A gate that was renamed, moved or drawn again. New ones and deleted ones change no panel."""
    edited = {gate.id: gate for gate in after.gates}
    gates: list[Gate] = [
        edited[gate.id].but(parent=gate.parent)
        if gate.id in edited and any((g.id, g.name) == (gate.id, gate.name) for g in before.gates)
        else gate
        for gate in panel.state.gates
    ]
    state = panel.state.but(gates=gates)
    if state == panel.state:
        return panel
    if state.labels and are_gates(state.labels):
        state = state.but(labels=as_labels(state.gates).but(hidden=state.labels.hidden))
    names = dict(zip(titles(panel.state.gates).values(), titles(state.gates).values(), strict=True))
    chosen = panel.screen.compared_class
    screen = panel.screen.but(compared_class=names.get(chosen or "", chosen))
    return panel.but(state=state, screen=screen)
