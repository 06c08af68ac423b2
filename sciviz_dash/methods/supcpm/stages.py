"""The stages of a supCPM fit, each remembered under the parameters that it depends on.

The objective has many local minima. Were every grid point solved from the MDS start, two
neighbours could swap classes. So phase 1 starts from its own result at fixed `home` weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ..landmarks import choose_landmarks
from ..run import Run
from .distances import CapacityDistances
from .draft import carry
from .grid import ObjectiveWeights, corners
from .layout import Affinities, Geometry, Layout, Progress, classical_mds, descend, facing

T = TypeVar("T")

# Up to here, all cells are placed at each grid point. Beyond, that would take too long.
_BLENDED_CELLS = 10_000


@dataclass(frozen=True)
class Stages:
    """One layout of X's landmarks. It begins from the picture of `start`, or else from MDS."""

    X: np.ndarray
    codes: np.ndarray
    run: Run
    home: ObjectiveWeights
    metric: str
    s: int
    n_landmarks: int
    seed: int
    blended: bool = False
    brief: bool = False
    start: "Stages | None" = None
    # Grid points share stages, even where the run remembers nothing.
    _known: dict[tuple[object, ...], Any] = field(default_factory=dict, repr=False)

    @property
    def needs_draft(self) -> bool:
        return len(self.X) > _BLENDED_CELLS

    def on(self, run: Run, *, blended: bool) -> "Stages":
        """The same stages for another run, with what is known so far."""
        start = self.start and self.start.on(run, blended=self.start.blended)
        return replace(self, run=run, blended=blended, start=start, _known=dict(self._known))

    def layout(self, weights: ObjectiveWeights) -> Layout:
        """The landmarks' positions at these weights."""
        factors = self._factors(weights)
        Y = _blend(factors, [self._solved(corner).Y for corner in factors])
        return Layout(Y, self._geometry(), weights)

    def picture(self, weights: ObjectiveWeights) -> np.ndarray:
        """The positions of all cells at these weights."""
        if self.needs_draft:
            return self._completed(self.layout(weights), self._progress(0.5, 1, "Placing cells"))
        factors = self._factors(weights)
        pictures = []
        for at, corner in enumerate(factors):
            progress = self._progress(0.5, 1, "Placing cells", at, len(factors))
            pictures.append(self._completed(self._solved(corner), progress))
        return _blend(factors, pictures)

    def draft(self, weights: ObjectiveWeights) -> np.ndarray:
        """The picture if that is quick, or else the home picture moved as the landmarks move."""
        if not self.needs_draft:
            return self.picture(weights)
        before = self.layout(self.home).Y
        after = self.layout(weights).Y
        return carry(self.picture(self.home), self.codes, before, after, self._geometry().codes)

    def _factors(self, weights: ObjectiveWeights) -> dict[ObjectiveWeights, float]:
        """What to multiply each corner's picture by, so that a wider one counts for no more."""
        shares = corners(weights) if self.blended else {weights: 1.0}
        spreads = {
            corner: self._solved(corner, at, len(shares)).spread for at, corner in enumerate(shares)
        }
        spread = sum(shares[corner] * spreads[corner] for corner in shares)
        return {corner: shares[corner] * spread / spreads[corner] for corner in shares}

    def _solved(self, corner: ObjectiveWeights, at: int = 0, of: int = 1) -> Layout:
        """Both phases at one point of the grid, which is number `at` `of` those being solved."""
        geometry = self._geometry()
        affinities = cache(lambda: Affinities(geometry, corner.d, corner.C))

        def phase(start: np.ndarray, w: float, message: str, number: int) -> np.ndarray:
            progress = self._progress(0.2, 0.5, message, 2 * at + number, 2 * of)
            name = ("layout", *corner._replace(w=w))
            return self._stage(name, lambda: descend(start, affinities(), w, progress))

        Y = self._stage(("start",), self._settle)
        if self._needs_phase_one(corner):
            Y = phase(Y, 0.0, "Keeping the geometry", 0)
        if corner.w > 0:
            Y = phase(Y, corner.w, "Separating the groups", 1)
        if self.blended and corner != self.home:
            # Pictures that face different ways would cancel out in a blend.
            Y = facing(Y, self._solved(self.home, at, of).Y, geometry.mass)
        return Layout(Y, geometry, corner)

    def _needs_phase_one(self, corner: ObjectiveWeights) -> bool:
        """Whether to run phase 1 again. A `brief` fit does so only if the start will not do."""
        if not self.brief:
            return True
        return corner.w == 0 and corner != (self.start or self).home

    def _completed(self, layout: Layout, progress: Progress) -> np.ndarray:
        name = ("picture", self.blended, *layout.weights)
        return self._stage(name, lambda: layout.complete(self.X, self.codes, progress))

    def _geometry(self) -> Geometry:
        return self._stage(("geometry",), self._measure)

    def _measure(self) -> Geometry:
        self.run.progress(0, "Measuring distances")
        marks = choose_landmarks(self.codes, self.n_landmarks, self.seed)
        mass = (marks.weights / len(self.X)).astype(np.float32)
        value_range = float(self.X.max() - self.X.min())
        distances = CapacityDistances(self.X[marks.rows], value_range, self.metric, self.s)
        logs = distances.log_adjusted(distances.between)
        return Geometry(marks.rows, mass, self.codes[marks.rows], distances, logs)

    def _settle(self) -> np.ndarray:
        geometry = self._geometry()
        if self.start:
            Y = self.start.picture(self.start.home)[geometry.rows]
            return Y - geometry.mass @ Y
        mds = classical_mds(geometry.distances.between, geometry.mass, self.s)
        affinities = Affinities(geometry, self.home.d, self.home.C)
        return descend(mds, affinities, 0, self._progress(0.05, 0.2, "Keeping the geometry"))

    def _stage(self, name: tuple[object, ...], compute: Callable[[], T]) -> T:
        sizes = (self.X.shape[1], self.s, self.n_landmarks)
        key = ("supCPM", self.home, self.metric, *sizes, self.seed, self.brief, *name)
        if key not in self._known:
            self._known[key] = self.run.stage(key, compute)
        return self._known[key]

    def _progress(
        self, start: float, end: float, message: str, at: int = 0, of: int = 1
    ) -> Progress:
        """Make a callback that reports within part `at` `of` the span from start to end."""
        return lambda done: self.run.progress(start + (at + done) / of * (end - start), message)


def _blend(factors: dict[ObjectiveWeights, float], pictures: list[np.ndarray]) -> np.ndarray:
    scaled = [factor * Z for factor, Z in zip(factors.values(), pictures, strict=True)]
    return np.sum(scaled, axis=0)
