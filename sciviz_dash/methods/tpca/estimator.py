"""The topological PCA estimator."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from ...errors import UserError
from .. import settings
from ..algebra import product, rotation, transposed_product
from ..base import Embedder, setting, with_settings
from ..checks import Matrix
from ..extras import Extra, Graphs, Loadings, NeighbourGraph, RawWeights
from ..linear import principal_components
from ..neighbours import APPROXIMATE_NOTE, is_approximate, nearest
from ..parallel import by_rows
from ..run import Run
from .filtration import N_NEIGHBOURS, Filtration, laplacian
from .outliers import Space, takes_an_axis, without_far_cells
from .solver import Data, Descent, sparsity
from .subspace import Subspace, out_of_traps, smoothed_subspace

_PCS = 50
_FULL_SOLVE_CELLS = 12_000
_QUICK_COORDINATES = 4000  # up to here a draft can afford the whole solve
_HALVINGS = 6

Minimum = tuple[np.ndarray, np.ndarray, list[float]]  # Q, U and the objective's history


@with_settings
class RegularisedPCA(Embedder):
    """The solver that topological PCA shares with its baselines."""

    keeps_sparse = True
    axis_prefix = "tPC"
    extras: ClassVar[tuple[type[Extra], ...]] = (Loadings, RawWeights)
    robust: ClassVar[bool] = True

    beta: float = setting(settings.BETA)

    def _solve(
        self, X: Matrix, run: Run, graph: str, zeta: np.ndarray | None, gamma: float
    ) -> np.ndarray:
        self._space = self._find_space(X, run)
        pcs = self._space.pcs
        n, n_pcs = pcs.scores.shape
        s = min(self.n_components, len(pcs.variances))
        space_key = (n_pcs, self._space.far)
        data = run.stage(("tPCA data", space_key, self.robust), lambda: self._data(X))

        def linked() -> Filtration:
            neighbours = nearest(
                pcs.scores, N_NEIGHBOURS, progress=lambda f: run.progress(f / 2, "Linking cells")
            )
            return Filtration(graph, *neighbours)

        filtration = run.stage(("tPCA graph", space_key, graph), linked)
        subspace = run.stage(
            ("tPCA subspace", space_key, graph, s, self.robust),
            lambda: smoothed_subspace(
                data, filtration, s, lambda f: run.progress(0.5 + f / 4, "Smoothing on the graph")
            ),
        )
        self._filtration = filtration
        self._zeta = filtration.default_zeta if zeta is None else zeta
        self._radius = data.radius

        # Units in which a weight of 1 rivals the weakest kept PC, whatever the data's scale.
        strength = pcs.variances[s - 1] * (n - 1) / data.radius
        self._beta = self.beta * strength * np.sqrt(s / n)
        gamma_unit = strength / (2 * filtration.mean_degree(filtration.default_zeta))
        self._gamma = gamma * gamma_unit
        if self.robust:
            usual = (
                settings.GAMMA.default * gamma_unit * subspace.laplacian(filtration.default_zeta)
            )
            subspace = run.stage(
                ("tPCA start", space_key, graph, s), partial(out_of_traps, subspace, data, usual)
            )
        raw = 1 if self.robust else 2 * data.radius
        self.raw_beta_ = float(raw * self._beta)
        self.raw_gamma_ = float(raw * self._gamma)

        Q, U, history = self._minimise_with_no_cell_adrift(
            lambda zeta: self._minimise(data, subspace, zeta, run)
        )
        self.objective_history_ = [raw * value for value in history]
        turn = rotation(transposed_product(Q, subspace.start.Q))
        self._Q = product(Q, turn)
        self._U = U @ turn
        self.loadings_ = self._padded(pcs.components.T @ self._U)

        self.notes_ += pcs.notes
        if self._space.far:
            self.notes_.append(
                "Outliers that would have taken an axis were drawn in to the other cells: "
                f"{len(self._space.far)} of {n:,}."
            )
        if n_pcs < min(n - 1, X.shape[1]):
            self.notes_.append(f"Features enter as their first {n_pcs} principal components.")
        if is_approximate(pcs.scores):
            self.notes_.append(APPROXIMATE_NOTE)
        if n > _FULL_SOLVE_CELLS:
            self.notes_.append(
                f"Solved within {subspace.basis.shape[1]} graph-smoothed directions."
            )
        return self._Q

    def _extra(self, kind: type[Extra]) -> Extra:
        if kind is Graphs:
            return Graphs(tuple(self._filtration.scales()))
        if kind is RawWeights:
            return RawWeights(self.raw_beta_, self.raw_gamma_)
        return Loadings(self.loadings_)

    def _find_space(self, X: Matrix, run: Run) -> Space:
        s = self.n_components
        n_pcs = max(_PCS, s + 10)
        if not self.robust:
            return Space(principal_components(X, n_pcs, run))
        return run.stage(("tPCA space", s), lambda: without_far_cells(X, n_pcs, s, run))

    def _data(self, X: Matrix) -> Data:
        pcs = self._space.pcs
        norms = self._space.drawn_in(X, pcs.scores)[1]
        scores = pcs.scores.astype("f8" if len(norms) <= _FULL_SOLVE_CELLS else "f4", copy=False)
        return Data(scores, _left_out(norms, scores), float(np.sqrt(norms).mean()), self.robust)

    def _minimise_with_no_cell_adrift(self, minimise: Callable[[np.ndarray], Minimum]) -> Minimum:
        """Solve at ζ, or as near to it as leaves no cell with an axis of its own.

        A lone cell is in none of the distance filtration's graphs but the coarsest, so an axis
        that holds only that cell is the smoothest of all. Weight on the coarsest ties it down.
        """
        asked = self._zeta
        minimum = minimise(asked)
        if self._filtration.kind != "distance" or not takes_an_axis(minimum[0]).any():
            return minimum
        too_little = 0.0
        enough = 1.0
        for _ in range(_HALVINGS):
            share = (too_little + enough) / 2
            zeta = self._filtration.coarsened(asked, share)
            trial = minimise(zeta)
            if takes_an_axis(trial[0]).any():
                too_little = share
            else:
                enough = share
                minimum = trial
                self._zeta = zeta
        if enough < 1:
            self.notes_.append(
                f"{enough:.0%} of the graphs' pull was moved to the coarsest, "
                "or a loosely linked cell would have taken an axis."
            )
        return minimum

    def _minimise(self, data: Data, subspace: Subspace, zeta: np.ndarray, run: Run) -> Minimum:
        B = subspace.basis
        C = subspace.pca
        roughness = self._gamma * subspace.laplacian(zeta)
        descent = Descent(data, subspace.start, self._beta, np.sum(C * (roughness @ C)))
        if run.draft and len(B) * C.shape[1] > _QUICK_COORDINATES:
            # One round only: its weights are PCA's, so its bound is ready.
            C, U = subspace.bound.lower(C, self._beta, roughness)
            return product(B, C), U, descent.history

        def progress(done: float) -> None:
            run.progress(0.75 + done / 4, "Solving")

        descent.in_basis(B, C, subspace.bound, roughness, progress)
        if len(B) <= _FULL_SOLVE_CELLS:
            PL = laplacian(self._filtration.adjacency(zeta, np.float64))
            descent.in_full(self._gamma * PL, progress)
        return descent.solution.Q, descent.solution.U, descent.history

    def _transform(self, X: Matrix) -> np.ndarray:
        """Solve the condition that a fitted cell meets at the minimum, with the others held still.

        (w·UᵀU + γd̄ + βv − γ·Qᵀ·PL·Q)·q = w·Uᵀx + (γd̄ + β·QᵀVQ)·q̄, where q̄ is the mean of its
        neighbours, d̄ the mean degree, and w and v are the cell's weights at q̄.
        """
        Q = self._Q
        U = self._U
        beta = self._beta
        gamma = self._gamma
        pcs = self._space.pcs
        x, norms = self._space.drawn_in(X, pcs.transform(X))
        neighbours, distances = nearest(pcs.scores, N_NEIGHBOURS, x)
        links = self._filtration.link_weights(distances, self._zeta) + 1e-20
        links /= links.sum(axis=1, keepdims=True)
        mean = by_rows(lambda r: np.einsum("ij,ijk->ik", links[r], Q[neighbours[r]]), len(x), 4096)
        left_out = _left_out(norms, x)
        w = Data(x, left_out, self._radius, self.robust).loss(mean, U)[1]
        v = sparsity(mean, len(Q))[1]

        identity = np.eye(Q.shape[1])
        degree = self._filtration.mean_degree(self._zeta)
        PL = laplacian(self._filtration.adjacency(self._zeta, Q.dtype))
        # Axes rougher than the mean degree would make the system indefinite.
        values, vectors = np.linalg.eigh(transposed_product(Q, product(PL, Q)))
        smoothing = gamma * (vectors * np.maximum(degree - values, 0)) @ vectors.T
        QVQ = transposed_product(Q, sparsity(Q, len(Q))[1][:, None] * Q)
        right = w[:, None] * (x @ U) + mean @ (gamma * degree * identity + beta * QVQ)
        fit = U.T @ U + 1e-12 * np.sum(U**2) * identity

        def solve(rows: slice) -> np.ndarray:
            left = w[rows, None, None] * fit + beta * v[rows, None, None] * identity + smoothing
            return np.linalg.solve(left, right[rows, :, None])[..., 0]

        return by_rows(solve, len(x), 1024)


def _left_out(squared_norms: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.maximum(squared_norms - np.einsum("ij,ij->i", scores, scores, dtype=np.float64), 0)


@with_settings
class TopologicalPCA(RegularisedPCA):
    """Q that minimises ‖X − QUᵀ‖₂,₁ + β‖Q‖₂,₁ + γ·tr(Qᵀ·PL·Q), with QᵀQ = I and PL = Σ ζₜ·Lᵗ.

    X is centred, and Lᵗ is the Laplacian of the t-th neighbour graph. No labels are used.

    Parameters
    ----------
    filtration
        "knn" (8 graphs, of 1, 3, … 15 neighbours) or "distance" (7, of ever longer edges).
    zeta
        A weight for each graph, finest first; by default 1/t. "distance" ignores an eighth.
    beta, gamma
        The weights of sparsity and of the graph, relative to the data's scale.
    n_components
        The number of axes.
    random_state
        The seed of every random choice.

    Attributes
    ----------
    embedding_ : (n, n_components) array
        Coordinates of the fitted cells.
    notes_ : list of str
        A plain sentence for each approximation made.
    loadings_ : (p, n_components) array
        U, so that X is close to Q·Uᵀ.
    raw_beta_, raw_gamma_ : float
        The weights as they enter the objective.
    objective_history_ : list of float
    """

    extras = (Loadings, RawWeights, Graphs)

    filtration: str = setting(settings.FILTRATION)
    zeta: Sequence[float] | None = None
    gamma: float = setting(settings.GAMMA)

    def scales(self) -> list[NeighbourGraph]:
        """Give the graph that each ζ weighs.

        Returns
        -------
        A `NeighbourGraph` for each scale, finest first, with its edges and its number of pieces.
        """
        return self._filtration.scales()

    def _fit(self, X: Matrix, labels: None, run: Run) -> np.ndarray:
        zeta = None
        needed = settings.N_SCALES[self.filtration]
        if self.zeta is not None:
            if np.shape(self.zeta) not in ((needed,), (settings.N_SCALES["knn"],)):
                raise UserError(f"The {self.filtration} filtration needs {needed} ζ weights.")
            for weight in self.zeta:
                settings.PENALTY_RANGE.require("Each weight ζ", weight)
            zeta = np.array(self.zeta, float)[:needed]
        return self._solve(X, run, self.filtration, zeta, self.gamma)
