"""How the figure's panels follow the work: edits at once, and anything else when asked to."""

import numpy as np

from sciviz_dash.dataset.gates import Gate, are_gates, as_labels, gate_of, populations
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import Source
from sciviz_dash.session.choices import pinned
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State, Subfigure

# Files that a chart may draw on. Taking one away again changes no panel.
_COMPANIONS = ("similarity", "gene_sets", "marker_lists", "reference")


def with_figure_following(before: State, after: State) -> State:
    """Carry an edit of classes or gates over to the panels that show them.

    `after` is the state that a command has made from `before`.
    """
    subfigures = after.subfigures
    if subfigures and before.gates != after.gates:
        subfigures = tuple(_with_gates(panel, before, after) for panel in subfigures)
    if subfigures and before.labels and after.labels and _is_edit(before, after.labels):
        subfigures = tuple(_with_edit(panel, before.labels, after.labels) for panel in subfigures)
    return after if subfigures is after.subfigures else after.but(subfigures=subfigures)


def up_to_date(results: Results, panel: Subfigure, now: State) -> Subfigure:
    """Give a panel the limits, steps, classes, gates and files of the work. It keeps its look."""
    earlier_source = panel.state.source
    columns = results.need(dataset(now.source)).adata.obs.columns
    files = {name: getattr(now, name) or getattr(panel.state, name) for name in _COMPANIONS}
    state = panel.state.but(source=now.source).keeping_columns(columns)
    if not (panel.subject.class_id or panel.subject.feature):
        # Older work did not record a class that the user had not chosen.
        panel = panel.but(subject=pinned(Context(state, panel.screen, results), panel.subject))
    state = state.but(recipe=now.recipe, check=now.check, gates=now.gates, **files)
    panel = panel.but(state=state)
    own = state.labels
    if own is None:
        return panel
    labels = _labels_now(results, own, earlier_source, now)
    class_id = panel.subject.class_id
    if class_id in own.ids and not are_gates(own):
        heir, share = _heir(own, labels, class_id)
        if share <= 0.5:
            name = own.classes[own.code_of(class_id)]
            raise UserError(f"{name} is no longer a class, so its panel stays as it was.")
        panel = panel.but(subject=panel.subject.but(class_id=heir))
    return _with_labels(panel, own, labels)


def _labels_now(results: Results, own: Labels, earlier_source: Source, now: State) -> Labels:
    """Find what has become of a panel's labels."""
    if are_gates(own):
        return as_labels(now.gates) if now.gates else own
    if own.column is None:
        return next((kept for kept in now.own_labels if kept.name == own.name), own)
    # A fact such as the condition moves to a column of its own once the user types over it.
    before, after = (results.need(dataset(source)) for source in (earlier_source, now.source))
    moved = {name: getattr(after.design, role) for role, name in before.design}
    name = moved.get(own.column) or own.column
    if name not in after.label_columns:
        return own
    labels = results.need(column(now.source, name))
    return own if (labels.packed, labels.classes) == (own.packed, own.classes) else labels


def _is_edit(before: State, labels: Labels) -> bool:
    """Rather than a turn to other labels. The first edit makes a copy, under a new name."""
    old = before.labels
    if old is None or old == labels or are_gates(labels):
        return False
    known = {own.name for own in before.own_labels}
    copied = labels.edited and not old.edited and labels.name not in known
    return labels.name == old.name or copied


def _with_edit(panel: Subfigure, old: Labels, new: Labels) -> Subfigure:
    """A panel of one class follows it into a merger, but stays behind if it is broken up."""
    own = panel.state.labels
    # Clusters found afresh share no id with it.
    if not (own and own.name == old.name and set(own.ids) & set(new.ids)):
        return panel
    subject = panel.subject
    if subject.class_id in own.ids:
        heir, share = _heir(own, new, subject.class_id)
        follows = share == 1 or (heir == subject.class_id and share > 0.5)
        subject = subject.but(class_id=heir)
    else:
        # A class that was never recorded may be any of them.
        follows = not subject.is_of_a_class or set(own.ids) <= set(new.ids)
    if follows:
        return _with_labels(panel.but(subject=subject), own, new)
    # By this name it can tell later that it is out of date.
    left_behind = own.but(name=new.name, edited=new.edited, column=None)
    return panel.but(state=panel.state.but(labels=left_behind))


def _heir(old: Labels, new: Labels, class_id: str) -> tuple[str, float]:
    """Find the new class that holds most of an old one's cells, and its share of them."""
    codes = new.codes[old.codes == old.code_of(class_id)]
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    return new.ids[sizes.argmax()], sizes.max() / len(codes)


def _with_labels(panel: Subfigure, own: Labels, new: Labels) -> Subfigure:
    """It keeps its own classes hidden."""
    hidden = {own.ids[code] for code in own.hidden}
    labels = new.but(hidden=[code for code, class_id in enumerate(new.ids) if class_id in hidden])
    return panel.but(state=panel.state.but(labels=labels))


def _with_gates(panel: Subfigure, before: State, after: State) -> Subfigure:
    """A gate that was renamed, moved or drawn again. New ones and deleted ones change no panel."""
    own = panel.state
    edited = {gate.id: gate for gate in after.gates}
    gates: list[Gate] = [
        edited[gate.id].but(parent=gate.parent)
        if gate.id in edited and any((g.id, g.name) == (gate.id, gate.name) for g in before.gates)
        else gate
        for gate in own.gates
    ]
    state = own.but(gates=gates)
    if state == own:
        return panel
    if entered := gate_of(own.gates, own.subset):
        state = state.but(subset=populations(state.gates)[entered.id])
    panel = panel.but(state=state)
    if own.labels and are_gates(own.labels):
        return _with_labels(panel, own.labels, as_labels(state.gates))
    return panel
