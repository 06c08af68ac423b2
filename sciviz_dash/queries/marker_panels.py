"""Panels of markers for some classes."""

from typing import Literal, TypeAlias

import numpy as np

from sciviz_dash.analysis import naming
from sciviz_dash.analysis.marker_panel.design import Design, design
from sciviz_dash.dataset.matrices import JOINED, modality_sizes
from sciviz_dash.dataset.surface import on_surface
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.gating import all_cells
from sciviz_dash.queries.query import Results, Solving, query
from sciviz_dash.queries.verdicts import held_out_groups
from sciviz_dash.queries.views import Check, Input

# The features that a panel may have: any, those of the cell surface, or those of a list.
Among: TypeAlias = Literal["all", "surface"] | tuple[str, ...]


def n_antibodies(results: Results, data: Input) -> int:
    """Count the file's antibody-derived features, whether or not they are in use."""
    adata = results.need(dataset(data.source)).adata
    return modality_sizes(adata, data.recipe.matrix).get("protein", 0)


def measured(results: Results, data: Input, among: Among) -> Input:
    """Name the values that a panel is designed on: those that gates divide.

    Surface proteins are the file's antibodies if it has any, even where the pictures use only RNA.
    """
    data = all_cells(data)
    if among == "surface" and data.recipe.modality == "rna" and n_antibodies(results, data):
        return data.but(recipe=data.recipe.but(modality=JOINED))
    return data


@query("data", after=features)
def candidates(solver: Solving, data: Input, among: Among) -> np.ndarray:
    """Give the columns of the `measured` values that a panel may have."""
    recipe = measured(solver, data, among).recipe
    expression = solver.need(features(measured(solver, data, among))).expression
    columns = np.arange(len(expression.names))
    if isinstance(among, tuple):
        # A feature that the user names is allowed even if the pictures leave it out.
        allowed = np.isin(columns, naming.find_features(expression, among))
    else:
        allowed = ~expression.names.isin(recipe.unticked)
    if among == "surface" and recipe.modality in (JOINED, "protein"):
        allowed &= columns >= len(columns) - n_antibodies(solver, data)
    elif among == "surface":
        allowed &= on_surface(expression.names, of_genes=recipe.of_genes or recipe.kind == "scaled")
    if not allowed.any():
        lack = "is known as a surface protein" if among == "surface" else "is on your list"
        raise UserError(f"No feature here {lack}. Paste a list of those that you can measure.")
    return columns[allowed]


@query("sweeps", after=features)
def designed(
    solver: Solving,
    data: Input,
    labels: bytes,
    check: Check,
    targets: tuple[int, ...],
    among: Among,
    largest: int,
) -> Design:
    """Design panels of up to `largest` markers for the classes with these codes."""
    allowed = solver.need(candidates(data, among))
    whole = solver.need(features(measured(solver, data, among)))
    rows = solver.need(features(data)).rows
    # The antibodies' own filters may leave out a few more cells.
    kept = np.isin(rows, whole.rows)
    expression = whole.expression.rows(np.isin(whole.rows, rows))
    y = solver.need(class_codes(data, labels))[kept]
    groups = held_out_groups(solver, data, labels, check)
    groups = None if groups is None else groups[kept]
    return design(expression, allowed, y, np.array(targets), groups, largest, solver.run)
