"""New labels from old ones, from a selection, or from the features. Each gives the next state."""

from collections.abc import Mapping

import numpy as np

from sciviz_dash.analysis.clustering import subset_note
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.dataset.labels import (
    UNLABELLED,
    Clustering,
    Labels,
    from_codes,
    spare_colours,
    unused_name,
)
from sciviz_dash.errors import UserError
from sciviz_dash.queries.cell_types import class_parts
from sciviz_dash.queries.data import dataset, features, selected
from sciviz_dash.queries.findings import clusters, predictions
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import View
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session.state import State

PREDICTED = " (predicted)"


def over_file(results: Results, state: State, rows: np.ndarray) -> np.ndarray:
    """Rows of the features (numbers or a mask) as a mask over the file's cells."""
    mask = np.zeros(results.need(dataset(state.source)).adata.n_obs, dtype=bool)
    mask[results.need(features(state.data)).rows[rows]] = True
    return mask


def selected_cells(results: Results, state: State) -> np.ndarray:
    """Give the selection as a mask over the file, with filtered cells but no hidden ones."""
    data = state.data
    if state.selection is None or results.need(selected(data, state.selection)) is None:
        raise UserError("Select some cells first.")
    mask = unpack_mask(state.selection)
    return mask if data.cells is None else mask & unpack_mask(data.cells)


def with_edited_labels(results: Results, state: State, labels: Labels) -> State:
    """Put edited labels in use.

    The first edit makes a copy under a new name, so that the original is never overwritten.
    """
    if labels == state.labels:
        return state
    if not labels.edited:
        name = _free_name(results, state, f"{labels.name} (edited)")
        labels = labels.but(name=name, edited=True, column=None)
    return state.with_labels(labels).but(colouring=BY_LABELS)


def with_selection_named(results: Results, state: State, name: str) -> State:
    cells = selected_cells(results, state)
    labels = state.labels
    if labels is None:
        nobody = np.full(len(cells), UNLABELLED)
        labels = from_codes(_free_name(results, state, "My labels"), [], nobody).but(edited=True)
    return with_edited_labels(results, state, labels.with_class(name, cells)).but(selection=None)


def with_clusters(
    results: Results, state: State, settings: Clustering, within: View | None
) -> State:
    """Cluster the cells on screen, in the features or `within` a picture. Others keep theirs."""
    cluster_codes = results.need(clusters(state.data_to_cluster, within, settings))
    obs = results.need(dataset(state.source)).adata.obs
    rows = results.need(features(state.data)).rows
    prefix = "Cluster"
    others = from_codes("", [], np.full(len(obs), UNLABELLED))
    if state.data.cells and state.labels:
        prefix = "Sub-cluster"
        outside = state.labels.codes.copy()
        outside[rows] = UNLABELLED
        others = state.labels.with_codes(outside)
    classes = list(others.classes)
    codes = others.codes.astype(int)
    codes[rows] = len(classes) + cluster_codes
    for number in range(cluster_codes.max() + 1):
        classes.append(unused_name(f"{prefix} {number + 1}", classes, "."))
    # The same name each time, so that trying another resolution replaces the last try.
    name = unused_name(f"{prefix}s", list(obs.columns))
    colours = (*others.colours, *spare_colours(others.colours, cluster_codes.max() + 1))
    labels = from_codes(name, classes, codes, colours).but(derived=True, hidden=others.hidden)
    labels = labels.but(note=subset_note(settings, len(rows)))
    of_some_cells = state.data.cells is not None
    labels = (
        labels.but(sub_clustering=settings) if of_some_cells else labels.but(clustering=settings)
    )
    return state.with_labels(labels).but(colouring=BY_LABELS, selection=None)


def with_class_split(results: Results, state: State, class_id: str) -> State:
    """Split a class by clustering its cells.

    Its parts take its place in the order. Its cells that are not in use keep the old class.
    """
    labels = state.required_labels()
    code = labels.code_of(class_id)
    rows, parts = results.need(class_parts(state.data_to_cluster, labels.packed, code))
    name = labels.classes[code]
    joint = "." if name[-1].isdigit() else " "
    for part in range(parts.max() + 1):
        cells = over_file(results, state, rows[parts == part])
        part_name = unused_name(f"{name}{joint}{part + 1}", labels.classes, ".")
        labels = labels.with_class(part_name, cells)
        made = labels.classes.index(part_name)
        labels = labels.with_class_moved(labels.ids[made], code + part - made)
    labels = labels.but(note=subset_note(Clustering(), len(rows)) or labels.note)
    return with_edited_labels(results, state, labels)


def with_classes_named(results: Results, state: State, names: Mapping[str, str]) -> State:
    """Rename classes by id, all at once, so that two can swap. Those of one name merge."""
    labels = state.required_labels()
    by_code = {labels.code_of(class_id): name for class_id, name in names.items()}
    classes = [by_code.get(code, name) for code, name in enumerate(labels.classes)]
    first_of_name = np.array([*map(classes.index, classes), UNLABELLED])
    # Cells that were in view stay in view, even if they join a hidden class.
    hidden = [code for code in labels.hidden if classes.count(classes[code]) == 1]
    named = labels.but(classes=classes, hidden=hidden).with_codes(first_of_name[labels.codes])
    return with_edited_labels(results, state, named)


def with_predictions(results: Results, state: State) -> State:
    """Give each unlabelled cell its neighbours' class in the features, with their agreement."""
    labels = state.required_labels()
    predicted, agreement = results.need(predictions(state.data, labels.packed))
    rows = results.need(features(state.data)).rows
    codes = labels.codes.copy()
    codes[rows] = predicted
    percent = np.full(len(codes), -1)
    percent[rows] = np.nan_to_num(100 * agreement, nan=-1).round()
    name = _free_name(results, state, labels.name + PREDICTED)
    filled = labels.with_codes(codes).but(name=name, derived=True, confidence=pack(percent))
    return state.with_labels(filled.but(clustering=None, sub_clustering=None))


def _free_name(results: Results, state: State, wanted: str) -> str:
    columns = results.need(dataset(state.source)).adata.obs.columns
    return unused_name(wanted, [*columns, *(labels.name for labels in state.own_labels)])
