"""The supCPM and CPM estimators."""

from dataclasses import replace

import numpy as np

from .. import settings
from ..base import Embedder, setting, with_settings
from ..blind.learnt import learn
from ..checks import EncodedLabels
from ..extras import Extra, PhaseOne
from ..neighbours import nearest
from ..parameters import BLIND, Range
from ..run import Run
from .blind import BlindStages
from .grid import GRID, ObjectiveWeights, corners
from .stages import Stages

_DEFAULTS = ObjectiveWeights(
    settings.LABEL_WEIGHT.default, settings.NEAR_FOCUS.default, settings.CLASS_GAP.default
)
_NEIGHBOURS = 10
_LANDMARKS_PER_CLASS = 12
_UNSUPERVISED = ObjectiveWeights(w=0.0, d=1.0, C=1.0)


@with_settings
class CPM(Embedder):
    """Capacity preserving mapping: supCPM with d = 1, C = 1 and no labels."""

    axis_prefix = "CPM"
    most_components = 3

    metric: str = setting(settings.DISTANCE)
    n_landmarks: int = 1024

    def _fit(self, X: np.ndarray, labels: EncodedLabels | None, run: Run) -> np.ndarray:
        stages = self._stages(X, np.zeros(len(X), np.intp), _UNSUPERVISED, run)
        return self._solve(stages, _UNSUPERVISED)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self._layout.place(X)

    def _stages(self, X: np.ndarray, codes: np.ndarray, home: ObjectiveWeights, run: Run) -> Stages:
        Range(10, whole=True).require("The number of landmarks", self.n_landmarks)
        size = len(X) if len(X) <= 2 * self.n_landmarks else self.n_landmarks
        return Stages(X, codes, run, home, self.metric, self.n_components, size, self._seed)

    def _solve(self, stages: Stages, weights: ObjectiveWeights) -> np.ndarray:
        self._layout = stages.layout(weights)
        if (m := len(self._layout.Y)) < len(stages.X):
            self.notes_.append(_placed_by(m))
        return stages.picture(weights)


@with_settings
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
    solving
        "exact", or "blended" from solutions on a fixed grid, which is continuous in w, d and C.
    placing
        "published" moves each cell by its own label. "blind" goes beyond the paper: the classes
        are laid out as above, and a cell goes to those that its features point to.
    n_leading
        Distances use only the first this many columns of X. Blind placing learns from all.
    metric
        "euclidean" or "geodesic".
    n_landmarks
        With more than twice this many cells, this many are laid out and the rest placed by them.
        Blind placing needs fewer, and lays out at most three quarters of this many.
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
    """

    uses_labels = True
    axis_prefix = "supCPM"
    extras = (PhaseOne,)

    w: float = setting(settings.LABEL_WEIGHT)
    d: float = setting(settings.NEAR_FOCUS)
    C: float = setting(settings.CLASS_GAP)
    solving: str = setting(settings.SOLVING)
    placing: str = setting(settings.PLACING)
    n_leading: int | None = None

    @property
    def phase_one_(self) -> np.ndarray:
        """The (n, n_components) picture before phase 2, computed when it is asked for."""
        return self._fitted.picture(self._weights._replace(w=0)).copy()

    def prepare_drags(self, run: Run) -> None:
        """Solve ahead all that a drag of one slider can need.

        Parameters
        ----------
        run
            The fit's run, whose memory keeps the solutions.
        """
        stages = self._fitted.on(run, blended=True)
        for name, stops in GRID.items():
            for value in stops:
                stages.draft(self._weights._replace(**{name: value}))

    def _extra(self, kind: type[Extra]) -> Extra:
        return PhaseOne(self.phase_one_)

    def _fit(self, X: np.ndarray, labels: EncodedLabels | None, run: Run) -> np.ndarray:
        assert labels is not None
        self._weights = ObjectiveWeights(float(self.w), float(self.d), float(self.C))
        # The frames of a drag are always blends, since a solve for each would be too slow.
        blended = self.solving == "blended" or run.draft
        if blended and (n_solutions := len(corners(self._weights))) > 1:
            self.notes_.append(f"A blend of the solutions at {n_solutions} nearby settings.")
        leading = self._leading(X, self.n_leading, run)
        stages = replace(self._stages(leading, labels.codes, _DEFAULTS, run), blended=blended)
        if self.placing == BLIND:
            return self._fit_blind(X, labels, stages)
        self._fitted: Stages | BlindStages = stages.on(Run(), blended=blended)  # so that it pickles
        if run.draft and stages.needs_draft:
            self._layout = stages.layout(self._weights)
            self.notes_.append(_drafted_from(len(self._layout.Y)))
            return stages.draft(self._weights)
        return self._solve(stages, self._weights)

    def _fit_blind(self, X: np.ndarray, labels: EncodedLabels, published: Stages) -> np.ndarray:
        run = published.run
        learnt = learn(X, published.X.shape[1], labels, self._seed, run)
        n_unlabelled = min(len(X), 3 * self.n_landmarks // 4)
        n_labelled = max(self.n_landmarks // 4, _LANDMARKS_PER_CLASS * len(labels.classes))
        brief = replace(published, brief=True)
        unlabelled = replace(brief, home=_DEFAULTS.without_labels, n_landmarks=n_unlabelled)
        classes = replace(brief, n_landmarks=min(n_labelled, n_unlabelled), start=unlabelled)
        stages = BlindStages(learnt, unlabelled, classes)
        Z = stages.draft(self._weights) if run.draft else stages.picture(self._weights)
        self._fitted = stages.on(Run(), blended=published.blended)
        if n_unlabelled < len(X):
            self.notes_.append(_placed_by(n_unlabelled))
        if run.draft and unlabelled.needs_draft and self._weights.d != _DEFAULTS.d:
            self.notes_.append(_drafted_from(n_unlabelled))
        self.notes_ += learnt.classifier.recognition.notes
        return Z

    def _transform(self, X: np.ndarray) -> np.ndarray:
        """Place new cells. As published, each moves as the label terms moved its neighbours."""
        if isinstance(self._fitted, BlindStages):
            return self._fitted.place(X, self._weights)
        X = X[:, : self.n_leading]
        fitted = self._fitted.X
        neighbours = nearest(fitted, min(_NEIGHBOURS, len(fitted)), X)[0]
        rows, where = np.unique(neighbours, return_inverse=True)
        moves = self.embedding_[rows] - self._layout.place(fitted[rows], fitted_rows=rows)
        return self._layout.place(X) + moves[where.reshape(neighbours.shape)].mean(axis=1)


def _placed_by(n_landmarks: int) -> str:
    return f"{n_landmarks:,} landmark cells were laid out, and the rest placed by them."


def _drafted_from(n_landmarks: int) -> str:
    return f"A draft, from {n_landmarks:,} landmark cells."
