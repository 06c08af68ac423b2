"""What helps to name classes: their markers, their parts, and lists or a reference to match."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.analysis import markers, naming
from sciviz_dash.analysis.clustering import subdivide
from sciviz_dash.analysis.verdict import FEWEST_CELLS
from sciviz_dash.errors import UserError
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.io.marker_lists import read_marker_lists
from sciviz_dash.io.roles import PANEL
from sciviz_dash.queries.data import class_codes, column, dataset, features, suggested_recipe
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import File, Input, Source
from sciviz_dash.steps.projection import match_features

# A larger table is data, and is not read a second time to see whether it lists markers.
_LARGEST_TABLE = 20 * 2**20


@dataclass(frozen=True)
class Guide:
    """The cell types that names are suggested from. `note` says what could not be used."""

    lists: list[naming.MarkerList]
    note: str


@query("data", after=features)
def profiles(work: Work, data: Input, labels: bytes) -> markers.Profiles:
    work.run.progress(0, "Finding markers")
    values = work.need(features(data)).expression.values
    return markers.class_profiles(values, work.need(class_codes(data, labels)))


@query("data", after=features)
def medians(work: Work, data: Input, labels: bytes, columns: tuple[int, ...]) -> np.ndarray:
    values = work.need(features(data)).expression.values
    return markers.class_medians(values, work.need(class_codes(data, labels)), np.array(columns))


@query("instant", after=features)
def feature_columns(work: Work, data: Input, words: tuple[str, ...]) -> np.ndarray:
    """−1 for a word that is no feature."""
    return naming.find_features(work.need(features(data)).expression, words)


@query("data", after=features)
def gene_score(work: Work, data: Input, genes: tuple[str, ...]) -> np.ndarray:
    columns = work.need(feature_columns(data, genes))
    if columns.max(initial=-1) < 0:
        raise UserError("None of the score's genes is in use. Choose another colour.")
    return markers.gene_score(work.need(features(data)).expression.values, columns[columns >= 0])


@query("data", after=features)
def class_parts(work: Work, data: Input, labels: bytes, code: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of one class, and the part that each falls into."""
    rows = np.flatnonzero(work.need(class_codes(data, labels)) == code)
    X = work.need(features(data)).spaces.reduced[rows]
    if len(rows) < 2 * FEWEST_CELLS or not np.ptp(X, axis=0).any():
        raise UserError(f"A class needs {2 * FEWEST_CELLS} different cells to be split.")
    return rows, subdivide(X, work.run)


@query("data", after=features)
def guide(work: Work, data: Input, origin: File | Source) -> Guide:
    """From a file of marker lists, or from a labelled reference."""
    if isinstance(origin, Source):
        return _from_reference(work, data, origin)
    expression = work.need(features(data)).expression
    read = read_marker_lists(
        work.locate(origin), lambda words: naming.find_signed(expression, words)[0] >= 0
    )
    lists = naming.located(expression, read.genes)
    if not lists:
        some = ", ".join(next(iter(read.genes.values()))[:3])
        raise UserError(
            f"None of the markers in {origin.name}, such as {some}, is in this data, "
            f"whose features have names like {expression.names[0]}."
        )
    n_listed = sum(map(len, read.genes.values()))
    n_absent = n_listed - sum(len(listed.columns) for listed in lists)
    absent = f"This data lacks {n_absent:,} of their {n_listed:,} markers." if n_absent else ""
    return Guide(lists, f"{read.note} {absent}".strip())


@query("data", after=features)
def lists_markers(work: Work, data: Input, file: File) -> bool:
    """Whether a file that was dropped is a table of markers that the data has."""
    if work.locate(file).stat().st_size > _LARGEST_TABLE:
        return False
    found = work.get(guide(data, file))
    if not isinstance(found, Ready):
        return False
    # In a table of cells' labels, a class such as "CD4" reads as a marker of very many cells.
    lists = found.value.lists
    return 2 * len(np.unique(np.concatenate([listed.columns for listed in lists]))) > len(lists)


@query("data", after=features)
def suggestions(
    work: Work, data: Input, labels: bytes, origin: File | Source
) -> dict[int, naming.Suggestion]:
    names = work.need(features(data)).expression.names
    lists = work.need(guide(data, origin)).lists
    found = work.need(profiles(data, labels))
    return naming.suggest_names(found, names, lists, of_panel=_is_panel(data, len(names)))


@query("instant", after=dataset)
def reference_column(work: Work, reference: Source) -> str:
    found = work.need(dataset(reference))
    name = reference.options.label or guess_label(found.adata.obs)
    if name is None:
        raise UserError("A reference needs a column of cell types, and this file has none.")
    return name


def _is_panel(data: Input, n_features: int) -> bool:
    return not data.recipe.of_genes and n_features <= PANEL


def _from_reference(work: Work, data: Input, reference: Source) -> Guide:
    """Markers are found within each file, so the two need not be on one scale."""
    labels = work.need(column(reference, work.need(reference_column(reference))))
    theirs = Input(source=reference, recipe=work.need(suggested_recipe(reference, ())))
    ours = work.need(features(data)).expression
    columns = match_features(work.need(features(theirs)).expression, ours)
    found = work.need(profiles(theirs, labels.packed))
    of_panel = _is_panel(data, len(ours.names))
    lists = naming.lists_of_reference(found, labels.classes, columns, of_panel=of_panel)
    if not lists:
        raise UserError("No class of the reference has a marker that this data has too.")
    unmarked = len(labels.classes) - len(lists)
    return Guide(lists, f"{unmarked} more had no marker in this data." if unmarked else "")
