"""What was understood of a file, with each guess and step open to change; and its companions."""

from typing import Any

import numpy as np
from dash import dcc, html

from sciviz_dash.dataset import matrices
from sciviz_dash.io import MAX_SIMILARITY_CELLS, cytometry
from sciviz_dash.steps.recipe import COUNTED, CYTOMETRY, JOINED, KINDS
from sciviz_dash.ui.controls import (
    GRAPH_CONFIG,
    button,
    choice,
    do,
    hint,
    number,
    row,
    section,
    table,
    text_box,
    tick,
    upload,
)
from sciviz_dash.ui.figures import classes as charts
from sciviz_dash.ui.figures.style import for_the_wire
from sciviz_dash.workspace.scene import Scene

_OPTIONS = {
    "features_in": "Features are in",
    "genome": "Genome",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
}
_MODALITIES = {"rna": "RNA", "protein": "Protein", "peaks": "ATAC peaks", JOINED: "RNA and protein"}
_FILTERS = {
    "min_counts": "Fewest counts a cell",
    "min_genes": "Fewest genes a cell",
    "max_mito": "Most mitochondrial, %",
}
_TICKABLE = 200


def review(scene: Scene) -> list[Any]:
    return [_understood(scene), _filters(scene), _steps(scene), _ticks(scene)]


def _understood(scene: Scene) -> html.Div:
    adata, recipe = scene.adata, scene.state.recipe
    about = adata.uns.get("sciviz", {})
    block = matrices.block(adata[:3], "X", matrices.modality_choices(adata, "X")[0])
    corner = matrices.dense(block.values[:, :3])
    preview = table(
        ["Cell", *block.names[:3]],
        [
            [name, *(f"{v:.3g}" for v in row)]
            for name, row in zip(adata.obs_names, corner, strict=False)
        ],
    )
    parts: list[Any] = [
        html.P(
            f"{about.get('format', 'Sample')}: {adata.n_obs:,} cells × {adata.n_vars:,} features."
        ),
        html.Div(preview, className="preview"),
        *(hint(str(note), "caution") for note in about.get("notes", ())),
    ]
    for option, values in about.get("choices", {}).items():
        if option in _OPTIONS and len(values) > 1:
            options, action = {v: v for v in values}, do("read_option", name=option)
            parts.append(choice(_OPTIONS[option], options, about["options"].get(option), action))
    if about.get("options", {}).get("features_in") == "columns":
        numeric = adata.obs.select_dtypes("number").columns.drop(
            scene.labels.column if scene.labels else None, errors="ignore"
        )
        moves = {
            "": "Choose a column…",
            "Use as a feature": {f"features:{name}": name for name in numeric},
            "Use as an annotation": {f"annotations:{n}": n for n in adata.var_names[:_TICKABLE]},
        }
        parts.append(choice("Change a column's role", moves, None, do("move_column")))
    columns = {"": "No labels"} | {f"obs:{name}": name for name in scene.label_columns}
    labelled = scene.labels and scene.labels.column and f"obs:{scene.labels.column}"
    if labelled or scene.labels is None:
        parts.append(choice("Labels", columns, labelled, do("use_labels")))
    if len(inputs := matrices.matrix_choices(adata)) > 1:
        help = "A layer, or a space that the file holds, such as a batch-corrected one."
        parts.append(choice("Input", inputs, recipe.matrix, do("guess", name="matrix"), help))
    modalities = matrices.modality_choices(adata, recipe.matrix)
    modalities += [JOINED] * ({"rna", "protein"} <= set(modalities))
    if len(modalities) > 1:
        options = {key: _MODALITIES.get(key, key) for key in modalities}
        parts.append(choice("Modality", options, recipe.modality, do("guess", name="modality")))
    help = "This decides the standard steps below."
    parts.append(choice("Kind of values", KINDS, recipe.kind, do("guess", name="kind"), help))
    return section("Understood as", *parts)


