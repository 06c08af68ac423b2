"""UMAP's layout: linked cells attract, and cells drawn at random repel.

The forces are UMAP's, but umap-learn applies them one pair at a time. Here all the cells move at
once, with momentum, so that threads can share them and the result does not depend on their number.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import njit
from scipy import sparse

from ..parallel import for_rows

# With min_dist = 0.2, UMAP's curve 1 / (1 + a·d²ᵇ) has this a, and b = 1, which needs no power.
_A = np.float32(1.26)
_PUSHES_PER_PULL = 5
_STRANGERS = 32
# UMAP pulls by 2a from both ends of a link, and pushes by 2. The kernel's pull is by 1.
_PUSH = np.float32(2 * _PUSHES_PER_PULL / _STRANGERS / (4 * _A))
# It bounds a push between close cells, as umap-learn's clipping does.
_SOFTENING = np.float32(0.02)
# Linked cells repel within this squared distance. A rare type meets too few of its own cells among
# the strangers, and would shrink to one dot.
_ROOM = np.float32(0.15**2)
_MOMENTUM = np.float32(0.85)
_ROUNDS = 300
_START_SPREAD = 3.0
_SMOOTHINGS = 20
_ROWS = 2048


def likeness(squares: np.ndarray) -> np.ndarray:
    """Give how alike cells look in the picture, from their squared distances."""
    return 1 / (1 + _A * squares)


def smoothed_start(graph: sparse.csr_array, places: np.ndarray) -> np.ndarray:
    """Draw linked cells together from their first `places`, so that no type starts torn."""
    walk = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    # Otherwise a few far cells would squeeze all the others into one spot.
    start = np.clip(places, *np.quantile(places, (0.01, 0.99), axis=0))
    for _ in range(_SMOOTHINGS):
        start = (start + walk @ start) / 2
    start -= start.mean(axis=0)
    # A type with no link to the others is never drawn back, so none may start far off.
    return _START_SPREAD * np.arcsinh(start / (start[:, 0].std() or 1))


def descend(
    graph: sparse.csr_array, start: np.ndarray, seed: int, progress: Callable[[float], None]
) -> np.ndarray:
    """Move the cells from their `start`, in ever smaller steps."""
    random = np.random.default_rng(seed)
    n, n_axes = start.shape
    # The kernel always has three axes. One that starts flat stays so.
    places = np.zeros((n, 3), np.float32)
    places[:, :n_axes] = start + 0.01 * random.standard_normal(start.shape)
    links = (graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), graph.data)
    velocities = np.zeros_like(places)
    # Each cell is pushed by a run of these. There are spare ones, so that no run falls off the end.
    shuffled = np.resize(random.permutation(n), n + _STRANGERS)
    for done in range(_ROUNDS):
        if done % 10 == 0:
            progress(done / _ROUNDS)
        strangers = np.ascontiguousarray(places.take(shuffled, axis=0).T)
        runs = np.array(random.integers(n, size=n), np.uint32)
        velocities *= _MOMENTUM
        for_rows(partial(_accelerate, velocities, places, *links, strangers, runs), n, _ROWS)
        places += np.float32(1 - done / _ROUNDS) * velocities
    return places[:, :n_axes]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _accelerate(
    velocities: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    linked: np.ndarray,
    strengths: np.ndarray,
    strangers: np.ndarray,
    runs: np.ndarray,
    rows: slice,
) -> None:
    """Add the force on each of the `rows` to its velocity, per unit of its links' strength."""
    one = np.float32(1)
    for cell in range(rows.start, rows.stop):
        x = places[cell, 0]
        y = places[cell, 1]
        z = places[cell, 2]
        pull_x = pull_y = pull_z = total = np.float32(0)
        for link in range(starts[cell], starts[cell + 1]):
            dx = places[linked[link], 0] - x
            dy = places[linked[link], 1] - y
            dz = places[linked[link], 2] - z
            square = dx * dx + dy * dy + dz * dz
            pull = strengths[link] * (square - _ROOM) / ((square + _ROOM) * (one + _A * square))
            pull_x += pull * dx
            pull_y += pull * dy
            pull_z += pull * dz
            total += strengths[link]
        push_x = push_y = push_z = np.float32(0)
        for stranger in range(runs[cell], runs[cell] + np.uint32(_STRANGERS)):
            dx = x - strangers[0, stranger]
            dy = y - strangers[1, stranger]
            dz = z - strangers[2, stranger]
            square = dx * dx + dy * dy + dz * dz
            push = _PUSH / ((_SOFTENING + square) * (one + _A * square))
            push_x += push * dx
            push_y += push * dy
            push_z += push * dz
        velocities[cell, 0] += pull_x / total + push_x
        velocities[cell, 1] += pull_y / total + push_y
        velocities[cell, 2] += pull_z / total + push_z
