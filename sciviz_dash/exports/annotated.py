"""The data with all that was computed of it, in the places where scanpy looks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash import __version__
from sciviz_dash.basis import study_settings
from sciviz_dash.dataset import gates
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.dataset.study import as_text
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.exports import comparisons, marker_panel, response, tables
from sciviz_dash.methods.extras import Elbow, Loadings
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import View
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.shown import chosen_class_picture, class_pictures

# The colour of a category that no cell has.
_NO_CELLS = "#999999"
# As `scanpy.pp.calculate_qc_metrics` and `scanpy.pp.scrublet` name them.
_MEASURES = {
    "min_counts": "total_counts",
    "min_genes": "n_genes_by_counts",
    "max_mito": "pct_counts_mt",
    "max_doublet": "doublet_score",
}


def everything(context: Context) -> AnnData:
    """Add the results to the data. Nothing in it is overwritten, and no matrix is copied."""
    state = context.state
    adata = context.need(dataset(state.source)).adata
    adata = tables.with_columns(adata, state, {**tables.additions(context), **_quality(context)})
    views = adata.uns["sciviz_views"] = dict(adata.uns.get("sciviz_views", {}))
    for view in _views_in_use(context):
        if isinstance(context.get(picture(view)), Ready):
            key = unused_name(f"X_{view.column_name}", list(adata.obsm), "_")
            views[key] = add_picture(context, view, adata, key)
    if labels := state.labels:
        _add_colours(adata, labels.column, labels.classes, labels.colours)
    record = {
        "version": __version__,
        "design": {role: name for role, name in context.need(dataset(state.source)).design if name},
        "preprocessing": state.recipe.model_dump(mode="json"),
        "steps": list(context.need(features(context.data)).steps),
        "left out": list(context.need(features(context.data)).left_out),
        "spaces": _add_spaces(context, adata),
        "gates": _outlines(context),
        **_results(context),
    }
    adata.uns[unused_name("sciviz_analysis", list(adata.uns), "_")] = record
    return adata


def add_picture(results: Results, view: View, adata: AnnData, key: str) -> dict[str, Any]:
    """Put a view's coordinates in `obsm`, and describe how they were made."""
    used = results.need(features(view.data))
    fitted = results.need(picture(view))
    adata.obsm[key] = tables.spread(fitted.coordinates, used.rows, adata.n_obs)
    about = {
        "method": view.method,
        "parameters": {name: np.asarray(value).tolist() for name, value in view.settings},
        "extends the paper": view.extension,
        "axes": list(fitted.axis_names),
        "seed": view.seed,
        "preprocessing": view.data.recipe.model_dump(mode="json"),
        "notes": list(fitted.notes),
    }
    if view.entry.offers(Loadings) and not view.links:
        weights = fitted.extra(Loadings).weights[:, list(view.axes)]
        about["loadings"] = pd.DataFrame(weights, used.names.rename("feature"), fitted.axis_names)
    if view.entry.offers(Elbow):
        about["markers"] = list(used.names[list(fitted.extra(Elbow).chosen)])
    return about


def _views_in_use(context: Context) -> list[View]:
    """List the pictures of the cards, of the Cell types view and of the figure's panels."""
    views = list(context.views.values())
    screen = context.screen
    if screen.task == "types" or screen.types_picture != Screen().types_picture:
        views.append(context.state.view(class_pictures(context)[chosen_class_picture(context)]))
    for panel in context.state.subfigures:
        scene, subject = panel.staged(context)
        if isinstance(subject, OfCard):
            views.append(scene.basis.view(subject.card))
    return list(dict.fromkeys(views))


def _quality(context: Context) -> dict[str, pd.Series]:
    """Give the measures of quality, and a mask of the cells in use if any are left out."""
    measures = study_settings.measures(context, waiting=True)
    columns = {_MEASURES[measure.setting]: pd.Series(measure.values) for measure in measures}
    n_cells = context.need(dataset(context.state.source)).adata.n_obs
    rows = context.need(features(context.data)).rows
    if len(rows) < n_cells:
        columns["in use"] = pd.Series(np.isin(np.arange(n_cells), rows))
    return columns


def _add_spaces(context: Context, adata: AnnData) -> dict[str, str]:
    """Add the components, before and after a batch correction. Say what each key holds."""
    data = context.data.but(recipe=context.state.recipe)
    plain = context.need(features(data.but(recipe=data.recipe.uncorrected)))
    final = context.need(features(data))
    name = "X_lsi" if data.recipe.kind == "peaks" else "X_pca"
    spaces = {name: plain} if data.recipe.n_pcs else {}
    if final.corrections:
        spaces[f"{name}_harmony" if spaces else "X_harmony"] = final
    described = {}
    for wanted, used in spaces.items():
        # The file, or a card of PCA, may have taken scanpy's name for it.
        free = f"{wanted}_sciviz" if wanted in adata.obsm else wanted
        key = unused_name(free, list(adata.obsm), "_")
        adata.obsm[key] = tables.spread(used.spaces.reduced, used.rows, adata.n_obs)
        described[key] = used.space_name
    return described


def _add_colours(
    adata: AnnData, column: str | None, classes: tuple[str, ...], colours: tuple[str, ...]
) -> None:
    """Give scanpy the colours of labels that are a column of the file, unless it has its own."""
    if column is None or f"{column}_colors" in adata.uns or adata.obs[column].dtype != "category":
        return
    by_class = dict(zip(classes, colours, strict=True))
    names = map(as_text, adata.obs[column].cat.categories)
    adata.uns[f"{column}_colors"] = [by_class.get(name, _NO_CELLS) for name in names]


def _outlines(context: Context) -> dict[str, dict[str, Any]]:
    """Describe the gates. They go by number, since HDF5 would take a slash for a folder."""
    all_gates = context.state.gates
    titles = gates.titles(all_gates)
    described: dict[str, dict[str, Any]] = {}
    for number, (gate, _) in enumerate(gates.as_tree(all_gates)):
        parent = "" if gate.parent is None else titles[gate.parent]
        about: dict[str, Any] = {"name": titles[gate.id], "parent": parent, "colour": gate.colour}
        if gate.outline:
            about["features"] = list(gate.outline.features)
            about["corners"] = np.array(gate.outline.corners)
        described[str(number)] = about
    return described


def _results(context: Context) -> dict[str, Any]:
    """Gather the tables that the work has, in forms that HDF5 can hold."""
    makers: dict[str, Callable[[Context], pd.DataFrame]] = {"samples": comparisons.samples}
    results: dict[str, Any] = {}
    if context.state.gates:
        makers["gates by sample"] = comparisons.gates
    if response.is_wanted(context):
        makers["response"] = response.table
    if context.state.marker_panel:
        makers["panel"] = marker_panel.table
    if context.screen.has_compared and (methods := comparisons.paragraph(context)):
        makers |= {"abundance": comparisons.abundance, "changes": comparisons.changes}
        results = {"conditions": list(study_settings.contrast(context).conditions)}
        results["methods"] = methods
    for name, make in makers.items():
        if isinstance(table := outcome(partial(make, context)), Ready):
            results[name] = _storable(table.value)
    return results


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index()
    names: list[str] = []
    for name in table.columns:
        names.append(unused_name(str(name).replace("/", "_"), names))
    table = table.set_axis(names, axis=1).infer_objects()
    texts = {
        name: column.fillna("").astype(str)
        for name, column in table.items()
        if column.dtype == object
    }
    return table.assign(**texts).set_axis(table.index.astype(str))
