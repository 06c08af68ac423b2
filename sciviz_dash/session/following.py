"""How the figure's panels follow the work: edits at once, and anything else when asked to."""

import numpy as np

from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.scene import Scene
from sciviz_dash.dataset.gates import Gate, are_gates, as_labels, gate_of, populations
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.changes import OfClass
from sciviz_dash.exhibits.marker_panel import OfMarkerPanel
from sciviz_dash.exhibits.pictures import CardPicture
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import Source
from sciviz_dash.session.state import State
from sciviz_dash.session.subfigure import Subfigure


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


def up_to_date(scene: Scene, panel: Subfigure) -> Subfigure:
    """Give a panel the limits, steps, classes, gates and files of the work.

    It keeps its look and its question, of which the pathways that it tests are a part.
    """
    now = scene.basis
    then, subject = panel.staged(scene)
    if isinstance(subject, OfClass) and not (subject.class_id or subject.feature):
        # Format 2 did not record a class that the user had not chosen.
        subject = subject.settled(then)
    # Taking a file away again changes no panel.
    updated = then.basis.but(
        recipe=now.recipe,
        check=now.check,
        gates=now.gates,
        similarity=now.similarity or then.basis.similarity,
        gene_sets=now.gene_sets or then.basis.gene_sets,
        own_labels=(),
    )
    if own := updated.labels:
        labels = _labels_now(scene.results, own, panel.basis.source, now)
        updated = _with_labels(updated, labels)
        if isinstance(subject, OfClass) and subject.class_id in own.ids and not are_gates(own):
            heir, share = _heir(own, labels, subject.class_id)
            if share <= 0.5:
                name = own.classes[own.code_of(subject.class_id)]
                raise UserError(
                    f"{name} is no longer among the labels, so its panel stays as it was."
                )
            subject = subject.but(class_id=heir)
    return _moved(panel.but(subject=subject, basis=then.basis), updated)


def _labels_now(results: Results, own: Labels, earlier_source: Source, now: Basis) -> Labels:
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
    """Tell an edit from a turn to other labels. The first edit makes a copy, under a new name."""
    old = before.labels
    if old is None or old == labels or are_gates(labels):
        return False
    known = {own.name for own in before.own_labels}
    copied = labels.edited and not old.edited and labels.name not in known
    return labels.name == old.name or copied


def _with_edit(panel: Subfigure, old: Labels, new: Labels) -> Subfigure:
    """Edit a panel's labels. One of a class follows it into a merger, but not into a break-up."""
    own = panel.basis.labels
    # Clusters found afresh share no id with it.
    if not (own and own.name == old.name and set(own.ids) & set(new.ids)):
        return panel
    subject = panel.subject
    follows = True
    if isinstance(subject, OfClass) and subject.class_id in own.ids:
        heir, share = _heir(own, new, subject.class_id)
        follows = share == 1 or (heir == subject.class_id and share > 0.5)
        subject = subject.but(class_id=heir)
    elif isinstance(subject, OfClass):
        # A class that was never recorded may be any of them.
        follows = set(own.ids) <= set(new.ids)
    elif isinstance(subject, OfMarkerPanel):
        follows = set(subject.types) <= set(new.ids)
    if follows:
        return _moved(panel.but(subject=subject), _with_labels(panel.basis, new))
    # By this name it can tell later that it is out of date.
    left_behind = own.but(name=new.name, edited=new.edited, column=None)
    return panel.but(basis=panel.basis.but(labels=left_behind))


def _heir(old: Labels, new: Labels, class_id: str) -> tuple[str, float]:
    """Find the new class that holds most of an old one's cells, and its share of them."""
    codes = new.codes[old.codes == old.code_of(class_id)]
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    return new.ids[sizes.argmax()], sizes.max() / len(codes)


def _with_labels(basis: Basis, new: Labels) -> Basis:
    """Give a basis other labels, with its own classes still hidden."""
    own = basis.required_labels()
    hidden = {own.ids[code] for code in own.hidden}
    codes = [code for code, class_id in enumerate(new.ids) if class_id in hidden]
    return basis.but(labels=new.but(hidden=codes))


def _with_gates(panel: Subfigure, before: State, after: State) -> Subfigure:
    """Pass on gates that were renamed, moved or drawn again, but not new or deleted ones."""
    own = panel.basis
    edited = {gate.id: gate for gate in after.gates}
    earlier = {(gate.id, gate.name) for gate in before.gates}
    gates: list[Gate] = [
        edited[gate.id].but(parent=gate.parent)
        if gate.id in edited and (gate.id, gate.name) in earlier
        else gate
        for gate in own.gates
    ]
    basis = own.but(gates=gates)
    if basis == own:
        return panel
    if entered := gate_of(own.gates, own.subset):
        basis = basis.but(subset=populations(basis.gates)[entered.id])
    if own.labels and are_gates(own.labels):
        basis = _with_labels(basis, as_labels(basis.gates))
    return _moved(panel, basis)


def _moved(panel: Subfigure, basis: Basis) -> Subfigure:
    """Put a panel on another basis. As on the screen, a zoom ends with the cells' features."""
    subject = panel.subject
    if isinstance(subject, CardPicture) and basis.data != panel.basis.data:
        subject = subject.but(zoom=None)
    return panel.but(subject=subject, basis=basis)
