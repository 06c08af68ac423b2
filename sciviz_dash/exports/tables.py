"""Results as tables. Each covers every cell, whatever subset is drawn."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.analysis.scores import SCORES
from sciviz_dash.basis.markers import selection_markers
from sciviz_dash.dataset import gates
from sciviz_dash.dataset.dataset import annotated
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.errors import UserError
from sciviz_dash.exports import cell_types, comparisons, marker_panel, pathways, response
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import dataset, features, projected, selected
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import View
from sciviz_dash.records import unpack, unpack_mask
from sciviz_dash.session import edits
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State

Table = Literal[
    "cells",
    "selection",
    "markers",
    "classes",
    "class markers",
    "loadings",
    "scores",
    "second file",
    "samples",
    "quality",
    "abundance",
    "changes",
    "pathways",
    "gates",
    "panel",
    "response",
]


def cells(context: Context) -> pd.DataFrame:
    """Labels, the selection and every card's coordinates."""
    table = additions(context)
    labels = context.state.labels
    if labels and labels.name not in table:
        table.insert(0, labels.name, labels.as_categorical())
    rows = context.need(features(context.data)).rows
    for key, (view, fitted) in _drawn(context).items():
        _add_axes(table, key, view, spread(fitted.coordinates, rows, len(table)))
    return table.rename_axis("cell")


def selection(context: Context) -> pd.DataFrame:
    return cells(context)[edits.selected_cells(context, context.state)]


def markers(context: Context) -> pd.DataFrame:
    """Rank the features of the selection."""
    return selection_markers(context, context.screen.versus)


def loadings(context: Context) -> pd.DataFrame:
    table = pd.DataFrame(index=context.need(features(context.data)).names.rename("feature"))
    for key, (view, fitted) in _drawn(context).items():
        if view.entry.offers(Loadings):
            for axis, name in zip(view.axes, fitted.axis_names, strict=True):
                table[f"{key} {name}"] = fitted.extra(Loadings).weights[:, axis]
    if table.columns.empty:
        raise UserError("No card has loadings. HSS-LDA, tPCA and PCA do.")
    return table


def scores(context: Context) -> pd.DataFrame:
    labels = context.state.labels
    columns: dict[str, dict[str, float]] = {}
    for card in context.state.cards:
        view = context.views[card.id]
        scored = context.get(findings.scores(view, context.state.packed_labels))
        if not isinstance(scored, Ready):
            continue
        column = columns[unused_name(view.column_name, list(columns), "_")] = {}
        if labels and not labels.derived:
            verdict = context.get(context.state.verdict_on(card))
            if isinstance(verdict, Ready):
                column["Held-out accuracy"] = verdict.value.accuracy.value
                column["Held-out accuracy on full features"] = verdict.value.full_accuracy.value
                column["Chance"] = verdict.value.chance
        for name, value in scored.value.items():
            column[SCORES[name].name] = np.nan if isinstance(value, str) else value
    return pd.DataFrame(columns).rename_axis("score")


def second_file(context: Context) -> pd.DataFrame:
    source = context.state.second_file
    if source is None:
        raise UserError("No second file is placed.")
    table = context.need(dataset(source)).adata.obs.copy()
    rows = context.need(projected(context.data, source)).rows
    for key, (view, fitted) in _drawn(context).items():
        if fitted.second_file is not None:
            _add_axes(table, key, view, spread(fitted.second_file, rows, len(table)))
    return table.rename_axis("cell")


TABLES: dict[Table, tuple[str, Callable[[Context], pd.DataFrame]]] = {
    "cells": ("Coordinates and labels", cells),
    "selection": ("Selected cells", selection),
    "markers": ("Markers", markers),
    "classes": ("Summary of each group", cell_types.classes),
    "class markers": ("Markers of every group", cell_types.all_markers),
    "loadings": ("Loadings", loadings),
    "scores": ("Scores", scores),
    "second file": ("Second file's cells", second_file),
    "samples": ("Samples", comparisons.samples),
    "quality": ("Quality", comparisons.quality),
    "abundance": ("Proportions by condition", comparisons.abundance),
    "changes": ("Changes by condition", comparisons.changes),
    "pathways": ("Pathways", pathways.table),
    "gates": ("Gates by sample", comparisons.gates),
    "panel": ("Panel of markers", marker_panel.table),
    "response": ("Response of each group", response.table),
}


def with_columns(adata: AnnData, state: State, columns: Mapping[str, pd.Series]) -> AnnData:
    """Add columns to a copy of the data, which shares its matrices.

    The user's labels bring their colours and their origin.
    """
    obs = adata.obs.copy()
    uns = dict(adata.uns)
    derived = uns["sciviz_derived_labels"] = list(uns.get("sciviz_derived_labels", ()))
    own = {labels.name: labels for labels in state.own_labels}
    if state.labels and state.labels.column:
        uns["sciviz_labels"] = state.labels.column  # The file reopens on these.
    for wanted, column in columns.items():
        # HDF5 would take a slash for a folder.
        name = unused_name(wanted.replace("/", "_"), list(obs.columns))
        obs[name] = column.array
        if state.labels and wanted == state.labels.name:
            uns["sciviz_labels"] = name
        if labels := own.get(wanted):
            uns[f"{name}_colors"] = list(labels.colours)
            if labels.derived:
                derived.append(name)
    return annotated(adata, obs, uns)


def own_labels(state: State, cell_ids: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(index=cell_ids)
    for labels in state.own_labels:
        table[labels.name] = labels.as_categorical()
        if labels.confidence:
            percent = unpack(labels.confidence)
            table[f"{labels.name} confidence"] = np.where(percent < 0, np.nan, percent / 100)
    for gate_id, title in gates.titles(state.gates).items():
        table[f"in gate {title}"] = unpack_mask(gates.populations(state.gates)[gate_id])
    return table


def additions(context: Context) -> pd.DataFrame:
    """What the user has added to each of the file's cells."""
    state = context.state
    table = own_labels(state, context.need(dataset(state.source)).adata.obs_names)
    if context.need(selected(context.data, state.selection)) is not None:
        table["selected"] = edits.selected_cells(context, state)
    if state.colouring.kind == "pseudotime" or context.screen.detail == "cycle":
        cycle = context.get(findings.cell_cycle(context.data, state.gene_sets, state.divisions))
        if isinstance(cycle, Ready):
            rows = context.need(features(context.data)).rows
            for name, values in cycle.value.scores.assign(pseudotime=cycle.value.angle).items():
                table[f"cycle {name}"] = spread(values.to_numpy(), rows, len(table))
    return table


def _drawn(context: Context) -> dict[str, tuple[View, Picture]]:
    """The cards by a unique key, without those that show an error."""
    drawn: dict[str, tuple[View, Picture]] = {}
    for view in context.views.values():
        if isinstance(answer := context.get(picture(view)), Ready):
            drawn[unused_name(view.column_name, list(drawn), "_")] = (view, answer.value)
    return drawn


def spread(values: np.ndarray, rows: np.ndarray, n_cells: int) -> np.ndarray:
    """Values for some rows of the file as values for all, with NaN for the cells left out."""
    whole = np.full((n_cells, *values.shape[1:]), np.nan, dtype=np.float32)
    whole[rows] = values
    return whole


def _add_axes(table: pd.DataFrame, key: str, view: View, coordinates: np.ndarray) -> None:
    for axis, values in zip(view.axes, coordinates.T, strict=False):
        table[unused_name(f"{key}_{axis + 1}", list(table.columns))] = values
