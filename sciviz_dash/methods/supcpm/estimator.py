"""The supCPM and CPM estimators."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..algebra import rotation
from ..base import Embedder
from ..checks import Labels, require_choice, require_number
from ..landmarks import choose_landmarks
from ..run import Run
from .distances import METRICS, CapacityDistances
from .draft import carry
from .layout import Affinities, Geometry, Layout, Progress, classical_mds, phase_one, phase_two

_DRAFT_LANDMARKS = 384


class _Weights(NamedTuple):
    w: float
    d: float
    C: float


_DEFAULTS = _Weights(0.7, 2.0, 1.3)


@dataclass(frozen=True)
class _Stages:
    """The stages of a fit, each remembered under the parameters that it depends on."""

    X: np.ndarray
    codes: np.ndarray
    run: Run
    name: str
    metric: str
    s: int
    n_landmarks: int
    seed: int

    def key(self, *parts: object) -> tuple[object, ...]:
        return (self.name, self.metric, self.s, self.n_landmarks, self.seed, *parts)

    def progress(self, start: float, end: float, message: str) -> Progress:
        return lambda done: self.run.progress(start + done * (end - start), message)

    @cached_property
    def geometry(self) -> Geometry:
        return self.run.stage(self.key("geometry"), self._measure)

    def _measure(self) -> Geometry:
        self.run.progress(0, "Measuring distances")
        marks = choose_landmarks(self.codes, self.n_landmarks, self.seed)
        mass = (marks.weights / len(self.X)).astype(np.float32)
        value_range = float(self.X.max() - self.X.min())
        distances = CapacityDistances(self.X[marks.rows], value_range, self.metric, self.s)
        logs = distances.log_adjusted(distances.between)
        start = classical_mds(distances.between, mass, self.s)
        return Geometry(marks.rows, mass, self.codes[marks.rows], distances, logs, start)

    def layout(self, weights: _Weights) -> Layout:
        w, d, C = weights
        geometry = self.geometry
        affinities = Affinities(geometry, d, C)
        Y = self.run.stage(
            self.key("phase one", d, C),
            lambda: phase_one(affinities, self.progress(0.1, 0.3, "Keeping the geometry")),
        )
        if w > 0:
            Y = self.run.stage(
                self.key("phase two", *weights),
                lambda: phase_two(Y, affinities, w, self.progress(0.3, 0.5, "Separating classes")),
            )
        return Layout(Y @ rotation((Y.T * geometry.mass) @ geometry.start), affinities, w)

    def picture(self, weights: _Weights, layout: Layout | None = None) -> np.ndarray:
        placing = self.progress(0.5, 1, "Placing cells")
        return self.run.stage(
            self.key("picture", *weights),
            lambda: (layout or self.layout(weights)).complete(self.X, self.codes, placing),
        )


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
        return self._solve(self._stages(X, np.zeros(len(X), np.intp), run), _Weights(0, 1, 1))

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self._layout.place(X)

    def _stages(self, X: np.ndarray, codes: np.ndarray, run: Run) -> _Stages:
        require_number("The number of components", self.n_components, 1, 3, whole=True)
        require_choice("The distance", self.metric, METRICS)
        require_number("The number of landmarks", self.n_landmarks, 10, whole=True)
        size = len(X) if len(X) <= 2 * self.n_landmarks else self.n_landmarks
        settings = (self.metric, self.n_components, size, self.random_state)
        return _Stages(X, codes, run, self.axis_prefix, *settings)

    def _solve(self, stages: _Stages, weights: _Weights) -> np.ndarray:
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
        self._weights = _Weights(float(self.w), float(self.d), float(self.C))
        stages = self._stages(X, labels.codes, run)
        self._fitted = replace(stages, run=Run())  # a run's callbacks cannot be pickled
        if run.draft and stages.n_landmarks > 2 * _DRAFT_LANDMARKS:
            return self._draft(stages)
        return self._solve(stages, self._weights)

    def _draft(self, stages: _Stages) -> np.ndarray:
        """The default picture, moved as a few landmarks move between the two settings."""
        few = replace(stages, n_landmarks=_DRAFT_LANDMARKS)
        before, after = few.layout(_DEFAULTS), few.layout(self._weights)
        Z, geometry = stages.picture(_DEFAULTS), few.geometry
        turn = rotation((before.Y.T * geometry.mass) @ Z[geometry.rows])
        self._layout = replace(after, Y=after.Y @ turn)
        self.notes_.append(f"A draft, from {len(after.Y):,} landmark cells.")
        return carry(Z, stages.codes, before.Y @ turn, self._layout.Y, geometry.codes)
