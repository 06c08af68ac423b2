"""Giving rare cell types clusters of their own.

A rare type has to borrow neighbours from the next type, and so Leiden joins the two.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.methods.checks import loaded

_FEWEST_CELLS = 6
_OUTNUMBERED = 3
# An own gene is in this share of a pocket's cells, and this many times rarer in its cluster.
_LEAST_DETECTED = 0.3
_RARER = 5
_CHANCE = 1e-6
_FEWEST_GENES = 3
_FEW_TYPES = 5


def with_islands(codes: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Set apart each small group that no other cell has as a neighbour."""
    n_cells, k = neighbours.shape
    edges = (np.ones(neighbours.size), neighbours.ravel(), np.arange(n_cells + 1) * k)
    graph = sparse.csr_matrix(edges, (n_cells, n_cells))
    _, groups = connected_components(graph, connection="strong")
    sizes = np.bincount(groups)
    outnumbered = 2 * sizes[groups] < np.bincount(codes)[codes]
    islands = (sizes >= _FEWEST_CELLS) & (np.bincount(groups, outnumbered) > sizes / 2)
    return _set_apart(codes, np.where(islands[groups], groups, -1))


def with_own_genes(codes: np.ndarray, pockets: np.ndarray, genes: Matrix) -> np.ndarray:
    """Set apart each of the `pockets`, which are far finer clusters, that has genes of its own."""
    genes = loaded(genes)
    n_clusters = codes.max() + 1
    parts, part_of_cell = np.unique(pockets * n_clusters + codes, return_inverse=True)
    clusters = parts % n_clusters
    sizes = np.bincount(part_of_cell)[:, None]
    inside = _detections(genes, part_of_cell)
    n_others = np.bincount(codes)[clusters, None] - sizes
    outside = _detections(genes, codes)[clusters] - inside
    usual = (outside + 1) / (n_others + 1)
    own = inside / sizes >= np.maximum(_LEAST_DETECTED, _RARER * usual)
    own &= (sizes >= _FEWEST_CELLS) & (n_others >= _OUTNUMBERED * sizes)
    own[own] = bdtrc(inside[own] - 1, np.broadcast_to(sizes, own.shape)[own], usual[own]) < _CHANCE

    rare = np.flatnonzero(own.sum(axis=1) >= _FEWEST_GENES)
    # A type may fill several pockets, which then have the same genes.
    shared = own[rare].astype(int) @ own[rare].T
    alike = (shared >= _FEWEST_GENES - 1) & (clusters[rare] == clusters[rare, None])
    types = np.full(len(parts), -1)
    types[rare] = connected_components(sparse.csr_matrix(alike))[1] if len(rare) else []
    return _set_apart(codes, types[part_of_cell])


def _detections(genes: Matrix, groups: np.ndarray) -> np.ndarray:
    """Count the cells of each group that have each gene."""
    cells = np.arange(len(groups))
    members = sparse.csr_matrix((np.ones(len(groups), np.int32), (groups, cells)))
    return np.asarray((members @ sparse.csr_matrix(genes > 0)).toarray())


def _set_apart(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Make a cluster of each group. Cells of the group −1 keep theirs."""
    # So many groups are no rare types, but clumps, as when cells are repeated.
    if len(np.unique(groups[groups >= 0])) > max(_FEW_TYPES, codes.max() / 3):
        return codes
    apart = np.where(groups >= 0, codes.max() + 1 + groups, codes)
    return np.unique(apart, return_inverse=True)[1]
