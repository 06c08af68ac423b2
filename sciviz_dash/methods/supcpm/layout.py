"""Lay out the landmarks by gradient descent, and place any other cell among them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from sciviz_dash.lazy import lazy

from ..algebra import rotation, signed, top_eigenpairs
from ..parallel import by_rows
from .distances import CapacityDistances
from .grid import ObjectiveWeights
from .objective import TraceRatio, forces

Progress = Callable[[float], None]

# Run much longer, T keeps falling only by flinging one class away and crowding the rest.
_STEPS = 80
_RATE = 0.5
_MOMENTUM = 0.8
_LONGEST_STEP = 1.0
_PLACEMENT_STEPS = 12
_PLACEMENT_ROWS = 1024


@dataclass(frozen=True)
class Geometry:
    """The landmarks, as far as they are independent of w, d and C. `rows` finds their cells."""

    rows: np.ndarray
    mass: np.ndarray
    codes: np.ndarray
    distances: CapacityDistances
    log_distances: np.ndarray

    def log_distances_from(self, X: np.ndarray) -> np.ndarray:
        return self.distances.log_adjusted(self.distances.from_cells(X))


def classical_mds(D: np.ndarray, mass: np.ndarray, s: int) -> np.ndarray:
    """Coordinates of weighted points whose distances resemble D, with unit total variance."""
    m = len(D)
    root = np.sqrt(mass)
    G = D * D
    G -= mass @ G
    G -= (G @ mass)[:, None]
    G *= -0.5 * root
    G *= root[:, None]
    noise = np.random.default_rng(0).standard_normal((m, s), np.float32)
    if m <= 128 or not G.any():
        values, vectors = top_eigenpairs(G, s)
    else:
        operator = LinearOperator(G.shape, G.__matmul__, dtype=G.dtype)
        values, vectors = eigsh(operator, s, which="LA", v0=noise[:, 0], tol=1e-4, rng=0)
        values = values[::-1]
        vectors = vectors[:, ::-1]
    values = np.maximum(values, 1e-12)
    return signed(vectors * np.sqrt(values / values.sum()) / root[:, None]).astype(np.float32)


class Affinities:
    """P ∝ D̃^−(1+d), with D̃ multiplied by C between classes. Rows hold u_j·p_ij."""

    def __init__(self, geometry: Geometry, d: float, C: float) -> None:
        self.geometry = geometry
        self._exponent = -(1.0 + float(d))
        own_class = np.arange(geometry.codes.max() + 1)[:, None] == geometry.codes
        self._unlabelled = geometry.mass.copy()
        self._labelled = (geometry.mass * np.where(own_class, 1, C**self._exponent)).astype("f4")
        self.between = self.rows(geometry.log_distances, geometry.codes)
        np.fill_diagonal(self.between, 0)
        total = float((geometry.mass @ self.between).sum())
        for weights in (self.between, self._labelled, self._unlabelled):
            weights /= total

    def rows(self, log_distances: np.ndarray, codes: np.ndarray | None) -> np.ndarray:
        P = log_distances * self._exponent
        np.exp(np.maximum(P, -40, out=P), out=P)  # denormal numbers are very slow
        P *= self._unlabelled if codes is None else self._labelled[codes]
        return P


def gradient(Y: np.ndarray, affinities: Affinities, w: float) -> np.ndarray:
    mass = affinities.geometry.mass
    codes = affinities.geometry.codes
    field = forces(Y, affinities.between, Y, mass)
    kl = field.kl_gradient(field.normaliser(mass))
    if w == 0:
        return kl
    return (1 - w) * kl + w * TraceRatio(Y, mass, codes).half_gradient(Y, codes)


def descend(start: np.ndarray, affinities: Affinities, w: float, progress: Progress) -> np.ndarray:
    """Gradient descent with momentum and gains, as in t-SNE, then turned back to face `start`."""
    Y = start
    velocity = np.zeros_like(start)
    gains = np.ones_like(start)
    for step in range(_STEPS):
        if step % 20 == 0:
            progress(step / _STEPS)
        slope = gradient(Y, affinities, w)
        gains = np.where(slope * velocity < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
        velocity = _MOMENTUM * velocity - _RATE * gains * slope
        # Where class means nearly coincide, T is too steep for any fixed rate.
        Y = Y + np.clip(velocity, -_LONGEST_STEP, _LONGEST_STEP, out=velocity)
    mass = affinities.geometry.mass
    return facing(Y - mass @ Y, start, mass)


def facing(Y: np.ndarray, reference: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """A centred Y, turned or mirrored to lie closest to the reference."""
    return Y @ rotation((Y.T * mass) @ reference)


@dataclass(frozen=True)
class Layout:
    """The landmarks' positions Y, and the objective that they minimise."""

    Y: np.ndarray
    geometry: Geometry
    weights: ObjectiveWeights

    @lazy
    def affinities(self) -> Affinities:
        return Affinities(self.geometry, self.weights.d, self.weights.C)

    @property
    def spread(self) -> float:
        return max(float(np.sqrt((self.geometry.mass @ self.Y**2).sum())), 1e-12)

    def complete(self, X: np.ndarray, codes: np.ndarray, progress: Progress | None) -> np.ndarray:
        """Positions of all the fitted cells."""
        if len(X) == len(self.Y):
            return self.Y
        Z = self.place(X, codes, progress)
        Z[self.geometry.rows] = self.Y
        return Z

    def place(
        self,
        X: np.ndarray,
        codes: np.ndarray | None = None,
        progress: Progress | None = None,
        *,
        fitted_rows: np.ndarray | None = None,
    ) -> np.ndarray:
        """Minimise each cell's own share of the objective. Without codes, no label term acts.

        `fitted_rows` says which fitted cells these are, so that a landmark cannot attract itself.
        """
        geometry = self.geometry
        affinities = self.affinities
        w = self.weights.w
        Y = self.Y
        mass = geometry.mass
        normaliser = forces(Y, affinities.between, Y, mass).normaliser(mass)
        ratio = TraceRatio(Y, mass, geometry.codes)

        def place_rows(rows: slice) -> np.ndarray:
            own = None if codes is None else codes[rows]
            P = affinities.rows(geometry.log_distances_from(X[rows]), own)
            if fitted_rows is not None:
                P[fitted_rows[rows, None] == geometry.rows] = 0
            points = settled = Y[(P / mass).argmax(axis=1)]
            for step in range(_PLACEMENT_STEPS):
                field = forces(points, P, Y, mass)
                slope = field.kl_gradient(normaliser)
                curvature = 4 * field.stiffness[:, None]
                if own is not None and w > 0:
                    slope = (1 - w) * slope + w * ratio.half_gradient(points, own)
                    curvature = (1 - w) * curvature + w / ratio.between
                # The curvature bounds the attraction's, so the step is safe; Nesterov speeds it.
                stepped = points - np.clip(slope / (curvature + 1e-30), -2, 2)
                points = stepped + step / (step + 3) * (stepped - settled)
                settled = stepped
            return settled

        return by_rows(place_rows, len(X), _PLACEMENT_ROWS, progress)
