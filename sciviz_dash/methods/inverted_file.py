"""A search for near points among lists of them, each list gathered round a k-means centre.

A query is compared only with the lists of its nearest centres. All the queries that probe a list
meet it in one matrix product, so that the search runs at the speed of BLAS.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numba import njit

from .algebra import class_sums
from .landmarks import uniform_subset
from .parallel import in_chunks

_QUERY_ROWS = 1024
_QUERIES_PER_LIST = 6
_EXACT_LIST = 512
_TRAINING_POINTS_PER_LIST = 24
_TRAINING_ROUNDS = 4
_REGIONS = 32
_BLOCK_ROWS = 128
_HALVINGS = 6

# For each query, the squared distances of its nearest points, rising, and their row numbers.
Nearest = tuple[np.ndarray, np.ndarray]
Progress = Callable[[float], None] | None
Search = Callable[[np.ndarray, int, np.ndarray], Nearest]


@dataclass(frozen=True)
class Lists:
    """Points sorted into lists, so that a search need visit only some of them.

    List i holds the points numbered `rows[starts[i]:starts[i + 1]]`. `table` has a row (−2x, ‖x‖²)
    for each, whose product with (q, 1) is ‖q − x‖² − ‖q‖².
    """

    table: np.ndarray
    rows: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, homes: np.ndarray, n_lists: int) -> "Lists":
        rows = _in_order_of(homes)
        starts = np.r_[0, np.cumsum(np.bincount(homes, minlength=n_lists))]
        return cls(_table(points, rows), rows, starts)

    def search(
        self, queries: np.ndarray, k: int, probes: np.ndarray, budget: int, progress: Progress
    ) -> Nearest:
        """Find the squared distances and row numbers of each query's k nearest points.

        Each query meets its row of `probes` in turn, until it has seen `budget` points. One that
        has seen fewer than k is left with row numbers of −1.
        """
        squares = np.empty((len(queries), k), np.float32)
        indices = np.empty((len(queries), k), np.int32)
        by_list = _in_order_of(probes[:, 0])  # queries that share lists share products

        def search_batch(batch: slice) -> float:
            own = by_list[batch]
            lists = (self.table, self.rows, self.starts)
            squares[own], indices[own] = _scan(queries[own], probes[own], *lists, budget, k)
            return batch.stop / len(queries)

        # Among many lists, a small batch would bring only a few queries to each product.
        size = max(_QUERY_ROWS, _QUERIES_PER_LIST * len(self.starts))
        with closing(in_chunks(search_batch, len(queries), size)) as batches:
            for done in batches:
                if progress:
                    progress(done)
        return squares, indices


def search_all(
    points: np.ndarray, k: int, queries: np.ndarray, progress: Progress = None
) -> Nearest:
    """Find the exact nearest points. Every query probes every list, so any lists will do."""
    homes = np.arange(len(points)) // _EXACT_LIST
    n_lists = homes[-1] + 1
    probes = np.broadcast_to(np.arange(n_lists, dtype=np.int32), (len(queries), n_lists))
    return Lists.of(points, homes, n_lists).search(queries, k, probes, len(points), progress)


def list_centres(points: np.ndarray, n_lists: int, search: Search) -> np.ndarray:
    """Place the lists' centres by a few rounds of k-means on a subset, which makes them compact."""
    subset = points[uniform_subset(len(points), _TRAINING_POINTS_PER_LIST * n_lists)]
    centres = subset[uniform_subset(len(subset), n_lists)]
    for _ in range(_TRAINING_ROUNDS):
        homes = search(centres, 1, subset)[1][:, 0]
        counts = np.bincount(homes, minlength=len(centres))
        sums = class_sums(subset, homes, len(centres))
        centres = (sums[counts > 0] / counts[counts > 0, None]).astype(np.float32)
    # Near centres get near numbers, so that a batch of queries visits few lists.
    regions = search_all(centres[uniform_subset(len(centres), _REGIONS)], 1, centres)[1]
    return centres[_in_order_of(regions[:, 0])]


def _in_order_of(lists: np.ndarray) -> np.ndarray:
    # The narrowest type lets NumPy use a radix sort.
    narrow = lists.astype(np.min_scalar_type(lists.max()))
    return np.argsort(narrow, kind="stable").astype(np.int32)


