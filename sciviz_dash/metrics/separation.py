"""How far apart a picture draws the classes. Labels inflate these for a supervised picture."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import entr

from sciviz_dash.metrics.classes import Undefined, class_means, encode, uniform_subset

_DISTANCES_AT_ONCE = 2**21


def csm(Z: ArrayLike, y: ArrayLike) -> float:
    """Give the cluster separation measure, which is the Davies–Bouldin index.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    y
        Each cell's class.

    Returns
    -------
    A number from 0. Lower is better.
    """
    codes, _ = encode(y, at_least=2)
    Z = np.asarray(Z)
    centres = class_means(Z, codes)
    spread = class_means(np.linalg.norm(Z - centres[codes], axis=1), codes)
    gaps = cdist(centres, centres)
    np.fill_diagonal(gaps, np.inf)
    if not gaps.all():
        raise Undefined("two groups have the same centre")
    return float(((spread[:, None] + spread) / gaps).max(axis=1).mean())


def silhouette(Z: ArrayLike, y: ArrayLike, *, max_cells: int = 3000) -> float:
    """Score how much nearer cells lie to their own class than to the next.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    y
        Each cell's class.
    max_cells
        Past this many cells, a seeded subset is used.

    Returns
    -------
    The mean silhouette width, from −1 to 1.
    """
    from sklearn.metrics import silhouette_score

    rows = uniform_subset(len(np.asarray(y)), max_cells)
    codes, n_classes = encode(np.asarray(y)[rows], at_least=2)
    if n_classes == len(rows):
        raise Undefined("every group has one cell")
    return float(silhouette_score(np.asarray(Z)[rows], codes))


def pixel_grid_size(n_cells: int) -> int:
    """Pixels a side: the paper's 100 from 10,000 cells, and coarser below.

    On a fine grid few cells share a pixel, and even random labels look pure.
    """
    return int(np.clip(round(100 * (n_cells / 10_000) ** 0.75), 4, 100))


def pixel_counts(Z: np.ndarray, codes: np.ndarray, grid: int | None = None) -> np.ndarray:
    """Count each class's cells in the pixels of a picture's first two axes.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    codes
        Each cell's class, as a number from 0.
    grid
        The pixels along each axis. By default the number of cells decides.

    Returns
    -------
    A row for each occupied pixel, and a column for each class.
    """
    grid = grid or pixel_grid_size(len(Z))
    k = codes.max() + 1
    pixels = np.zeros(len(Z), np.intp)
    for axis in Z.T[:2]:
        bins = (axis - axis.min()) * (grid / (np.ptp(axis) or 1))
        pixels = pixels * grid + np.minimum(bins.astype(np.intp), grid - 1)
    counts = np.bincount(pixels * k + codes, minlength=grid**2 * k).reshape(-1, k)
    return counts[counts.any(axis=1)]


def pce(Z: ArrayLike, y: ArrayLike, *, grid: int | None = None) -> float:
    """Score how pure in class the pixels of a picture's first two axes are.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    y
        Each cell's class.
    grid
        The pixels along each axis. By default the number of cells decides.

    Returns
    -------
    The pixel class entropy: 1 − entropy / log(classes), averaged over the occupied pixels.
    """
    codes, n_classes = encode(y, at_least=2)
    counts = pixel_counts(np.asarray(Z, dtype=float), codes, grid)
    entropy = entr(counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)
    return float(1 - entropy.mean() / np.log(n_classes))


def rs_scores(
    Z: ArrayLike, y: ArrayLike, *, max_cells: int = 5000
) -> tuple[np.ndarray, np.ndarray]:
    """Score how far each cell lies from other classes, and how near to its own.

    Parameters
    ----------
    Z
        Cells × the picture's axes.
    y
        Each cell's class.
    max_cells
        Past this many cells, distances go to a seeded subset of each class, weighted by its size.

    Returns
    -------
    Each cell's residue R and similarity S, both from 0 to 1.
    R is its summed distance to other classes, over the largest such sum in its class.
    S is the mean over its own class of 1 − distance / largest distance.
    """
    codes, n_classes = encode(y, at_least=2)
    Z = np.asarray(Z, dtype=float)
    sizes = np.bincount(codes)
    quotas = np.maximum(np.ceil(sizes * max_cells / len(Z)).astype(int), 20)
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    subsets = [
        rows[uniform_subset(len(rows), quota)] for rows, quota in zip(members, quotas, strict=True)
    ]
    counts = np.array([len(rows) for rows in subsets])
    reference = Z[np.concatenate(subsets)]

    to_own = np.empty(len(Z))
    to_others = np.empty(len(Z))
    largest = 0.0
    block = max(1, _DISTANCES_AT_ONCE // len(reference))
    for start in range(0, len(Z), block):
        rows = slice(start, start + block)
        distances = cdist(Z[rows], reference)
        largest = max(largest, distances.max())
        means = np.add.reduceat(distances, np.cumsum(counts) - counts, axis=1) / counts
        to_own[rows] = means[np.arange(len(means)), codes[rows]]
        to_others[rows] = means @ sizes - to_own[rows] * sizes[codes[rows]]
    if largest == 0:
        raise Undefined("all cells are at one point")
    peak = np.zeros(n_classes)
    np.maximum.at(peak, codes, to_others)
    return to_others / peak[codes], 1 - to_own / largest
