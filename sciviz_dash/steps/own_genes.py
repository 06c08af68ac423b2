"""Populations that a limit on quality would remove, although they have genes of their own.

A dying cell or a doublet has only the genes of the healthy cells that it came from. Platelets,
neutrophils and dendritic cells fail the same limits, but have genes that the other cells lack.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import bdtrc

from sciviz_dash.dataset import passes
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.dataset.mitochondria import mitochondrial
from sciviz_dash.methods.algebra import chunk_rows, in_blocks, stacked_blocks, transposed_product
from sciviz_dash.methods.checks import loaded
from sciviz_dash.methods.landmarks import uniform_subset
from sciviz_dash.methods.on_disk.folder import remembered

FEWEST_CELLS = 5
_FEWEST_GENES = 3
_MOST_GENES = 20
_MOST_LEADS = 100
_MOST_CELLS_OF_A_LEAD = 200
_CELLS_FOR_BACKGROUND = 3000
# A cell is rich in a gene if it has this many times the gene's usual share of the counts.
_RICHER = 6
_LEAST_FAILING = 0.15
_LEAST_RICH = 0.25
_CHANCE = 1e-6
_SAME_CELLS = 0.7
_SAME_GENES = 0.8


@dataclass(frozen=True)
class Population:
    """A group of cells with genes of its own.

    It has the rows of its cells, whether they fail or not, and those genes, the clearest first.
    """

    rows: np.ndarray
    genes: tuple[str, ...]


def populations_among(
    block: Block, totals: np.ndarray, failing: np.ndarray, passing: np.ndarray
) -> list[Population]:
    """Find the populations that have more than their share of `failing` cells.

    `totals` are the cells' counts.
    """
    if failing.sum() < FEWEST_CELLS - 1 or not passing.any():
        return []
    populations = _search(block.values, mitochondrial(block), totals, failing, passing)
    return [Population(rows, tuple(block.names[genes])) for rows, genes in populations]


@remembered
def _search(
    values: Matrix,
    is_mitochondrial: np.ndarray,
    totals: np.ndarray,
    failing: np.ndarray,
    passing: np.ndarray,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Give each population's rows, and the columns of its genes."""
    is_cell = failing | passing
    usual = np.nan_to_num(transposed_product(values, passing) + 1) / totals[passing].sum()
    # Mitochondrial genes are what dying cells have most of, so no cell counts as rich in them.
    usual[is_mitochondrial] = 1
    counts = _Counts(values, np.where(is_cell, totals, np.nan), usual)
    some = np.flatnonzero(passing)[uniform_subset(int(passing.sum()), _CELLS_FOR_BACKGROUND)]
    background = counts.of_cells(some).n_rich() / len(some)
    least_failing = np.clip(2 * failing.sum() / is_cell.sum(), _LEAST_FAILING, 0.8)

    populations: list[tuple[np.ndarray, np.ndarray]] = []
    explained = np.zeros(len(totals), dtype=bool)
    tried = np.zeros(len(usual), dtype=bool)
    for lead in _leads(counts, failing, is_cell, least_failing):
        if explained[lead].mean() > _SAME_CELLS:
            continue
        genes, rates = _own_genes(counts.of_cells(lead), background)
        # Most leads point to the same few populations, and each search looks at every cell.
        if len(genes) < _FEWEST_GENES or tried[genes].mean() >= _SAME_GENES:
            continue
        tried[genes] = True
        genes, members = _population_of(counts, genes, rates, background)
        if members.sum() < FEWEST_CELLS or explained[members].mean() > _SAME_CELLS:
            continue
        is_known = any(genes[0] in known for _, known in populations)
        if failing[members].mean() >= least_failing and not is_known:
            explained |= members
            populations.append((np.flatnonzero(members), genes))
    return populations


