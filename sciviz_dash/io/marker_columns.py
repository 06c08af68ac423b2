"""What each column of a table of markers holds.

Every layout is some choice of these roles, so there is one guess, which the user can change.
The open data says which words are genes. Headings settle the rest.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from sciviz_dash.io import conventions, numbers
from sciviz_dash.io.annotations import is_id_name, is_sample_name, plain
from sciviz_dash.io.reading import Reading

# "own list" and "own marks" are of the type in the column's heading: its genes, or a mark for each.
Role = Literal[
    "types",
    "markers",
    "negative",
    "signs",
    "own list",
    "own marks",
    "effect",
    "score",
    "p",
    "species",
    "tissue",
    "unused",
]
AreFeatures = Callable[[Sequence[str]], np.ndarray]

_SAMPLED = 2000
_SYMBOL = re.compile(r"[A-Za-z][\w.-]*\d[\w.+-]*|[A-Z][A-Z-]{2,}\+?")
_OF_TESTS: tuple[Role, ...] = ("effect", "score", "p")


@dataclass(frozen=True)
class Content:
    """What a column's fields are like.

    `known` is the share of its words that are features, and `symbolic` the share written like one.
    """

    heading: str
    n_distinct: int
    is_numeric: bool
    has_marks: bool
    known: float
    symbolic: float

    def rank(self, role: Role) -> int | None:
        """Say how well the heading announces a role, with 0 for best, or None if it does not."""
        patterns = enumerate(conventions.MARKER_HEADINGS[role])
        return next(
            (at for at, words in patterns if re.fullmatch(words, plain(self.heading))), None
        )

    def says(self, role: Role) -> bool:
        return self.rank(role) is not None

    @property
    def is_text(self) -> bool:
        return self.n_distinct > 0 and not self.is_numeric and not self.has_marks


def split_genes(text: str) -> list[str]:
    """Split genes as typed, or pasted from a spreadsheet, from R or from Python."""
    text = re.sub(r"""^\s*c\(|["'\[\]()*]""", " ", text)
    # A gate is written without spaces: CD3+CD4+CD8-.
    text = re.sub(r"(?<=\+)(?=[A-Za-z])|(?<=\d[-−–])(?=CD\d)", " ", text)
    return [gene for gene in re.split(r"[\s,;/|]+", text) if re.search(r"\w", gene)]


def genes_in(fields: Iterable[str], are_features: AreFeatures) -> dict[str, list[str]]:
    """Split each field. A panel's names may hold spaces or brackets, and then stay whole."""
    pieces = {field: [piece.strip() for piece in re.split("[,;\n]", field)] for field in fields}
    split = {piece: split_genes(piece) for own in pieces.values() for piece in own}
    if compound := [piece for piece, words in split.items() if words and words != [piece]]:
        split |= {piece: [piece] for piece in compress(compound, are_features(compound))}
    return {
        field: [word for piece in own for word in split[piece]] for field, own in pieces.items()
    }


def signs_of(fields: pd.Series) -> pd.Series:
    """Read marks such as "+", "x" and "-1" as 1, −1 or 0. Any other field gives NaN."""
    values = numbers_of(fields)
    worded = fields.str.lower().map(conventions.MARKER_MARKS)
    return worded.mask(np.isin(values, (-1, 0, 1)), values)


def numbers_of(fields: pd.Series) -> np.ndarray:
    text = pa.array(fields, pa.string())
    return numbers.parse(text, numbers.choose_decimal([text], "", Reading(), ask=False))[0]


def contents_of(
    headings: Sequence[str], body: pd.DataFrame, are_features: AreFeatures
) -> list[Content]:
    distinct = [
        pd.Series(column[column != ""].unique(), dtype=object) for _, column in body.items()
    ]
    samples = [fields[:: max(1, len(fields) // _SAMPLED)] for fields in distinct]
    split = genes_in([field for fields in samples for field in fields], are_features)
    words = [[word for field in fields for word in split[field]] for fields in samples]
    every = list({word: None for own in words for word in own})
    known = dict(zip(every, are_features(every), strict=True)) if every else {}
    return [
        Content(
            heading=heading,
            n_distinct=len(fields),
            is_numeric=len(fields) > 0 and np.isnan(numbers_of(sample)).mean() < 0.5,
            has_marks=bool(len(fields) and signs_of(sample).notna().all()),
            known=sum(known[word] for word in own) / max(len(own), 1),
            symbolic=sum(bool(_SYMBOL.fullmatch(word)) for word in own) / max(len(own), 1),
        )
        for heading, fields, sample, own in zip(headings, distinct, samples, words, strict=True)
    ]


def guess_roles(columns: list[Content], n_rows: int) -> list[Role]:
    roles = [_announced_role(column) for column in columns]
    free = {
        at: column
        for at, column in enumerate(columns)
        if roles[at] == "unused" and not column.says("unused")
    }
    best = max((column.known for column in columns if column.is_text), default=0)
    types = _column_of_types(free, best)
    text = {at: column for at, column in free.items() if column.is_text and at != types}
    genes = [at for at, column in text.items() if _holds_genes(column, best)]
    marks = [at for at, column in free.items() if column.has_marks and at != types]
    chosen: dict[int, Role] = {}
    if types is not None:
        chosen = {types: "types"}
        # With a row for each gene, a second column of genes has their ids or other names.
        if columns[types].n_distinct < n_rows / 2 or set(roles) & set(_OF_TESTS):
            genes = [max(genes, key=lambda at: _merit_as_genes(columns[at]))] if genes else []
        chosen.update(dict.fromkeys(genes, "markers"))
    elif len(genes) == 1 and marks:
        chosen.update({genes[0]: "markers"})
        chosen.update(dict.fromkeys(marks, "own marks"))
    elif genes and all(columns[at].says("markers") or not columns[at].heading for at in genes):
        chosen.update({max(genes, key=lambda at: _merit_as_genes(columns[at])): "markers"})
    else:
        named = {at: column for at, column in enumerate(columns) if not column.says("unused")}
        lists = [at for at, column in named.items() if column.is_text and column.heading]
        return ["own list" if at in lists else "unused" for at in range(len(columns))]
    return _one_of_each([chosen.get(at, role) for at, role in enumerate(roles)], columns)


def _holds_genes(column: Content, best_known: float) -> bool:
    if column.known >= best_known / 2 > 0:
        return True
    return column.says("markers") and (column.symbolic > 0.5 or not best_known)


def _announced_role(column: Content) -> Role:
    """Give the role that a column's heading announces, if its fields allow it."""
    possible: tuple[Role, ...] = ()
    if column.has_marks:
        possible += ("signs",)
    if column.is_numeric:
        possible += _OF_TESTS
    if column.is_text:
        possible += ("species", "tissue")
    if column.is_text and not column.says("types"):
        possible += ("negative",)
    return next((role for role in possible if column.says(role)), "unused")


def _column_of_types(columns: dict[int, Content], best_known: float) -> int | None:
    """Find the column that names the types: of several, the finest."""
    headed = [at for at, column in columns.items() if column.says("types") and column.n_distinct]
    # "Cluster 1" and "Cluster 2" head lists of genes, whereas types may well be "CD4" and "CD8".
    if len(headed) > 1 or any(re.search(r"\d", columns[at].heading) for at in headed):
        headed = [at for at in headed if columns[at].known <= best_known / 2]
    if headed:
        return max(headed, key=lambda at: _merit_as_types(columns[at]))
    beside_markers = any(column.says("markers") for column in columns.values())
    # Types stand before several columns of genes. Text after those is a remark.
    of_genes = [at for at, own in columns.items() if own.is_text and own.known > best_known / 2]
    last_place = of_genes[0] if len(of_genes) > 1 else max(columns, default=0)
    for at, column in columns.items():
        heading = column.heading
        of_cells = is_sample_name(heading) or (is_id_name(heading) and "barcode" in plain(heading))
        if of_cells or not column.is_text or column.known > best_known / 2 or at > last_place:
            continue
        if beside_markers and not column.says("markers") and (heading or at == 0):
            return at
        if column.known < best_known / 2 and column.symbolic < 0.3:
            return at
    return None


def _merit_as_types(column: Content) -> tuple[bool, bool, int, int]:
    rank = column.rank("types") or 0
    return not column.is_numeric, rank < 2, column.n_distinct, -rank


def _merit_as_genes(column: Content) -> tuple[bool, float]:
    return column.says("markers"), round(column.known, 1)


def _one_of_each(roles: list[Role], columns: list[Content]) -> list[Role]:
    """Of columns that compete for a role, such as a p-value and its adjustment, keep the best."""
    single: tuple[Role, ...] = (*_OF_TESTS, "species", "tissue", "signs")
    for role in single:
        rivals = [at for at, own in enumerate(roles) if own == role]
        for at in sorted(rivals, key=lambda at: columns[at].rank(role) or 0)[1:]:
            roles[at] = "unused"
    return roles
