"""What was understood of a file, with each guess and step open to change."""

from functools import partial

from dash import html

from sciviz_dash.charts.features import histogram
from sciviz_dash.dataset import matrices
from sciviz_dash.queries.data import dataset, features, step_controls
from sciviz_dash.queries.roles import has_roles
from sciviz_dash.session.commands import data as commands
from sciviz_dash.session.commands.labels import use_column
from sciviz_dash.session.context import Context
from sciviz_dash.steps.arcsinh import from_entries
from sciviz_dash.steps.controls import Control
from sciviz_dash.steps.recipe import JOINED, KINDS
from sciviz_dash.web import controls, figures
from sciviz_dash.web.controls import Markup, block, choice, hint, options, section, tick
from sciviz_dash.web.drawers.roles import marker_roles

_OPTIONS = {
    "features_in": "Features are in",
    "genome": "Genome",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "conventions": "Conventions of pipelines",
    "object": "R object",
}
_MODALITIES = {"rna": "RNA", "protein": "Protein", "peaks": "ATAC peaks", JOINED: "RNA and protein"}
_TICKABLE = 200


def review(context: Context) -> Markup:
    state = context.state
    used = context.need(features(context.data))
    declared = context.need(step_controls(state.source, state.recipe))
    loaded = context.need(dataset(state.source))
    n_cells = loaded.adata.n_obs
    in_roles = state.recipe.state_markers or has_roles(loaded, state.recipe)
    return [
        section("Understood as", *_reading(context), *_guesses(context)),
        section(
            "Cells",
            *(
                part
                for control in declared
                if control.section == "cells"
                for part in _step(control)
            ),
            html.P(f"{len(used.rows):,} of {n_cells:,} cells are in use."),
            *(hint(note, "caution") for note in used.left_out),
        ),
        section(
            "Steps",
            *(
                part
                for control in declared
                if control.section == "steps"
                for part in _step(control)
            ),
        ),
        marker_roles(context) if in_roles else None,
        _cofactors(context),
        None if in_roles else _ticks(context),
    ]


def _reading(context: Context) -> list[Markup]:
    loaded = context.need(dataset(context.state.source))
    adata = loaded.adata
    about = adata.uns.get("sciviz", {})
    first = matrices.block(adata[:3], "X", matrices.modality_choices(adata, "X")[0])
    rows = [
        [name, *(f"{value:.3g}" for value in values)]
        for name, values in zip(adata.obs_names, matrices.dense(first.values[:, :3]), strict=False)
    ]
    shape = f"{adata.n_obs:,} cells × {adata.n_vars:,} features"
    parts: list[Markup] = [
        html.P(f"{about.get('format', 'Example')}: {shape}."),
        block("preview", controls.table(["Cell", *first.names[:3]], rows)),
        *(hint(note, "caution") for note in loaded.notes),
    ]
    for option, values in about.get("choices", {}).items():
        if option in _OPTIONS and len(values) > 1:
            change = partial(commands.set_read_option, option)
            current = about["options"].get(option)
            parts.append(choice(_OPTIONS[option], {v: v for v in values}, current, change))
    if about.get("options", {}).get("features_in") == "columns":
        labels = context.state.labels
        numeric = [n for n in adata.obs.select_dtypes("number") if not labels or n != labels.column]
        moves = {
            "Use as a feature": options(
                {name: name for name in numeric}, lambda n: commands.move_column(n, "features")
            ),
            "Use as an annotation": options(
                {name: name for name in adata.var_names[:_TICKABLE]},
                lambda name: commands.move_column(name, "annotations"),
            ),
        }
        title = "Change a column's role"
        chooser = controls.command_menu(title, {None: "Choose a column…"}, None, moves)
        parts.append(controls.field(title, chooser))
    return parts


def _guesses(context: Context) -> list[Markup]:
    loaded = context.need(dataset(context.state.source))
    labels = context.state.labels
    recipe = context.state.recipe
    override = commands.override_guess
    parts: list[Markup] = []
    if labels is None or labels.column:
        columns = controls.column_names(loaded.label_columns, "No labels")
        parts.append(choice("Labels", columns, labels.column if labels else None, use_column))
    if len(inputs := matrices.matrix_choices(loaded.adata)) > 1:
        help = (
            "Which of the file's tables of values to use: raw, normalised or batch-corrected, say."
        )
        parts.append(choice("Input", inputs, recipe.matrix, partial(override, "matrix"), help))
    modalities = matrices.modality_choices(loaded.adata, recipe.matrix)
    if {"rna", "protein"} <= set(modalities):
        modalities.append(JOINED)
    if len(modalities) > 1:
        names = {key: _MODALITIES.get(key, key) for key in modalities}
        parts.append(choice("Modality", names, recipe.modality, partial(override, "modality")))
    help = "This decides the standard steps below."
    parts.append(choice("Kind of values", KINDS, recipe.kind, partial(override, "kind"), help))
    return parts


def _step(control: Control) -> list[Markup]:
    change = partial(commands.set_step, control.name)
    if isinstance(control.value, bool):
        return [tick(control.label, control.value, change, control.help)]
    box = controls.number(control.label, control.value, change, control.help)
    if control.measure is None:
        return [box]
    return [box, block("histogram", figures.graph(histogram(control.measure)))]


def _cofactors(context: Context) -> Markup:
    recipe = context.state.recipe
    if recipe.cofactor or not recipe.cofactors:
        return None
    boxes = [
        controls.number(name, value, partial(commands.set_cofactor, name), "")
        for name, value in from_entries(recipe.cofactors).items()
        if name not in recipe.unticked
    ]
    help = "Each starts at three times the spread of the unstained cells. 0 keeps a channel linear."
    return section("Each channel's cofactor", hint(help), *boxes)


def _ticks(context: Context) -> Markup:
    names = context.need(features(context.data)).expression.names
    unticked = set(context.state.recipe.unticked)
    listed = names if len(names) <= _TICKABLE else names[~names.isin(unticked)]
    ticks = [
        tick(name, name not in unticked, partial(commands.tick_feature, name))
        for name in (listed if len(listed) <= _TICKABLE else ())
    ]
    example = "Use only: CD3E, MS4A1, …"
    return section(
        f"{context.state.recipe.noun.capitalize().plural} to use",
        block("ticks", *ticks) if ticks else None,
        controls.text_box("Use only these", None, commands.use_only_features, example),
        controls.link("Tick all", commands.tick_all_features()) if unticked else None,
    )
