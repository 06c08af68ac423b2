"""Finding the genes of some sets among those of the data, whichever of their names each uses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.dataset.study import as_text
from sciviz_dash.errors import UserError
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.errors import listed
from sciviz_dash.io.tidy import GENE_ID, SYMBOL_COLUMNS

# A set is tested where it has so many genes.
FEWEST_GENES = 5
_OF_IDS = re.compile(r"(gene_?|feature_)?ids?|.*(ensembl|entrez|ncbi).*")
_KINDS = {"Ensembl ids": GENE_ID, "Entrez numbers": r"\d+"}


@dataclass(frozen=True)
class MatchedSets:
    """Gene sets in the data's own terms.

    `members` is `names` × `genes`, with 1 where a set has a gene. `unmatched` lists the sets' other
    genes, as they were written.
    """

    names: pd.Index
    genes: pd.Index
    members: sparse.csr_array
    n_matched: int
    unmatched: tuple[str, ...]

    def genes_of(self, name: str) -> pd.Index:
        return self.genes[self.members[[self.names.get_loc(name)]].indices]

    def among(self, genes: pd.Index) -> sparse.csr_array:
        """Give the members as sets × these genes."""
        places = self.genes.get_indexer(genes)
        known = np.flatnonzero(places >= 0)
        shape = (len(self.genes), len(genes))
        return self.members @ sparse.csr_array((np.ones(len(known)), (places[known], known)), shape)

    @property
    def in_words(self) -> str:
        """How many genes matched, as a sentence."""
        n_listed = self.n_matched + len(self.unmatched)
        return f"The data has {self.n_matched:,} of the {n_listed:,} genes listed."


def matched(sets: Mapping[str, Sequence[str]], features: pd.DataFrame) -> MatchedSets:
    """Match each set's genes to a table of `features`, by their names or any column of ids."""
    codes, words = pd.factorize(pd.Index([gene for own in sets.values() for gene in own]))
    rows = _rows_of(words, features)
    of_sets = np.repeat(np.arange(len(sets)), [len(own) for own in sets.values()])
    known = rows[codes] >= 0
    places = (of_sets[known], rows[codes][known])
    members = sparse.csr_array((np.ones(known.sum()), places), (len(sets), len(features)))
    # A set may name one gene in two ways.
    members.data[:] = 1
    unmatched = tuple(words[rows < 0])
    return MatchedSets(pd.Index(sets), features.index, members, int(sum(rows >= 0)), unmatched)


def require_enough(sets: MatchedSets, origin: str) -> None:
    """Say why no set of an `origin`, such as a file, has genes enough to test, if none has."""
    if sets.members.sum(axis=1).max() >= FEWEST_GENES:
        return
    if sets.n_matched >= len(sets.unmatched):
        raise UserError(
            f"Too few genes of {origin} can be tested: a set needs {FEWEST_GENES}. {sets.in_words}"
        )
    theirs, ours = (_kind_of(pd.Index(names)) for names in (sets.unmatched, sets.genes))
    examples = [listed(names[:2]) for names in (sets.unmatched, sets.genes)]
    if theirs == ours:
        raise UserError(
            f"Too few genes of {origin} can be tested. {sets.in_words} It lacks {examples[0]}, "
            f"for example, and has {examples[1]}. Are the sets of another species?"
        )
    remedy = f"Use gene sets with {ours}"
    if ours == "symbols":
        remedy += ": MSigDB's files of those end in “symbols.gmt”."
    else:
        remedy += ", or give the data's genes a column “gene_symbols”."
    raise UserError(
        f"The genes of {origin} are {theirs}, such as {examples[0]}, but this data has {ours}, "
        f"such as {examples[1]}. {remedy}"
    )


def _rows_of(words: pd.Index, features: pd.DataFrame) -> np.ndarray:
    """Give each word's row, or −1. An exact match comes first: fly genes differ by their case."""
    columns = [
        pd.Index(column.astype(object).map(as_text))
        for name, column in features.items()
        if plain(name) in SYMBOL_COLUMNS or _OF_IDS.fullmatch(plain(name))
    ]
    rows = np.full(len(words), -1)
    for spelled in (pd.Index, _loosely):
        for names in map(spelled, [features.index, *columns]):
            places = pd.Series(np.arange(len(names)), names)[~names.duplicated()]
            rows = np.where(rows < 0, places.reindex(spelled(words), fill_value=-1), rows)
    return rows


def _loosely(names: pd.Index) -> pd.Index:
    """Spell names without their case, and Ensembl ids without their version."""
    return names.str.upper().str.replace(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", regex=True)


def _kind_of(names: pd.Index) -> str:
    kinds = (kind for kind, form in _KINDS.items() if np.mean(names.str.fullmatch(form)) > 0.5)
    return next(kinds, "symbols")