@njit(nogil=True, cache=True, fastmath=True)
def _table(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    p = points.shape[1]
    table = np.empty((len(rows), p + 1), np.float32)
    for i in range(len(rows)):
        point = points[rows[i]]
        square = np.float32(0)
        for j in range(p):
            table[i, j] = np.float32(-2) * point[j]
            square += point[j] * point[j]
        table[i, p] = square
    return table


@njit(nogil=True, cache=True)
def _scan(
    queries: np.ndarray,
    probes: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    budget: int,
    k: int,
) -> Nearest:
    m, p = queries.shape
    best = np.full((m, k), np.inf, np.float32)
    nearest = np.full((m, k), -1, np.int32)
    visitors, ends = _visitors(probes, starts, budget)
    block = np.ones((_BLOCK_ROWS, p + 1), np.float32)
    for visit in range(len(ends) - 1):
        own = visit % (len(starts) - 1)
        first = starts[own]
        last = min(starts[own + 1], first + budget)
        for at in range(ends[visit], ends[visit + 1], _BLOCK_ROWS):
            group = visitors[at : min(at + _BLOCK_ROWS, ends[visit + 1])]
            for i in range(len(group)):
                for j in range(p):
                    block[i, j] = queries[group[i], j]
            gaps = np.dot(block[: len(group)], table[first:last].T)
            _keep_nearest(gaps, rows[first:last], group, best, nearest)
    for i in range(m):
        square = np.float32(0)
        for j in range(p):
            square += queries[i, j] * queries[i, j]
        for j in range(k):
            best[i, j] += square
    return best, nearest


@njit(nogil=True, cache=True)
def _visitors(probes: np.ndarray, starts: np.ndarray, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """The queries of each visit to a list, end to end, and where each visit's queries begin.

    Every list is visited twice, first by the queries that are nearest to it. These then hold such
    near points that few of any other list get in.
    """
    m, n_probes = probes.shape
    n_lists = len(starts) - 1
    visits = np.full((m, n_probes), -1, np.int32)
    ends = np.zeros(2 * n_lists + 1, np.int64)
    for i in range(m):
        seen = 0
        for rank in range(n_probes):
            own = probes[i, rank]
            if seen < budget and starts[own + 1] > starts[own]:
                seen += starts[own + 1] - starts[own]
                visits[i, rank] = own + n_lists * min(rank, 1)
                ends[visits[i, rank] + 1] += 1
    for visit in range(2 * n_lists):
        ends[visit + 1] += ends[visit]
    filled = ends.copy()
    visitors = np.empty(ends[-1], np.int32)
    for i in range(m):
        for visit in visits[i]:
            if visit >= 0:
                visitors[filled[visit]] = i
                filled[visit] += 1
    return visitors, ends


@njit(nogil=True, cache=True)
def _keep_nearest(
    gaps: np.ndarray, rows: np.ndarray, group: np.ndarray, best: np.ndarray, nearest: np.ndarray
) -> None:
    """Sort each row of `gaps` into the `best` gaps and `nearest` rows of its query."""
    last = best.shape[1] - 1
    for i in range(len(group)):
        query = group[i]
        worst = best[query, last]
        if worst == np.inf and last > 0:
            worst = _first_bound(gaps[i], last + 1)
        for j in range(gaps.shape[1]):
            gap = gaps[i, j]
            if gap < worst:
                place = last
                while place > 0 and best[query, place - 1] > gap:
                    best[query, place] = best[query, place - 1]
                    nearest[query, place] = nearest[query, place - 1]
                    place -= 1
                best[query, place] = gap
                nearest[query, place] = rows[j]
                worst = min(worst, best[query, last])


@njit(nogil=True, cache=True, fastmath={"reassoc", "nnan", "nsz"})
def _first_bound(gaps: np.ndarray, k: int) -> np.float32:
    """A value with k gaps below it, and few more. Counting is far quicker than sorting them in."""
    low = gaps[0]
    high = gaps[0]
    for j in range(len(gaps)):
        low = min(low, gaps[j])
        high = max(high, gaps[j])
    bound = np.float32(np.inf)
    for _ in range(_HALVINGS):
        middle = (low + high) / np.float32(2)
        below = np.int32(0)
        for j in range(len(gaps)):
            below = np.int32(below + (gaps[j] < middle))
        bound = middle if below >= k else bound
        high = middle if below >= k else high
        low = low if below >= k else middle
    return bound
