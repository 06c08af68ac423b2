"""The supCPM and CPM estimators."""

from dataclasses import replace

import numpy as np

from ..base import Embedder
from ..checks import Labels, require_choice, require_number
from ..neighbours import nearest
from ..run import Run
from .distances import METRICS
from .stages import Stages, Weights

_DEFAULTS = Weights(w=0.7, d=2.0, C=1.3)
_NEIGHBOURS = 10
_UNSUPERVISED = Weights(w=0.0, d=1.0, C=1.0)


class CPM(Embedder):
    """Capacity preserving mapping: supCPM with d = 1, C = 1 and no labels."""

    axis_prefix = "CPM"

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: str = "euclidean",
        n_landmarks: int = 1024,
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit(self, X: np.ndarray, labels: Labels | None, run: Run) -> np.ndarray:
        stages = self._stages(X, np.zeros(len(X), np.intp), _UNSUPERVISED, run)
        return self._solve(stages, _UNSUPERVISED)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self._layout.place(X)

    def _stages(self, X: np.ndarray, codes: np.ndarray, home: Weights, run: Run) -> Stages:
        require_number("The number of components", self.n_components, 1, 3, whole=True)
        require_choice("The distance", self.metric, METRICS)
        require_number("The number of landmarks", self.n_landmarks, 10, whole=True)
        size = len(X) if len(X) <= 2 * self.n_landmarks else self.n_landmarks
        settings = (self.metric, self.n_components, size, self.random_state)
        return Stages(X, codes, run, home, *settings)

    def _solve(self, stages: Stages, weights: Weights) -> np.ndarray:
        self._layout = stages.layout(weights)
        if (m := len(self._layout.Y)) < len(stages.X):
            self.notes_.append(f"{m:,} landmark cells were laid out, and the rest placed by them.")
        return stages.picture(weights, self._layout)


class SupCPM(CPM):
    """Supervised capacity preserving mapping.

    Phase 1 minimises KL(P‖Q), and phase 2 (1−w)·KL + w·T/2, where T = tr(within)/tr(between).
    P ∝ D̃^−(1+d) for the capacity-adjusted distance D̃, which C multiplies between classes.

    Parameters
    ----------
    w
        The label weight, from 0 to 1. At 1 classes collapse to points.
    d
        Degrees of freedom: the larger, the less that long distances count.
    C
        The stretch of distances between classes, at least 1.
    metric
        "euclidean" or "geodesic".
    n_landmarks
        With more than twice this many cells, this many are laid out and the rest placed by them.
    """

    uses_labels = True
    axis_prefix = "supCPM"

    def __init__(
        self,
        n_components: int = 2,
        *,
        w: float = _DEFAULTS.w,
        d: float = _DEFAULTS.d,
        C: float = _DEFAULTS.C,
        metric: str = "euclidean",
        n_landmarks: int = 1024,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            n_components, metric=metric, n_landmarks=n_landmarks, random_state=random_state
        )
        self.w = w
        self.d = d
        self.C = C

    @property
    def phase_one_(self) -> np.ndarray:
        """The (n, n_components) picture before phase 2, computed when it is asked for."""
        return self._fitted.picture(self._weights._replace(w=0)).copy()

    def _fit(self, X: np.ndarray, labels: Labels | None, run: Run) -> np.ndarray:
        assert labels is not None
        require_number("The label weight w", self.w, 0, 1)
        require_number("The degrees of freedom d", self.d, 0.1, 20)
        require_number("The stretch between classes C", self.C, 1, 100)
        self._weights = Weights(float(self.w), float(self.d), float(self.C))
        stages = self._stages(X, labels.codes, _DEFAULTS, run)
        self._fitted = replace(stages, run=Run())  # a run's callbacks cannot be pickled
        if run.draft and stages.needs_draft:
            self._layout, Z = stages.draft(self._weights)
            self.notes_.append(f"A draft, from {len(self._layout.Y):,} landmark cells.")
            return Z
        return self._solve(stages, self._weights)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        """A new cell has no label, so it is moved as the label terms moved its neighbours."""
        fitted = self._fitted.X
        neighbours = nearest(fitted, min(_NEIGHBOURS, len(fitted)), X)[0]
        rows, where = np.unique(neighbours, return_inverse=True)
        moves = self.embedding_[rows] - self._layout.place(fitted[rows], fitted_rows=rows)
        return self._layout.place(X) + moves[where.reshape(neighbours.shape)].mean(axis=1)
