"""Results as tables and as h5ad. Each covers every cell, whatever subset is drawn."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.analysis.scores import SCORES
from sciviz_dash.dataset.labels import Labels, unused_name
from sciviz_dash.records import unpack, unpack_mask
from sciviz_dash.workspace.pipeline import Picture
from sciviz_dash.workspace.scene import NotReady, Scene
from sciviz_dash.workspace.storage import atomically
from sciviz_dash.workspace.views import View

_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?\d+\.?\d*$)"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import pyarrow
    from pyarrow import compute, csv

    table = table.reset_index(allow_duplicates=True)
    columns = [pyarrow.array(_inert(column), from_pandas=True) for _, column in table.items()]
    names = _inert(table.columns.to_series().astype(str)).tolist()
    texts = [pyarrow.array(names), *(c for c in columns if pyarrow.types.is_string(c.type))]
    plain = all(compute.all(compute.string_is_ascii(text), min_count=0).as_py() for text in texts)
    with atomically(path) as temporary, temporary.open("wb") as target:
        # Without this mark Excel garbles accents; with it, some scripts misread the first name.
        target.write(b"" if plain else "\ufeff".encode())
        csv.write_csv(pyarrow.table(columns, names=names), target)


def write_h5ad(adata: AnnData, path: Path) -> None:
    import anndata

    with (
        atomically(path) as temporary,
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        adata.write_h5ad(temporary, convert_strings_to_categoricals=False)


def spread(values: np.ndarray, rows: np.ndarray, n_cells: int) -> np.ndarray:
    """Values for some rows of the file as values for all, with NaN for the cells left out."""
    whole = np.full((n_cells, *values.shape[1:]), np.nan, dtype=np.float32)
    whole[rows] = values
    return whole


def coordinates_table(
    obs: pd.DataFrame, rows: np.ndarray, pictures: dict[str, Picture]
) -> pd.DataFrame:
    table = obs.rename_axis("cell")
    for key, picture in pictures.items():
        for axis, values in enumerate(spread(picture.coordinates, rows, len(obs)).T):
            table[unused_name(f"{key}_{axis + 1}", list(table.columns))] = values
    return table


def annotated(
    adata: AnnData,
    rows: np.ndarray,
    pictures: dict[View, Picture],
    additions: pd.DataFrame,
    label_sets: tuple[Labels, ...] = (),
) -> AnnData:
    """The data with its results added. Nothing in it is overwritten, and no matrix is copied."""
    obs, obsm, uns = adata.obs.copy(), dict(adata.obsm), dict(adata.uns)
    derived = list(uns.get("sciviz_derived_labels", ()))
    by_name = {labels.name: labels for labels in label_sets}
    for column in additions:
        name = unused_name(str(column).replace("/", "_"), list(obs.columns))
        obs[name] = additions[column].array
        if labels := by_name.get(column):
            uns[f"{name}_colors"] = list(labels.colours)
            derived += [name] * labels.derived
    uns["sciviz_derived_labels"] = derived
    uns["sciviz_views"] = dict(uns.get("sciviz_views", {}))
    for view, picture in pictures.items():
        key = unused_name(f"X_{view.method}", list(obsm), "_")
        obsm[key] = spread(picture.coordinates, rows, adata.n_obs)
        uns["sciviz_views"][key] = {
            "method": view.method,
            "parameters": {name: np.asarray(value).tolist() for name, value in view.settings},
            "seed": view.seed,
            "preprocessing": view.data.recipe.model_dump(mode="json"),
        }
    shared = {name: dict(getattr(adata, name)) for name in ("layers", "varm", "obsp", "varp")}
    raw = adata.raw and {"X": adata.raw.X, "var": adata.raw.var.copy()}
    return AnnData(adata.X, obs, adata.var.copy(), uns, obsm=obsm, raw=raw, **shared)


def dataset(scene: Scene) -> AnnData:
    pictures = {view: scene.picture(view) for view in _drawn(scene).values()}
    additions, own = _additions(scene), scene.state.own_labels
    return annotated(scene.adata, scene.features.rows, pictures, additions, own)


def cells(scene: Scene) -> pd.DataFrame:
    """Labels, the selection and every card's coordinates."""
    obs = _additions(scene)
    if scene.labels and scene.labels.name not in obs:
        obs.insert(0, scene.labels.name, scene.labels.as_categorical())
    pictures = {key: scene.picture(view) for key, view in _drawn(scene).items()}
    return coordinates_table(obs, scene.features.rows, pictures)


