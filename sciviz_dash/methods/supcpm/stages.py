"""The stages of a supCPM fit, each remembered under the parameters that it depends on.

The objective has many local minima. Were every setting solved from the MDS start, a small move of
a slider could swap two classes. So phase 1 starts from its own result at fixed `home` weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from ..landmarks import choose_landmarks
from ..run import Run
from .distances import CapacityDistances
from .draft import carry
from .layout import Affinities, Geometry, Layout, Progress, classical_mds, descend

T = TypeVar("T")

_DRAFT_LANDMARKS = 512


class ObjectiveWeights(NamedTuple):
    w: float
    d: float
    C: float


@dataclass(frozen=True)
class Stages:
    X: np.ndarray
    codes: np.ndarray
    run: Run
    home: ObjectiveWeights
    metric: str
    s: int
    n_landmarks: int
    seed: int

    @property
    def needs_draft(self) -> bool:
        return self.n_landmarks > 1.5 * _DRAFT_LANDMARKS

    def layout(self, weights: ObjectiveWeights, *, few: bool = False) -> Layout:
        """The landmarks' positions at these weights, or those of a `few` of them."""
        every = self._stage(("geometry",), self._measure)
        start = self._stage(("start",), lambda: self._settle(every))
        geometry = every
        if few:
            geometry = self._stage(("few",), lambda: every.thinned(_DRAFT_LANDMARKS, self.seed))
        affinities = Affinities(geometry, weights.d, weights.C)

        def phase(start: np.ndarray, w: float, progress: Progress) -> np.ndarray:
            name = ("layout", few, *weights._replace(w=w))
            return self._stage(name, lambda: descend(start, affinities, w, progress))

        Y = phase(start[geometry.columns], 0.0, self._progress(0.2, 0.35, "Keeping the geometry"))
        if weights.w > 0:
            Y = phase(Y, weights.w, self._progress(0.35, 0.5, "Separating the classes"))
        return Layout(Y, affinities, weights.w)

    def picture(self, weights: ObjectiveWeights, layout: Layout | None = None) -> np.ndarray:
        progress = self._progress(0.5, 1, "Placing cells")

        def complete() -> np.ndarray:
            return (layout or self.layout(weights)).complete(self.X, self.codes, progress)

        return self._stage(("picture", *weights), complete)

    def draft(self, weights: ObjectiveWeights) -> tuple[Layout, np.ndarray]:
        """The home picture, moved as a few landmarks move between the two settings."""
        before = self.layout(self.home, few=True)
        after = self.layout(weights, few=True)
        own = after.affinities.geometry.codes
        return after, carry(self.picture(self.home), self.codes, before.Y, after.Y, own)

    def _measure(self) -> Geometry:
        self.run.progress(0, "Measuring distances")
        marks = choose_landmarks(self.codes, self.n_landmarks, self.seed)
        mass = (marks.weights / len(self.X)).astype(np.float32)
        value_range = float(self.X.max() - self.X.min())
        distances = CapacityDistances(self.X[marks.rows], value_range, self.metric, self.s)
        logs = distances.log_adjusted(distances.between)
        return Geometry(marks.rows, mass, self.codes[marks.rows], distances, logs, slice(None))

    def _settle(self, geometry: Geometry) -> np.ndarray:
        mds = classical_mds(geometry.distances.between, geometry.mass, self.s)
        affinities = Affinities(geometry, self.home.d, self.home.C)
        return descend(mds, affinities, 0, self._progress(0.05, 0.2, "Keeping the geometry"))

    def _stage(self, name: tuple[object, ...], compute: Callable[[], T]) -> T:
        settings = (self.home, self.metric, self.s, self.n_landmarks, self.seed)
        return self.run.stage(("supCPM", *settings, *name), compute)

    def _progress(self, start: float, end: float, message: str) -> Progress:
        return lambda done: self.run.progress(start + done * (end - start), message)
