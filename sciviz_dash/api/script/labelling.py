"""The calls that make a set of labels: from a column, clusters or gates, and then by edits."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sciviz_dash.api.classes import sizes_in_use
from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.basis.basis import Basis
from sciviz_dash.dataset.labels import UNLABELLED, Clustering, Labels
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.records import unpack
from sciviz_dash.session.commands.labels import PHASES_NAME
from sciviz_dash.session.edits import PREDICTED

_MOST_PARENTS_TRIED = 3


def alike(one: Labels | None, other: Labels | None) -> bool:
    """Tell whether two sets of labels give the same results, whatever they are called."""
    if one is None or other is None:
        return one is other
    parts = ("classes", "colours", "derived", "of_samples")
    same_cells = np.array_equal(one.codes, other.codes)
    return same_cells and all(getattr(one, part) == getattr(other, part) for part in parts)


def is_of_gates(labels: Labels | None) -> bool:
    return labels is not None and any(own.startswith("gate-") for own in labels.ids)


def make(script: Rehearsal, labels: Labels | None, target: Basis) -> None:
    """Arrive at these labels, if need be by listing each class's cells."""
    if derive(script, labels, target):
        return
    assert labels, "Having none needs no table."
    script.section("Classes. No steps lead to just these, so their cells are in the table.")
    classes = {
        name: script.cells(name, labels.codes == code) for code, name in enumerate(labels.classes)
    }
    script.call("set_labels", classes, labels.name, clustered=labels.derived)
    _set_looks(script, labels)


def derive(script: Rehearsal, labels: Labels | None, target: Basis) -> bool:
    """Try to arrive at these labels from what they were first made of."""
    script.section("Classes")
    if labels is None:
        if script.state.labels:
            script.call("use_labels", None)
        return True
    if script.labels_are_stated and alike(script.state.labels, labels):
        return True
    if labels.confidence and script.attempt(partial(_predict, script, labels, target)):
        script.labels_are_stated = True
        return True
    for start in _starts(script, labels, target):
        if script.attempt(partial(_edit_from, script, start, labels)):
            script.labels_are_stated = True
            return True
    return False


def cluster(script: Rehearsal, settings: Clustering) -> None:
    name = "resolution" if settings.algorithm == "leiden" else "n_clusters"
    fineness = {name: getattr(settings, name)}
    script.work.cluster(**fineness)
    script.write("work.cluster", **fineness, expect=sizes_in_use(script.context))


def _predict(script: Rehearsal, labels: Labels, target: Basis) -> bool:
    """Make the labels as they were before some cells got their neighbours' class, and go on."""
    assert labels.confidence
    was_predicted = unpack(labels.confidence) >= 0
    known = labels.with_codes(np.where(was_predicted, UNLABELLED, labels.codes))
    make(script, known.but(confidence=None, name=labels.name.removesuffix(PREDICTED)), target)
    script.call("predict_labels")
    return alike(script.state.labels, labels)


def _starts(script: Rehearsal, labels: Labels, target: Basis) -> Iterator[Callable[[], object]]:
    """List the calls that these labels may have begun with. Each may turn out to be wrong."""
    state = script.state
    if script.labels_are_stated and _are_related(state.labels, labels):
        yield lambda: None
    for own in state.own_labels if script.labels_are_stated else ():
        if alike(own, labels):
            yield partial(script.call, "use_labels", own.name)
    if is_of_gates(labels):
        yield partial(script.call, "use_gates_as_labels")
    if labels.name.startswith(PHASES_NAME):
        yield partial(script.call, "cell_cycle", divisions=target.divisions, as_labels=True)
    if labels.clustering and not state.subset:
        yield partial(cluster, script, labels.clustering)
    if labels.sub_clustering and state.subset:
        yield partial(cluster, script, labels.sub_clustering)
    columns = _columns(script, labels)
    for own in columns:
        if _are_related(own, labels):
            yield partial(script.call, "use_labels", own.name)
    if labels.sub_clustering and not state.subset:
        earlier = [own for own in (*target.own_labels, *columns) if _is_divided_by(own, labels)]
        earlier.sort(key=lambda own: -len(_kept_whole(own, labels)))
        for parent in earlier[:_MOST_PARENTS_TRIED]:
            yield partial(_sub_cluster, script, parent, labels, target)


def _columns(script: Rehearsal, labels: Labels) -> list[Labels]:
    source = script.state.source
    data_set = script.context.need(dataset(source))
    names = dict.fromkeys([*filter(None, [labels.column]), *data_set.label_columns])
    return [
        script.context.need(column(source, name)) for name in names if name in data_set.adata.obs
    ]


