"""The quick UMAP estimator."""

import numpy as np

from .. import settings
from ..base import Embedder, setting, with_settings
from ..checks import as_start
from ..linear import principal_components
from ..neighbours import APPROXIMATE_NOTE, is_approximate, nearest
from ..parallel import by_rows
from ..parameters import Range
from ..rare_cells import with_rare_cells
from ..run import Run
from .graph import fuzzy_graph, link_strengths
from .layout import descend, likeness, smoothed_start

_SHIFTS = 3


@with_settings
class QuickUMAP(Embedder):
    """UMAP's graph and objective, solved without umap-learn, which is slow to load and compile.

    Parameters
    ----------
    n_neighbors
        The size of each cell's neighbourhood, itself included.
    init
        A picture to start from, with a row for each cell. By default it is the first PCs.
    n_landmarks
        With more cells than this, so many are laid out and the rest placed among them.
    n_components
        The number of axes, at most 3.
    random_state
        The seed of every random choice.

    Attributes
    ----------
    embedding_ : (n, n_components) array
        Coordinates of the fitted cells.
    notes_ : list of str
        A plain sentence for each approximation made.
    """

    axis_prefix = "UMAP"
    most_components = 3

    n_neighbors: int = setting(settings.NEIGHBOURS)
    init: np.ndarray | None = None
    n_landmarks: int = 150_000

    def _fit(self, X: np.ndarray, labels: None, run: Run) -> np.ndarray:
        Range(100, whole=True).require("The number of landmarks", self.n_landmarks)
        start = self._start(X)
        if is_approximate(X):
            self.notes_.append(APPROXIMATE_NOTE)
        if len(X) <= self.n_landmarks:
            self._lay_out(X, start, run)
            return self._places
        run.progress(0, "Looking for rare cells")
        rows = with_rare_cells(X, self.n_landmarks, self._seed)
        self._lay_out(X[rows], start[rows], run)
        self.notes_.append(
            f"{len(rows):,} cells were laid out, the most unusual included, "
            "and the rest placed among them."
        )
        run.progress(1, "Placing cells")
        places = self._transform(X)
        places[rows] = self._places
        return places

    def _start(self, X: np.ndarray) -> np.ndarray:
        if self.init is None:
            return self._padded(principal_components(X, self.n_components).scores)
        return as_start(self.init, len(X), self.n_components)

    def _lay_out(self, X: np.ndarray, start: np.ndarray, run: Run) -> None:
        neighbours = nearest(
            X, self.n_neighbors - 1, progress=lambda done: run.progress(done / 4, "Linking cells")
        )
        graph = fuzzy_graph(*neighbours)
        self._cells = X
        self._places = descend(
            graph,
            smoothed_start(graph, start),
            self._seed,
            lambda done: run.progress((1 + 3 * done) / 4, "Laying out cells"),
        )

    def _transform(self, X: np.ndarray) -> np.ndarray:
        neighbours, distances = nearest(self._cells, self.n_neighbors, X)
        strengths = link_strengths(distances)
        return by_rows(
            lambda rows: _amid(self._places[neighbours[rows]], strengths[rows]), len(X), 4096
        )


def _amid(neighbours: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Find where each cell's neighbours gather. Their plain mean could lie between two islands."""
    weights = strengths
    for _ in range(_SHIFTS):
        middle = np.einsum("ij,ijk->ik", weights, neighbours) / weights.sum(axis=1, keepdims=True)
        gaps = neighbours - middle[:, None]
        weights = strengths * likeness(np.einsum("ijk,ijk->ij", gaps, gaps))
    return middle
