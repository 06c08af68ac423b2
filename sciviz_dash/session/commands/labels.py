"""Choosing, making and editing labels."""

from typing import Literal

import numpy as np

from sciviz_dash.basis.basis import Compared
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.dataset.labels import (
    UNLABELLED,
    Labels,
    from_codes,
    ordered_palette,
    palette,
    unused_name,
)
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.queries.findings import cell_cycle
from sciviz_dash.session import edits
from sciviz_dash.session.commands.gating import is_gate, with_selection_gated
from sciviz_dash.session.narrowing import classes_to_divide
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn, command

PHASES_NAME = "Cycle phase"
# The words that offer `predict_labels`.
NEIGHBOURS_CLASS = "Give them their neighbours' label"


@command("work")
def use_column(turn: Turn, name: str | None) -> State:
    labels = None if name is None else turn.need(column(turn.state.source, name))
    return _using(turn.state, labels)


@command("work")
def use_own_labels(turn: Turn, name: str) -> State:
    for labels in turn.state.own_labels:
        if labels.name == name:
            return _using(turn.state, labels)
    raise UserError(f"There are no longer labels “{name}”.")


@command("work")
def compare_within(turn: Turn, populations: Compared) -> State:
    """Choose what Compare divides the cells into. The other views keep their labels."""
    return turn.state.but(compare_within=populations)


@command("selection")
def name_selection(turn: Turn, name: str) -> State:
    if is_gate(turn):
        return with_selection_gated(turn, name)
    return edits.with_selection_named(turn, turn.state, name)


@command("work")
def rename_class(turn: Turn, class_id: str, name: str) -> State:
    renamed = turn.state.required_labels().renamed(class_id, name)
    return edits.with_edited_labels(turn, turn.state, renamed)


@command("work")
def unlabel_class(turn: Turn, class_id: str) -> State:
    """Make a class's cells unlabelled, as suits one such as “NA” that stands for having none."""
    labels = turn.state.required_labels()
    if len(labels.classes) == 1:
        raise UserError("That is the only group. Choose “No labels” instead.")
    codes = np.where(labels.codes == labels.code_of(class_id), UNLABELLED, labels.codes)
    return edits.with_edited_labels(turn, turn.state, labels.with_codes(codes))


@command("work")
def recolour_class(turn: Turn, class_id: str, colour: str) -> State:
    recoloured = turn.state.required_labels().recoloured(class_id, colour)
    return edits.with_edited_labels(turn, turn.state, recoloured)


@command("work")
def move_class(turn: Turn, class_id: str, places: int) -> State:
    moved = turn.state.required_labels().with_class_moved(class_id, places)
    return edits.with_edited_labels(turn, turn.state, moved)


@command("work")
def colour_classes_in_order(turn: Turn, wanted: bool) -> State:
    labels = turn.state.required_labels()
    colours = (ordered_palette if wanted else palette)(len(labels.classes))
    return edits.with_edited_labels(turn, turn.state, labels.but(colours=colours))


@command("work")
def show_class(turn: Turn, class_id: str, shown: bool) -> State:
    labels = turn.state.required_labels()
    code = labels.code_of(class_id)
    hidden = set(labels.hidden) - {code} if shown else {*labels.hidden, code}
    if np.count_nonzero(~np.isin(labels.codes, list(hidden))) < 3:
        raise UserError("Hiding that group would leave nothing to draw.")
    return turn.state.with_labels(labels.but(hidden=sorted(hidden)))


@command("work")
def show_all_classes(turn: Turn) -> State:
    return turn.state.with_labels(turn.state.required_labels().but(hidden=()))


@command("work")
def mark_as_clustered(turn: Turn, clustered: bool) -> State:
    return turn.state.with_labels(turn.state.required_labels().but(derived=clustered))


@command("work")
def hold_out_whole(turn: Turn, name: str | None) -> State:
    """Make verdicts hold out whole groups of a column, or for None the study's donors."""
    return turn.state.but(check=turn.state.check.but(groups=name, cells=False))


@command("work")
def hold_out_cells(turn: Turn) -> State:
    return turn.state.but(check=turn.state.check.but(groups=None, cells=True))


@command("work")
def set_folds(turn: Turn, count: int | None) -> State:
    return turn.state.but(check=turn.state.check.with_entry("n_folds", count))


@command("screen")
def choose_clustering(turn: Turn, algorithm: Literal["leiden", "kmeans"]) -> None:
    turn.show(clustering=turn.screen.clustering.but(algorithm=algorithm))


@command("work", "Clustering")
def find_clusters(turn: Turn, fineness: float | str | None) -> None:
    """Cluster the cells on screen, and use the clusters as labels.

    `fineness` is the resolution or the number of clusters; None keeps the last.
    """
    settings = turn.screen.clustering
    if fineness is not None:
        name = "resolution" if settings.algorithm == "leiden" else "n_clusters"
        settings = settings.with_entry(name, fineness)
    on = turn.screen.cluster_on
    within = None if on is None else turn.views.get(on)
    turn.commit(edits.with_clusters(turn, classes_to_divide(turn.state), settings, within))
    turn.show(clustering=settings.but(algorithm=turn.tab.screen.clustering.algorithm))


@command("selection", "Predicting")
def predict_labels(turn: Turn) -> State:
    return edits.with_predictions(turn, turn.state)


@command("work")
def use_phases_as_labels(turn: Turn) -> State:
    state = turn.state
    cycle = turn.need(cell_cycle(turn.data, state.gene_sets, state.divisions))
    obs = turn.need(dataset(state.source)).adata.obs
    codes = np.full(len(obs), UNLABELLED)
    codes[turn.need(features(turn.data)).rows] = cycle.phase
    labels = from_codes(unused_name(PHASES_NAME, list(obs)), list(cycle.scores), codes)
    return state.with_labels(labels.but(derived=True)).but(colouring=BY_LABELS)


def _using(state: State, labels: Labels | None) -> State:
    return state.but(labels=labels, colouring=BY_LABELS, compare_within="classes")