def selection(scene: Scene) -> pd.DataFrame:
    if scene.selected is None:
        raise ValueError("No cells are selected.")
    return cells(scene)[scene.over_file(scene.selected)]


def guests(scene: Scene) -> pd.DataFrame:
    if scene.state.guest is None:
        raise ValueError("No second file is projected.")
    obs = scene.result(scene.findings.adata, scene.state.guest).obs.copy()
    placed = {key: scene.picture(view) for key, view in _drawn(scene).items()}
    pictures = {
        key: Picture(picture.guests, picture.fitted, picture.axis_names)
        for key, picture in placed.items()
        if picture.guests is not None
    }
    return coordinates_table(obs, scene.projected().rows, pictures)


def loadings(scene: Scene) -> pd.DataFrame:
    table = pd.DataFrame(index=scene.features.names.rename("feature"))
    for key, view in _drawn(scene).items():
        picture = scene.picture(view)
        if "loadings_" in picture.facts:
            for axis, name in zip(view.axes, picture.axis_names, strict=True):
                table[f"{key} {name}"] = picture.facts["loadings_"][:, axis]
    if table.columns.empty:
        raise ValueError("No card has loadings. HSS-LDA, tPCA and PCA do.")
    return table


def scores(scene: Scene) -> pd.DataFrame:
    columns = {}
    for key, view in _drawn(scene).items():
        index = scene.views.index(view)
        column: dict[str, Any] = {}
        if scene.labels and not scene.labels.derived and len(np.unique(scene.y[scene.y >= 0])) > 1:
            verdict = scene.verdict(index)
            column["Held-out accuracy"] = verdict.accuracy.value
            column["Held-out accuracy on full features"] = verdict.full_accuracy.value
            column["Chance"] = verdict.chance
        for name, value in scene.scores(index).items():
            column[SCORES[name].name] = np.nan if isinstance(value, str) else value
        columns[key] = column
    return pd.DataFrame(columns).rename_axis("score")


TABLES: dict[str, tuple[str, Callable[[Scene], pd.DataFrame]]] = {
    "cells": ("Coordinates and labels", cells),
    "selection": ("Selected cells", selection),
    "markers": ("Markers", Scene.markers),
    "loadings": ("Loadings", loadings),
    "scores": ("Scores", scores),
    "projected": ("Second file's cells", guests),
}


def _drawn(scene: Scene) -> dict[str, View]:
    """The cards by a unique key, without those that show an error."""
    views: dict[str, View] = {}
    for view in scene.views:
        if scene.picture_job(view).error is None:
            views[unused_name(view.method, list(views), "_")] = view
    return views


def _additions(scene: Scene) -> pd.DataFrame:
    """What the user has added to each of the file's cells."""
    state, table = scene.state, pd.DataFrame(index=scene.adata.obs_names)
    for labels in state.own_labels:
        table[labels.name] = labels.as_categorical()
        if labels.confidence:
            percent = unpack(labels.confidence)
            table[f"{labels.name} confidence"] = np.where(percent < 0, np.nan, percent / 100)
    if state.selection:
        table["selected"] = unpack_mask(state.selection)
    if state.colouring == "pseudotime" or scene.screen.tab == "cycle":
        try:
            cycle = scene.cell_cycle()
        except NotReady as waiting:
            if waiting.job.error is None:
                raise
        else:
            for name, values in cycle.scores.assign(pseudotime=cycle.angle).items():
                table[f"cycle {name}"] = spread(values.to_numpy(), scene.features.rows, len(table))
    return table


def _inert(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.astype("string[python]").str.replace(_FORMULA, "'", regex=True)