def _are_related(one: Labels | None, other: Labels) -> bool:
    """A class's id comes from what made it, and lasts through every edit."""
    return one is not None and not set(one.ids).isdisjoint(other.ids)


def _kept_whole(parent: Labels, labels: Labels) -> list[str]:
    """Name the parent's classes that are still classes, under the same names."""
    return [
        name
        for code, name in enumerate(parent.classes)
        if name in labels.classes
        and np.array_equal(parent.codes == code, labels.codes == labels.classes.index(name))
    ]


def _is_divided_by(parent: Labels, labels: Labels) -> bool:
    is_other = not _are_related(parent, labels)
    return is_other and 0 < len(_kept_whole(parent, labels)) < len(parent.classes)


def _sub_cluster(script: Rehearsal, parent: Labels, labels: Labels, target: Basis) -> None:
    assert labels.sub_clustering
    others = [own for own in target.own_labels if own not in (parent, labels)]
    make(script, parent.but(hidden=()), target.but(own_labels=others))
    kept = _kept_whole(parent, labels)
    script.call("re_embed", *(name for name in parent.classes if name not in kept))
    cluster(script, labels.sub_clustering)
    _rename(script, labels)
    script.call("use_all_cells")


def _edit_from(script: Rehearsal, start: Callable[[], object], labels: Labels) -> bool:
    start()
    if not (is_of_gates(labels) or _are_related(script.state.labels, labels)):
        return alike(script.state.labels, labels)
    _split(script, labels)
    _rename(script, labels)
    for code, name in enumerate(labels.classes):
        now = script.state.required_labels()
        missing = labels.codes == code
        if name in now.classes:
            missing &= now.codes != now.classes.index(name)
        if missing.any():
            script.call("name_cells", script.cells(name, missing), name)
    _set_looks(script, labels)
    return alike(script.state.labels, labels)


def _split(script: Rehearsal, labels: Labels) -> None:
    """Split each class whose cells ended in several, if its own parts are how they were divided."""

    def splits_cleanly(name: str) -> bool:
        before = len(_mixed(script, labels))
        script.call("split", name)
        return len(_mixed(script, labels)) < before

    for name in _mixed(script, labels):
        script.attempt(partial(splits_cleanly, name))


def _mixed(script: Rehearsal, labels: Labels) -> list[str]:
    """Name the classes whose cells in use are to end in more than one."""
    now = script.state.required_labels()
    rows = script.context.need(features(script.state.data)).rows
    return [
        name
        for code, name in enumerate(now.classes)
        if len(np.unique(labels.codes[rows][now.codes[rows] == code])) > 1
    ]


def _rename(script: Rehearsal, labels: Labels) -> None:
    """Give each class its final name, or that of the class that most of its cells went to."""
    now = script.state.required_labels()
    heirs = {}
    for code, (class_id, name) in enumerate(zip(now.ids, now.classes, strict=True)):
        if class_id in labels.ids and not is_of_gates(labels):
            heirs[name] = labels.code_of(class_id)
        else:
            heirs[name] = int(np.bincount(labels.codes[now.codes == code] + 1).argmax()) - 1
    if unlabelled := [name for name, heir in heirs.items() if heir == UNLABELLED]:
        script.call("unlabel", *unlabelled)
    names = {
        name: labels.classes[heir]
        for name, heir in heirs.items()
        if heir != UNLABELLED and not _was_drawn(labels, heir, now)
    }
    if changed := {old: new for old, new in names.items() if old != new}:
        script.call("rename", changed)


def _was_drawn(labels: Labels, code: int, now: Labels) -> bool:
    """Tell whether a class is new, and cuts across the present ones, as a lasso would."""
    cells = labels.codes == code
    is_whole = np.array_equal(np.isin(now.codes, np.unique(now.codes[cells])), cells)
    return labels.ids[code] not in now.ids and not is_whole


def _set_looks(script: Rehearsal, labels: Labels) -> None:
    if script.state.required_labels().classes != labels.classes:
        script.call("reorder", list(labels.classes))
    now = script.state.required_labels()
    colours = dict(zip(now.classes, now.colours, strict=True))
    wanted = zip(labels.classes, labels.colours, strict=True)
    if changed := {name: colour for name, colour in wanted if colours[name] != colour}:
        script.call("recolour", changed)
    if now.derived != labels.derived:
        script.call("mark_as_clustered", labels.derived)