def _filters(scene: Scene) -> html.Div:
    recipe, parts = scene.state.recipe, list[Any]()
    if recipe.kind in COUNTED:
        whole = scene.data.but(
            cells=None, recipe=recipe.but(min_counts=0, min_genes=0, max_mito=100)
        )
        measures = scene.result(scene.findings.quality, whole)
        for name, label in _FILTERS.items():
            values, cut = measures[name].to_numpy(dtype=float), getattr(recipe, name)
            if name == "max_mito" and not np.nansum(values):
                parts.append(hint("No gene is named MT-…, so there is no mitochondrial filter."))
                continue
            active = cut != type(recipe).model_fields[name].default
            chart = charts.histogram(values, cut if active else None, log=name != "max_mito")
            graph = dcc.Graph(
                figure=for_the_wire(chart), config=GRAPH_CONFIG, className="histogram"
            )
            parts += [number(label, cut, do("step", name=name)), graph]
    kept = f"{len(scene.features.rows):,} of {scene.adata.n_obs:,} cells are in use."
    lost = [hint(note, "caution") for note in scene.features.left_out]
    return section("Cells", *parts, html.P(kept), *lost)


def _steps(scene: Scene) -> html.Div:
    recipe = scene.state.recipe

    def switch(label: str, name: str) -> Any:
        return tick(label, do("step", name=name), getattr(recipe, name))

    def amount(label: str, name: str, help: str) -> Any:
        return number(label, getattr(recipe, name), do("step", name=name), help)

    parts = []
    if recipe.kind in COUNTED:
        parts += [switch("Normalise each cell's depth", "normalise"), switch("Log(1 + x)", "log")]
    if recipe.kind in CYTOMETRY:
        if cytometry.has_compensation(scene.adata):
            parts.append(switch("Apply the stored compensation", "compensate"))
        parts.append(
            amount("Arcsinh cofactor", "cofactor", "5 for mass, 150 for flow; 0 skips it.")
        )
        parts.append(switch("Scale to the 99.9th percentile", "percentile"))
    return section(
        "Steps",
        *parts,
        amount("Variable features", "n_genes", "How many to keep; 0 keeps all."),
        switch("Scale to unit variance", "scale"),
        amount("Principal components", "n_pcs", "For distances and scores; 0 uses the features."),
        switch("Keep only those above the noise, and at least 10", "trim_pcs")
        if recipe.n_pcs
        else None,
    )


def _ticks(scene: Scene) -> html.Div:
    names, unticked = scene.features.expression.names, set(scene.state.recipe.unticked)
    listed = names if len(names) <= _TICKABLE else names[~names.isin(unticked)]
    ticks = [
        tick(name, do("tick_feature", name=name), name not in unticked)
        for name in listed[:_TICKABLE]
    ]
    return section(
        "Features to use",
        html.Div(ticks, className="ticks") if len(listed) <= _TICKABLE else None,
        text_box(
            "Use only these", "", do("only_features"), "Use only: CD3E, MS4A1, …", data_submit=""
        ),
        button("Tick all", do("step", name="unticked", value=[]), kind="link")
        if unticked
        else None,
    )


def more_files(scene: Scene) -> list[Any]:
    state = scene.state

    def slot(title: str, role: str, current: Any, help: str, *extra: Any) -> html.Div:
        remove = button("Remove", do("detach", role=role), kind="link")
        held = row(html.Strong(current.name, className="name"), remove) if current else None
        return section(title, hint(help), held, *extra, upload("Choose a file", role))

    about_guest = []
    if state.guest:
        projected = scene.projected()
        missing = projected.missing
        about_guest = [html.P(f"{len(projected.rows):,} cells are placed, drawn as ◆.")]
        about_guest += [hint(note, "caution") for note in projected.left_out]
        if missing:
            words = f"{len(missing):,} missing, taken at their mean: {', '.join(missing)}"
            about_guest.append(hint(words, "caution"))
    return [
        slot(
            "Label table",
            "label_table",
            state.source.label_table,
            "Annotations in a table of their own, joined by cell id.",
        ),
        slot(
            "Second file",
            "guest",
            state.guest and state.guest.files[0],
            "Placed on the fitted pictures, with this file's steps. Features match by name.",
            *about_guest,
        ),
        slot(
            "Similarity matrix",
            "similarity",
            state.similarity,
            f"Cell by cell, from SIMLR, SoptSC or sinNLRR; up to {MAX_SIMILARITY_CELLS:,} cells. "
            "ssPCA, UMAP and t-SNE can use it.",
        ),
        slot(
            "Cell-cycle gene sets",
            "gene_sets",
            state.gene_sets,
            "A column for each phase in order, or a GMT file.",
        ),
    ]