@dataclass(frozen=True)
class _Counts:
    """Cells × genes, with each cell's total and each gene's usual share of such a total."""

    values: Matrix
    totals: np.ndarray
    usual: np.ndarray

    def of_cells(self, rows: np.ndarray) -> "_Counts":
        return _Counts(self.values[rows], self.totals[rows], self.usual)

    def of_genes(self, columns: np.ndarray) -> "_Counts":
        return _Counts(self.values[:, columns], self.totals, self.usual[columns])

    def n_rich(self, fewest: int = 1) -> np.ndarray:
        """Count the cells that are rich in each gene, with at least the `fewest` counts of it."""

        def count(block: Matrix, rows: slice) -> np.ndarray:
            return self._marked(sparse.csr_matrix(block), rows, fewest)[1]

        return sum(in_blocks(self.values, count, chunk_rows(self.values)), np.zeros(1, int))

    def rich_rows(self, fewest: int) -> list[np.ndarray]:
        """For each gene, give the rows that `n_rich` counts."""

        def mark(block: Matrix, rows: slice) -> sparse.csr_matrix:
            held = sparse.csr_matrix(block)
            is_rich, _ = self._marked(held, rows, fewest)
            marks = sparse.csr_matrix((is_rich, held.indices, held.indptr), held.shape, copy=True)
            marks.eliminate_zeros()
            return marks.copy()  # which lets go of the room that the other values took

        marks = sparse.vstack([*in_blocks(self.values, mark, chunk_rows(self.values))]).tocsc()
        return np.split(marks.indices, marks.indptr[1:-1])

    def _marked(
        self, held: sparse.csr_matrix, rows: slice, fewest: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return _rich(held.data, held.indices, held.indptr, self.totals[rows], self.usual, fewest)

    def resembling(self, rates: np.ndarray) -> np.ndarray:
        """A mask of the cells that show about as many genes as cells with these rates would."""
        # A gene that is barely rich enough is one that a commoner type shares: it counts little.
        weights = np.log(rates / (_RICHER * self.usual))
        halfway = np.sqrt(rates * self.usual)

        def resembles(block: Matrix, rows: slice) -> np.ndarray:
            held = sparse.csr_matrix(block)
            totals = self.totals[rows]
            return _resembling(
                held.data, held.indices, held.indptr, totals, rates, halfway, weights
            )

        return stacked_blocks(loaded(self.values), resembles, chunk_rows(self.values))


@njit(nogil=True, cache=True)
def _resembling(
    values: np.ndarray,
    genes: np.ndarray,
    starts: np.ndarray,
    totals: np.ndarray,
    rates: np.ndarray,
    halfway: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    resembles = np.zeros(len(totals), np.bool_)
    for cell, total in enumerate(totals):
        n_shown = 0
        shown = 0.0
        for entry in range(starts[cell], starts[cell + 1]):
            if values[entry] >= total * halfway[genes[entry]] and values[entry] >= 1:
                n_shown += 1
                shown += weights[genes[entry]]
        if n_shown >= 2:
            expected = 0.0
            for gene, rate in enumerate(rates):
                expected -= weights[gene] * np.expm1(-total * rate)
            resembles[cell] = shown >= 0.4 * expected
    return resembles


@njit(nogil=True, cache=True)
def _rich(
    values: np.ndarray,
    genes: np.ndarray,
    starts: np.ndarray,
    totals: np.ndarray,
    usual: np.ndarray,
    fewest: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the stored values that make their cell rich, and count those of each gene."""
    is_rich = np.zeros(len(values), np.bool_)
    n_rich = np.zeros(len(usual), np.int32)
    for cell, total in enumerate(totals):
        for entry in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
            gene = np.uint64(genes[entry])
            rich = (values[entry] >= _RICHER * total * usual[gene]) & (values[entry] >= fewest)
            is_rich[entry] = rich
            n_rich[gene] += rich
    return is_rich, n_rich


def _leads(
    counts: _Counts, failing: np.ndarray, is_cell: np.ndarray, least_failing: float
) -> list[np.ndarray]:
    """For each gene that failing cells are often rich in, the rows of cells that are rich in it."""
    n_failing = counts.of_cells(np.flatnonzero(failing)).n_rich(fewest=2)
    candidates = np.flatnonzero(n_failing >= FEWEST_CELLS - 1)
    shares = n_failing[candidates] / counts.n_rich(fewest=2)[candidates]
    surprise = n_failing[candidates] * np.log(shares * is_cell.sum() / failing.sum())
    order = [gene for gene in np.argsort(-surprise, kind="stable") if shares[gene] >= least_failing]
    if not order:
        return []
    leads = counts.of_genes(candidates[order[:_MOST_LEADS]]).rich_rows(fewest=2)
    return [_some_of(rows) for rows in leads]


def _some_of(rows: np.ndarray) -> np.ndarray:
    return rows[uniform_subset(len(rows), _MOST_CELLS_OF_A_LEAD)]


def _population_of(
    counts: _Counts, genes: np.ndarray, rates: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From a lead's own genes, find those of its whole population, and a mask of its cells."""
    # A few genes are looked up in all cells again and again, so on disk they must be quick to read.
    passes.build_index(counts.values)
    members = counts.of_genes(genes).resembling(rates)
    # Starting again from the members forgets which gene led to them.
    genes, rates = _own_genes(counts.of_cells(_some_of(np.flatnonzero(members))), background)
    if len(genes) < _FEWEST_GENES:
        return genes, np.zeros_like(members)
    return genes, counts.of_genes(genes).resembling(rates)


def _own_genes(cells: _Counts, background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The genes that these cells are rich in together, and each one's share of their counts.

    `background` has the share of the other cells that are rich in each gene.
    """
    n_cells = len(cells.totals)
    n_rich = cells.n_rich()
    genes = np.flatnonzero(n_rich >= max(_LEAST_RICH * n_cells, FEWEST_CELLS - 1))
    rates = np.ravel(cells.values[:, genes].sum(axis=0)) / cells.totals.sum()
    # Deep cells have more of the scarce genes by chance.
    by_chance = np.minimum(cells.totals.mean() * cells.usual[genes], 1 / _RICHER)
    p_values = bdtrc(n_rich[genes] - 1, n_cells, np.maximum(background[genes], by_chance))
    own = np.flatnonzero((p_values < _CHANCE) & (rates >= _RICHER * cells.usual[genes]))
    clarity = n_rich[genes[own]] * np.log(rates[own] / cells.usual[genes[own]])
    own = own[np.argsort(-clarity, kind="stable")[:_MOST_GENES]]
    return genes[own], rates[own]
