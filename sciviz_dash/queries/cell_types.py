"""What helps to name classes: their markers, their parts, and lists or a reference to match."""

from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.analysis import markers, naming
from sciviz_dash.analysis.clustering import subdivide
from sciviz_dash.analysis.verdict import FEWEST_CELLS
from sciviz_dash.dataset.starter_markers import broader_types, species_by_case, starter_markers
from sciviz_dash.errors import UserError
from sciviz_dash.io.annotations import guess_label, plain
from sciviz_dash.io.marker_columns import AreFeatures, Role
from sciviz_dash.io.marker_lists import EVERY, FILTERS, filter_values, marker_lists, species_of
from sciviz_dash.io.marker_table import MarkerTable, could_list_markers, read_marker_table
from sciviz_dash.io.roles import PANEL
from sciviz_dash.queries.data import (
    as_given,
    class_codes,
    column,
    dataset,
    features,
    suggested_recipe,
)
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import File, Input, MarkerFile, Origin, Source, StarterList
from sciviz_dash.steps.projection import match_features

# A larger table is data, and is not read a second time to see whether it lists markers.
_LARGEST_TABLE = 20 * 2**20
_LARGEST_IN_ANY_VIEW = 2 * 2**20
_FEWEST_OF_A_STARTER_TYPE = 2


@dataclass(frozen=True)
class Filter:
    """The species or tissues in a table of markers. None is `chosen` while that is unsettled."""

    values: list[str]
    chosen: str | None


@dataclass(frozen=True)
class Guide:
    """The cell types that names are suggested from. `note` says what could not be used."""

    lists: list[naming.MarkerList]
    note: str


@query("data", after=features)
def profiles(solver: Solving, data: Input, labels: bytes) -> markers.Profiles:
    solver.run.progress(0, "Finding markers")
    values = solver.need(features(data)).expression.values
    return markers.class_profiles(values, solver.need(class_codes(data, labels)))


@query("data", after=features)
def medians(solver: Solving, data: Input, labels: bytes, columns: tuple[int, ...]) -> np.ndarray:
    values = solver.need(features(data)).expression.values
    return markers.class_medians(values, solver.need(class_codes(data, labels)), np.array(columns))


@query("instant", after=features)
def feature_columns(solver: Solving, data: Input, words: tuple[str, ...]) -> np.ndarray:
    """Give the column of each word's feature, or −1 for a word that is no feature."""
    return naming.find_features(solver.need(features(data)).expression, words)


@query("data", after=features)
def gene_score(solver: Solving, data: Input, genes: tuple[str, ...]) -> np.ndarray:
    columns = solver.need(feature_columns(data, genes))
    if columns.max(initial=-1) < 0:
        raise UserError("None of the score's genes is in use. Choose another colour.")
    return markers.gene_score(solver.need(features(data)).expression.values, columns[columns >= 0])


