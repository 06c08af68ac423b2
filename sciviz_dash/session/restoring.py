"""Checking stored work against its data, before it is opened."""

import numpy as np

from sciviz_dash.dataset.dataset import ids_as_text, ids_from_text
from sciviz_dash.dataset.labels import UNLABELLED, Labels
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.query import Results, Solving, query
from sciviz_dash.queries.views import File, Source
from sciviz_dash.records import pack, unpack
from sciviz_dash.session.document import Document
from sciviz_dash.session.opening import in_study
from sciviz_dash.session.realigning import realigned
from sciviz_dash.session.state import State
from sciviz_dash.session.upgrades import changed_results
from sciviz_dash.session.uploads import Uploads

_MISMATCH = "This work's labels and selections do not match its cells."


@query("data", shelf=None)
def intact(solver: Solving, source: Source, files: tuple[File, ...]) -> None:
    """Check that this user has every file, unchanged. A cached result would prove neither."""
    solver.run.progress(0, "Checking the files")
    for file in files:
        solver.locate(file)


def restored(results: Results, document: Document, uploads: Uploads) -> tuple[State, list[str]]:
    """Give a document's state once it fits its data, and what the user must be told of it."""
    state = document.state
    results.need(intact(state.source, tuple(state.files)))
    data_set = results.need(dataset(state.source))
    moved = None
    # Work of format 1 may have no digest, and gains one.
    if state.cell_ids not in (None, data_set.cell_ids):
        state, about_cells = on_the_cells_now_read(results, state, uploads, _MISMATCH)
        moved = f"This release reads your data differently. {about_cells}"
    if not _is_whole(state, data_set.adata.n_obs):
        raise UserError(_MISMATCH)
    results.need(_keep_cell_ids(state.source, uploads))
    state = state.but(cell_ids=data_set.cell_ids, labels=in_study(state.labels, data_set))
    state = state.keeping_columns(data_set.adata.obs.columns)
    changed = changed_results(results, state, document.saved_format)
    return state, [words for words in (moved, changed) if words]


@query("data", shelf=None)
def _keep_cell_ids(solver: Solving, source: Source, uploads: Uploads) -> None:
    if source.files:
        text = ids_as_text(solver.need(dataset(source)).adata.obs_names)
        uploads.keep_cell_ids(source.files[0], text)


def on_the_cells_now_read(
    results: Results, state: State, uploads: Uploads, refusal: str
) -> tuple[State, str]:
    """Move the work by cell id, and say how the cells differ."""
    files = state.source.files
    text = uploads.cell_ids(files[0], str(state.cell_ids)) if files else None
    data_set = results.need(dataset(state.source))
    moved = realigned(state, ids_from_text(text), data_set) if text else None
    if moved is None:
        raise UserError(refusal)
    state, words = moved
    return with_labels_read_again(results, state), words


def with_labels_read_again(results: Results, state: State) -> State:
    """Read labels that are a column of the file afresh. If it is gone, they become the user's."""
    labels = state.labels
    if labels is None or labels.column is None:
        return state
    if labels.column not in results.need(dataset(state.source)).label_columns:
        return state.with_labels(labels.but(column=None))
    fresh = results.need(column(state.source, labels.column))
    has_same_classes = set(fresh.classes) == set(labels.classes)
    if not has_same_classes:
        return state.but(labels=fresh)
    # The user may have put the classes in another order.
    own_codes = np.array([*map(labels.classes.index, fresh.classes), UNLABELLED])
    return state.but(labels=labels.but(packed=pack(own_codes[fresh.codes])))


def _is_whole(state: State, n_cells: int) -> bool:
    """Tell whether every mask has a value for each cell, and every class a name and a colour."""
    label_sets: list[Labels] = [
        *filter(None, (state.labels, state.labels_aside, *state.own_labels))
    ]
    per_cell = [state.subset, state.selection, *(labels.packed for labels in label_sets)]
    per_cell += [mask for card in state.cards for mask in (card.fitted, card.searched)]
    per_cell += [mask for gate in state.gates for mask in (gate.inside, gate.unseen)]
    return all(len(unpack(packed)) == n_cells for packed in per_cell if packed) and all(
        labels.codes.max() < len(labels.classes) == len(labels.colours) == len(labels.ids)
        for labels in label_sets
    )
