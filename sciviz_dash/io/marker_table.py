"""A file of markers as a table with headings, whatever stood above it or was left ragged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import is_sample_name, plain
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.gene_sets import is_gmt, read_gmt
from sciviz_dash.io.marker_columns import (
    AreFeatures,
    Role,
    contents_of,
    guess_roles,
    signs_of,
    split_genes,
)
from sciviz_dash.io.outlines import OUTLINE_HEADINGS, Row, outline_as_rows
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PathLike, holds_table, opened_one
from sciviz_dash.io.tables import read_rows
from sciviz_dash.io.text import text_opener

# More columns of numbers than any test reports are measurements.
_MOST_NUMERIC = 12
_MOST_TYPES_IN_ROWS = 200
_OWN_STATISTIC = re.compile(
    r"(.+?)[ _.]((?:avg_)?log2?[ _.]?(?:fc|fold[ _.]?changes?)|(?:adjusted )?p[ _.-]?val(?:ue)?s?)",
    re.IGNORECASE,
)
_TYPES, _MARKERS, _ = OUTLINE_HEADINGS


@dataclass(frozen=True)
class MarkerTable:
    """Text in numbered columns, each with a heading and a role. `reading` has the sheets."""

    name: str
    headings: tuple[str, ...]
    roles: tuple[Role, ...]
    body: pd.DataFrame
    reading: Reading

    @property
    def has_headings(self) -> bool:
        """Tell whether the headings are the file's own, or were made up for a list without any."""
        return self.headings[:2] != OUTLINE_HEADINGS[:2]

    @property
    def describes_cells(self) -> bool:
        """Tell whether its rows are cells or samples, whose classes are named after markers."""
        if self.having("score", "p", "effect"):
            return False
        filled = {at: column[column != ""] for at, column in self.body.items()}
        repeats = {at: len(own) / max(own.nunique(), 1) for at, own in filled.items()}
        # A list names a gene once, and a database names it for a few types and sources.
        return any(
            repeats[at] >= 2 or is_sample_name(self.headings[at]) for at in self.having("own list")
        ) or any(repeats[at] > 20 for at in self.having("markers"))

    def having(self, *roles: Role) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]

    def with_roles(self, chosen: Sequence[tuple[int, Role]]) -> "MarkerTable":
        """Apply the user's choices in order. A role that only one column can have moves."""
        roles = list(self.roles)
        for at, role in chosen:
            if role not in ("markers", "negative", "own list", "own marks"):
                roles = ["unused" if own == role else own for own in roles]
            roles = [role if place == at else own for place, own in enumerate(roles)]
        return replace(self, roles=tuple(roles))


def read_marker_table(
    path: PathLike, are_features: AreFeatures, sheet: str | None = None
) -> MarkerTable:
    """Read a table and guess its columns. `are_features` says which words the open data has."""
    reading = Reading({"sheet": sheet})
    name, rows = _rows_of(path, reading)
    if _holds_measurements(rows):
        raise _not_markers(name)
    if plain(rows[-1][0]) in conventions.NOT_CELLS:  # a row of totals
        rows = rows[:-1] or rows
    headings, body = _headed(_without_titles(rows, are_features), are_features)
    if body.empty:
        raise _not_markers(name)
    if _has_markers_as_headings(headings, body, are_features):
        headings, body = [_MARKERS, *body[0]], _frame([headings, *body.to_numpy()]).T[1:]
    headings, body = _with_tests_stacked(headings, body)
    columns = contents_of(headings, body, are_features)
    measured = [column.heading for column in columns if column.is_numeric and not column.has_marks]
    if measured and are_features([heading or "?" for heading in measured]).mean() > 0.5:
        raise _not_markers(name)
    roles = guess_roles(columns, len(body))
    explained_by_roles = {"effect", "score", "p", "own list"} & set(roles)
    if 2 * len(measured) > len(columns) and not explained_by_roles:
        raise _not_markers(name)
    if "own list" in roles:
        # scanpy's tables head the names of cluster 0 with "0_n".
        headings = [re.sub(r"_n(ames)?$", "", heading) for heading in headings]
    return MarkerTable(name, tuple(headings), tuple(roles), body.reset_index(drop=True), reading)


def could_list_markers(path: PathLike) -> bool:
    """Tell, without any open data, whether a file is a table of words rather than measurements."""
    try:
        return holds_table(path) and not _holds_measurements(_rows_of(path, Reading())[1])
    except ReadError:
        return False


def _not_markers(name: str) -> ReadError:
    return ReadError(f"{name} is not a list of markers. Give each cell type a column of genes.")


def _rows_of(path: PathLike, reading: Reading) -> tuple[str, list[Row]]:
    with opened_one(path, reading) as source:
        if is_gmt(source.name):
            lists = ([name, ",".join(genes)] for name, genes in read_gmt(source))
            return source.name, [[_TYPES, _MARKERS], *lists]
        if source.kind == "text":
            with text_opener(source.path)() as file:
                if rows := outline_as_rows(file.read(2**20)):
                    return source.name, rows
        return source.name, read_rows(source, reading, alike_sheets=True)