@query("data", after=features)
def class_parts(
    solver: Solving, data: Input, labels: bytes, code: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of one class, and the part that each falls into."""
    rows = np.flatnonzero(solver.need(class_codes(data, labels)) == code)
    X = solver.need(features(data)).spaces.reduced[rows]
    if len(rows) < 2 * FEWEST_CELLS or not np.ptp(X, axis=0).any():
        raise UserError(f"Splitting needs at least {2 * FEWEST_CELLS} different cells.")
    return rows, subdivide(X, solver.run)


@query("data", after=features)
def marker_table(solver: Solving, data: Input, file: MarkerFile) -> MarkerTable:
    """Read a table of markers, with the roles that the user gave its columns."""
    as_read = file.but(roles=(), only=())
    if file != as_read:
        return solver.need(marker_table(data, as_read)).with_roles(file.roles)
    return read_marker_table(as_given(solver, file), _are_features(solver, data), file.sheet)


@query("data", after=features)
def marker_filters(solver: Solving, data: Input, file: MarkerFile) -> dict[Role, Filter]:
    """List the species and tissues to choose from. The data may settle the choice."""
    table = solver.need(marker_table(data, file))
    expression = solver.need(features(data)).expression
    of_data = {"species": species_of(expression.names), "tissue": _tissue_of(solver, data.source)}
    filters = {}
    for role in FILTERS:
        values = filter_values(table, role)
        if len(values) > 1:
            same = next((value for value in values if plain(value) == plain(of_data[role])), None)
            chosen = dict(file.only).get(role)
            filters[role] = Filter(values, chosen if chosen in (EVERY, *values) else same)
    return filters


@query("data", after=features)
def guide(solver: Solving, data: Input, origin: Origin) -> Guide:
    """Gather the types to suggest, from lists of markers or from a labelled reference."""
    if isinstance(origin, StarterList):
        return _from_starter_list(solver, data)
    if isinstance(origin, Source):
        return _from_reference(solver, data, origin)
    expression = solver.need(features(data)).expression
    table = solver.need(marker_table(data, origin))
    filters = solver.need(marker_filters(data, origin))
    only = {role: own.chosen for role, own in filters.items() if own.chosen}
    read = marker_lists(table, _are_features(solver, data), only)
    lists = naming.located(expression, read.genes)
    if not lists:
        some = ", ".join(next(iter(read.genes.values()))[:3])
        raise UserError(
            f"None of the markers in {origin.name}, such as {some}, is in this data, "
            f"whose features have names like {expression.names[0]}."
        )
    notes = [*table.reading.notes, read.note]
    if "species" in only:
        notes.append(f"Only the rows for “{only['species']}” are used.")
    n_listed = sum(map(len, read.genes.values()))
    if n_absent := n_listed - sum(len(listed.columns) for listed in lists):
        notes.append(f"This data lacks {n_absent:,} of their {n_listed:,} markers.")
    return Guide(lists, " ".join(filter(None, notes)))


@query("data", shelf=None)
def may_list_markers(solver: Solving, _: Source, file: File) -> bool:
    """Tell cheaply whether a file that was dropped in any view is worth trying as markers."""
    is_small = solver.locate(file).stat().st_size <= _LARGEST_IN_ANY_VIEW
    return is_small and could_list_markers(as_given(solver, file))


@query("data", after=features)
def lists_markers(solver: Solving, data: Input, file: MarkerFile, fewest: int) -> bool:
    """Tell whether a file that was dropped lists at least so many markers that the data has."""
    if solver.locate(file).stat().st_size > _LARGEST_TABLE:
        return False
    read = solver.get(guide(data, file))
    if not isinstance(read, Ready):
        return False
    lists = read.value.lists
    n_markers = len(np.unique(np.concatenate([listed.columns for listed in lists])))
    # In a table of cells or samples, a class such as "CD4" reads as a marker of very many rows.
    is_enough = n_markers >= max(fewest, len(lists) // 2 + 1)
    return is_enough and not solver.need(marker_table(data, file)).describes_cells


@query("data", after=features)
def suggestions(
    solver: Solving, data: Input, labels: bytes, origin: Origin
) -> dict[int, naming.Suggestion]:
    names = solver.need(features(data)).expression.names
    lists = solver.need(guide(data, origin)).lists
    class_profiles = solver.need(profiles(data, labels))
    return naming.suggest_names(class_profiles, names, lists, of_panel=_is_panel(data, len(names)))


@query("instant", after=dataset)
def reference_column(solver: Solving, reference: Source) -> str:
    loaded = solver.need(dataset(reference))
    name = reference.options.label or guess_label(loaded.adata.obs)
    if name is None:
        raise UserError("A reference needs a column of cell types, and this file has none.")
    return name


def _are_features(solver: Solving, data: Input) -> AreFeatures:
    expression = solver.need(features(data)).expression
    return lambda words: naming.find_signed(expression, words)[0] >= 0


def _tissue_of(solver: Solving, source: Source) -> str:
    """Give the tissue that all the cells are said to be from, or nothing."""
    obs = solver.need(dataset(source)).adata.obs
    stated = [obs[name].unique() for name in obs if plain(name) in ("tissue", "organ")]
    return str(stated[0][0]) if stated and len(stated[0]) == 1 else ""


def _is_panel(data: Input, n_features: int) -> bool:
    return not data.recipe.of_genes and n_features <= PANEL


def _from_starter_list(solver: Solving, data: Input) -> Guide:
    expression = solver.need(features(data)).expression
    species = species_by_case(expression.names)
    genes = starter_markers(species)
    broader = broader_types()
    # On a targeted panel, one marker of a type is no evidence for it: it was chosen for another.
    lists = [
        replace(listed, kind_of=broader[listed.name])
        for listed in naming.located(expression, genes)
        if len(listed.columns) >= _FEWEST_OF_A_STARTER_TYPE
    ]
    if not (lists and data.recipe.of_genes):
        raise UserError(
            "The starter list has human and mouse gene symbols, such as CD3E, and this data has "
            f"features like {expression.names[0]}. Drop a list of your own markers instead."
        )
    note = f"Its {species} markers are model-labelled (written by an AI), so check each name."
    if len(lists) < len(genes) / 2:
        note += f" This data lacks the markers of its {len(genes) - len(lists)} other types."
    return Guide(lists, note)


def _from_reference(solver: Solving, data: Input, reference: Source) -> Guide:
    """Make a list of markers for each class of a labelled reference.

    Markers are found within each file, so the two need not be on one scale.
    """
    labels = solver.need(column(reference, solver.need(reference_column(reference))))
    theirs = Input(source=reference, recipe=solver.need(suggested_recipe(reference, ())))
    ours = solver.need(features(data)).expression
    columns = match_features(solver.need(features(theirs)).expression, ours)
    their_profiles = solver.need(profiles(theirs, labels.packed))
    of_panel = _is_panel(data, len(ours.names))
    lists = naming.lists_of_reference(their_profiles, labels.classes, columns, of_panel=of_panel)
    if not lists:
        raise UserError("No cell type of the reference has a marker that this data has too.")
    unmarked = len(labels.classes) - len(lists)
    return Guide(lists, f"{unmarked} more had no marker in this data." if unmarked else "")
