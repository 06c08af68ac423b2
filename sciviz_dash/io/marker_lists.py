"""The markers of cell types, in the forms that people keep them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.io.annotations import plain
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.gene_sets import Lists, as_columns, as_gmt, filled_rows, gathered
from sciviz_dash.io.sources import PathLike

# Headings, the likeliest first. These cover Seurat, scanpy, PanglaoDB, CellMarker and ScType.
_GENE = (r".*symbol.*", r"(marker_?)?(gene|feature|marker|antigen)s?(_?names?)?", "names")
_TYPE = (r"cell_?name", r"cell_?types?", r"cluster|group|class|type|label|population|name")
_FOLD_CHANGE = (r"(avg_?)?log2?_?(fc|fold_?changes?)",)
_MOST_FROM_A_TEST = 30


@dataclass(frozen=True)
class MarkerLists:
    """`note` says what was left out, if anything was."""

    genes: dict[str, list[str]]
    note: str = ""


def read_marker_lists(
    path: PathLike, are_features: Callable[[Sequence[str]], np.ndarray]
) -> MarkerLists:
    """A GMT, or a table with a column for each type, a row for each type, or a row for each gene.

    `are_features` says which words the open data has, and so which way round a table is.
    """
    name, rows = filled_rows(path)
    if rows and ".gmt" not in name.lower() and (found := _by_headings(rows, name)):
        return found
    if lists := as_gmt(name, rows):
        return MarkerLists(gathered(lists, name))
    fields = pd.Series([field for row in rows[:200] for field in row if field], dtype=object)
    if not rows or pd.to_numeric(fields, errors="coerce").notna().mean() > 0.5:
        raise ReadError(f"{name} is not a list of markers. Give each cell type a column of genes.")

    def share_known(words: list[str]) -> float:
        return float(are_features(words).mean()) if words else 0

    in_first = share_known([row[0] for row in rows[1:] or rows if row[0]])
    by_rows: Lists = [(row[0], split_genes(",".join(row[1:]))) for row in rows if row[0]]
    in_others = share_known([gene for _, genes in by_rows for gene in genes])
    if in_first < in_others / 2:
        lists = by_rows
    elif in_first and not in_others and all(len(row) == 2 for row in rows):
        lists = [(cell_type, [gene]) for gene, cell_type in rows]
    else:
        lists = as_columns(rows, name)
    return MarkerLists(gathered(lists, name))


def split_genes(text: str) -> list[str]:
    """As typed, or pasted from a spreadsheet, from R or from Python."""
    text = re.sub(r"""^\s*c\(|\)\s*$|["'\[\]]""", "", text)
    return [gene for gene in re.split(r"[\s,;]+", text) if gene]


def _by_headings(rows: list[list[str]], name: str) -> MarkerLists | None:
    """A table that heads one column as the genes and another as their types."""
    header, *body = rows
    if body and len(body[0]) == len(header) + 1:
        header = ["", *header]  # R leaves out the row names' heading
    genes, types, changes = (_headed(header, wanted) for wanted in (_GENE, _TYPE, _FOLD_CHANGE))
    if genes is None or types is None or not body:
        return None
    table = pd.DataFrame(body).reindex(columns=range(len(header))).fillna("")
    table = table[table[types] != ""]
    note = ""
    if changes is not None:
        # The results of a test hold lowered genes too, and may hold every gene.
        raised = table[pd.to_numeric(table[changes], errors="coerce") > 0]
        kept = raised.groupby(types).head(_MOST_FROM_A_TEST)
        if len(kept) < len(table):
            note = f"The first {_MOST_FROM_A_TEST} raised genes of each are used."
        table = kept
    lists = list(zip(table[types], map(split_genes, table[genes]), strict=True))
    return MarkerLists(gathered(lists, name), note)


def _headed(header: list[str], patterns: Sequence[str]) -> int | None:
    for pattern in patterns:
        for column, heading in enumerate(header):
            if re.fullmatch(pattern, plain(heading)):
                return column
    return None