def _holds_measurements(rows: list[Row]) -> bool:
    fields = _frame(rows[-50:])
    is_number = fields.apply(lambda column: column.str.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?"))
    is_measured = is_number.any() & fields.apply(signs_of).isna().where(is_number, False).any()
    has_headings = any(_is_of_a_test(field) for row in rows[:5] for field in row[:100])
    n_wide_tests = sum(bool(re.search(r"_n(ames)?$", field)) for row in rows[:1] for field in row)
    return not rows or (is_measured.sum() > _MOST_NUMERIC and not (has_headings or n_wide_tests))


def _is_of_a_test(field: str) -> bool:
    """Tell whether a field heads a fold change or a p-value."""
    patterns = (*conventions.MARKER_HEADINGS["effect"], *conventions.MARKER_HEADINGS["p"])
    return any(re.fullmatch(pattern, plain(field)) for pattern in patterns)


def _frame(rows: Sequence[Sequence[str]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), dtype=object).fillna("")


def _lists_genes(fields: Row, are_features: AreFeatures) -> bool:
    words = [word for field in fields for word in split_genes(field)]
    return bool(words) and bool(are_features(words).any())


def _without_titles(rows: list[Row], are_features: AreFeatures) -> list[Row]:
    """Drop the first rows while they list no genes, and are sparse or stand above the headings."""
    for start, row in enumerate(rows[:10]):
        n_filled = sum(map(bool, row))
        widest = max((sum(map(bool, below)) for below in rows[start + 1 : start + 10]), default=0)
        is_sparse = n_filled == 1 and widest > 1
        is_remark = n_filled == 2 and widest > 2 and row[0].endswith(":")
        is_above_headings = not any(map(_is_usual, row)) and any(
            _is_usual(below[0]) for below in rows[start + 1 : start + 2]
        )
        if not (is_sparse or is_remark or is_above_headings) or _lists_genes(row[1:], are_features):
            return rows[start:]
    return rows


def _headed(rows: list[Row], are_features: AreFeatures) -> tuple[Row, pd.DataFrame]:
    """Part the headings from the body, and make up those that the file lacks."""
    first, *others = rows
    table = _frame(rows)
    is_shifted = bool(others) and all(len(row) == len(first) + 1 for row in others)
    has_row_numbers = is_shifted and others[0][0].isdigit()
    if not has_row_numbers and (genes := _genes_without_headings(table, are_features)):
        types = next(at for at in table if at not in genes)
        return [_TYPES, _MARKERS], _frame(
            list(zip(table[types], _joined(table[genes]), strict=True))
        )
    if is_shifted and not _is_usual(first[0]):
        first = ["", *first]  # R leaves out the row names' heading
    body = table[1:]
    # The heading of a list that runs on over several columns stands above the first.
    last = max(at for at, heading in enumerate(first) if heading)
    body = body.loc[:, :last].copy()
    body[last] = _joined(table.loc[1:, last:])
    return first[: last + 1], body[(body != first[: last + 1]).any(axis=1)]


def _with_tests_stacked(headings: Row, body: pd.DataFrame) -> tuple[Row, pd.DataFrame]:
    """Put each type's results below the last's, where they stand side by side as in Loupe."""
    matches = {at: _OWN_STATISTIC.fullmatch(heading) for at, heading in enumerate(headings)}
    by_type: dict[str, dict[str, int]] = {}
    for at, match in matches.items():
        if match:
            by_type.setdefault(match[1], {})[match[2]] = at
    statistics = {tuple(own) for own in by_type.values()}
    if len(by_type) < 2 or len(statistics) > 1 or any(map(_is_of_a_test, by_type)):
        return headings, body
    shared = [at for at, heading in enumerate(headings) if not heading.startswith(tuple(by_type))]
    blocks = [
        _frame(body[[*shared, *own.values()]].assign(type=name).to_numpy().tolist())
        for name, own in by_type.items()
    ]
    stacked = [*(headings[at] for at in shared), *statistics.pop(), "Cell type"]
    return stacked, pd.concat(blocks, ignore_index=True)


def _joined(fields: pd.DataFrame) -> list[str]:
    return [",".join(filter(None, row)) for row in fields.to_numpy()]


def _genes_without_headings(table: pd.DataFrame, are_features: AreFeatures) -> list[int]:
    """Find the columns of genes, if the first row is already a type with its markers."""
    first = list(table.iloc[0])
    if len(first) < 2 or not first[0] or not _lists_genes(first, are_features):
        return []
    # Above values, markers are headings.
    if any(
        column.is_numeric for column in contents_of(first[1:4], table.iloc[1:, 1:4], are_features)
    ):
        return []
    columns = contents_of(first[:4], table.iloc[:, :4], are_features)
    best = max(column.known for column in columns)
    is_of_genes = [column.known > best / 2 for column in columns]
    # Above genes, "CD4" names a type.
    if all(is_of_genes[:2]) or not any(is_of_genes) or any(map(_is_usual, first)):
        return []
    start = is_of_genes.index(True)
    has_marks = signs_of(table[start][1:]).abs().sum() > 0
    if has_marks or not _lists_genes(first[start:], are_features):
        return []
    return list(table.columns[start:]) if start else [0]


def _is_usual(field: str) -> bool:
    patterns = (*conventions.MARKER_HEADINGS["types"], *conventions.MARKER_HEADINGS["markers"])
    is_numbered = bool(re.search(r"\d", field))
    return not is_numbered and any(re.fullmatch(pattern, plain(field)) for pattern in patterns)


def _has_markers_as_headings(headings: Row, body: pd.DataFrame, are_features: AreFeatures) -> bool:
    """Tell whether each row is a type, with a mark under each marker, as cytometrists write."""
    if len(headings) < 2 or not 0 < len(body) <= _MOST_TYPES_IN_ROWS:
        return False
    is_marked = body.iloc[:, 1:].apply(signs_of).notna().all(axis=None)
    if not is_marked:
        return False
    across, down = ([word or "?" for word in words] for words in (headings[1:], body[0]))
    return bool(are_features(across).mean() > are_features(down).mean())
