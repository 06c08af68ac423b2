"""The HSS-LDA estimator."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ...errors import UserError
from .. import settings
from ..algebra import rotation
from ..base import setting, with_settings
from ..checks import EncodedLabels, Matrix, loaded
from ..extras import Elbow, Extra, Loadings, PanelAccuracy
from ..parameters import CONFUSION, FeatureNames, Range
from ..run import Run
from .axes import Axes, DiscriminantEmbedder, between_shares, clearest, discriminants, filled
from .cell_scores import Score
from .panel_accuracy import KeptCells, cross_validate, sizes_to_try
from .panels import Panels, PanelSearch
from .search import BestBySize

# The confusion score's default panel: the smallest that comes this near the best, within a limit.
_NEAR_BEST = 0.005
_LARGEST_DEFAULT = 20

_SCORE_NAMES = {
    "euclidean": "Least distance between groups",
    "silhouette": "Silhouette",
    "pce": "1 − pixel entropy",
    "pixel_density": "1 − pixel overlap",
    CONFUSION: "Expected accuracy",
}


@with_settings
class HSSLDA(DiscriminantEmbedder):
    """LDA on the features that hybrid subset selection finds to separate the classes best.

    Parameters
    ----------
    metric
        "euclidean", "silhouette", "pce", "pixel_density", or a function of (Z, y) for which higher
        is better. Z holds LD1 and LD2, or LD1 alone for two classes. "confusion" goes beyond the
        paper: it heeds every pair of classes, and draws the plane that confuses them least.
    size
        The number of features to use, clipped to the curve. None or 0 takes `elbow_`.
    size_rule
        "elbow" is the paper's rule, which can pass the curve's peak. "peak_at_most" stops there.
        The confusion score has a rule of its own, which never passes it.
    max_features
        Where the search stops. By default it takes in all of up to 100 features, and otherwise 50.
    pinned, banned
        Features that every panel must have, and that none may: column numbers, or names if X is a
        DataFrame.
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
    best_scores_, best_subsets_ : dict
        For each size, the best score and its features. Pixel density and confusion are given as
        one minus their value, so that higher is always better.
    ranked_features_ : array of int
        The columns in use, from the largest standardised loading to the smallest.
    elbow_, peak_, size_ : int
        The default size, the size with the highest score, and the size in use.
    cap_ : int or None
        The size at which the search stopped short of all features.
    """

    extras = (Loadings, Elbow, PanelAccuracy)

    metric: str | Score = settings.SEPARATION.default
    size: int | None = None
    size_rule: str = setting(settings.SIZE_RULE)
    max_features: int | None = None
    pinned: Sequence[int | str] = settings.PINNED.default
    banned: Sequence[int | str] = settings.BANNED.default

    def panel_accuracy(
        self, groups: ArrayLike | None = None, *, run: Run | None = None
    ) -> PanelAccuracy:
        """Test panels of about ten sizes, with the search redone without the hidden cells.

        Parameters
        ----------
        groups
            A group, such as a donor, for each fitted cell. Groups are hidden whole.
        run
            Hears the progress.

        Returns
        -------
        A result whose `accuracy` has the held-out balanced accuracy by size, and whose `notes`
        say if only a subset of the cells was used.
        """
        check_is_fitted(self, "embedding_")
        search = self._search
        model = clone(self).set_params(pinned=search.pinned, banned=search.banned)
        sizes = sizes_to_try(min(self.best_scores_), max(self.best_scores_), self.elbow_)
        return cross_validate(model, self._kept_cells, sizes, groups, (run or Run()).progress)

    def _fit(self, X: Matrix, labels: EncodedLabels, run: Run) -> np.ndarray:
        settings.MARKERS.require(self.size or 0)
        self._search = self._checked_search()
        panels = self._search.panels(X, labels, run)
        curve = panels.curve
        features = panels.moments.features
        self.best_scores_ = dict(sorted(curve.scores.items()))
        self.best_subsets_ = {n: features[list(curve.subsets[n])] for n in self.best_scores_}
        self.elbow_ = self._default_size(curve)
        self.peak_ = curve.peak
        self.cap_ = panels.cap
        self.size_ = int(np.clip(self.size or self.elbow_, min(curve.scores), max(curve.scores)))
        self.notes_ += panels.notes
        self._kept_cells = run.stage(
            ("HSS kept cells", self._seed), lambda: KeptCells.of(X, labels, self._seed)
        )

        if self.metric == CONFUSION:
            axes = self._turned_axes(panels, run)
        else:
            axes = _aligned_axes(panels, self.size_, self.n_components)
        # The axes' entries are per standard deviation, so that a feature's units do not rank it.
        weights = np.linalg.norm(axes.vectors, axis=1)
        self.ranked_features_ = axes.moments.features[np.argsort(-weights, kind="stable")]
        if len(features) == X.shape[1]:
            return self._adopt(axes, X)
        key = ("columns", features.tobytes())
        return self._adopt(axes, run.stage(key, lambda: loaded(X[:, features])), features)

    def _extra(self, kind: type[Extra]) -> Extra:
        if kind is PanelAccuracy:
            return self.panel_accuracy()
        if kind is not Elbow:
            return super()._extra(kind)
        subsets = {size: tuple(best.tolist()) for size, best in self.best_subsets_.items()}
        name = "Score" if callable(self.metric) else _SCORE_NAMES[self.metric]
        return Elbow(
            scores=dict(self.best_scores_),
            subsets=subsets,
            chosen=tuple(self.ranked_features_.tolist()),
            size=self.size_,
            elbow=self.elbow_,
            peak=self.peak_,
            cap=self.cap_,
            score_name=name,
        )

    def _checked_search(self) -> PanelSearch:
        if not callable(self.metric):
            settings.SEPARATION.require(self.metric)
        if self.max_features is not None:
            Range(2, whole=True).require("The largest number of features", self.max_features)
        pinned = self._columns(settings.PINNED, self.pinned)
        banned = self._columns(settings.BANNED, self.banned)
        if set(pinned) & set(banned):
            raise UserError("A feature cannot be both pinned and banned: take it off one list.")
        return PanelSearch(self.metric, self.max_features, pinned, banned, self._seed)

    def _columns(self, parameter: FeatureNames, given: Sequence[int | str]) -> tuple[int, ...]:
        """Sorted column numbers, from a mix of numbers and names."""
        features = [] if given is None else np.ravel(np.array(given, object)).tolist()
        names = [feature for feature in features if isinstance(feature, str)]
        numbers = [feature for feature in features if not isinstance(feature, str)]
        if names and not hasattr(self, "feature_names_in_"):
            raise UserError(f"{parameter.label} can be names only if X is a DataFrame.")
        for number in numbers:
            Range(0, self.n_features_in_ - 1, whole=True).require("A column number", number)
        named = parameter.columns(names, getattr(self, "feature_names_in_", ()))
        return tuple(sorted({*map(int, numbers), *named}))

    def _default_size(self, curve: BestBySize) -> int:
        if self.metric == CONFUSION:
            limit = max(_LARGEST_DEFAULT, min(curve.scores))
            return min(curve.smallest_within(_NEAR_BEST), limit)
        return curve.elbow if self.size_rule == "elbow" else min(curve.elbow, curve.peak)

    def _turned_axes(self, panels: Panels, run: Run) -> Axes:
        """The clearest axes at this size, arranged and turned like those at the default size."""

        def at(size: int, layout: np.ndarray | None) -> Axes:
            moments = panels.moments.subset(np.array(panels.curve.subsets[size]))
            return run.stage(
                ("HSS clearest axes", self._search, size, self.n_components),
                lambda: clearest(moments, self.n_components, self._seed, layout),
            )

        default = at(self.elbow_, None)
        if self.size_ == self.elbow_:
            return default
        axes = at(self.size_, default.moments.means @ default.vectors)
        reference = panels.moments.total_times(_widened(default, panels, self.n_components))
        agreement = _widened(axes, panels, self.n_components).T @ reference
        # Only the plane may turn: any later axis has a meaning of its own, and can only flip.
        turn = np.diag(np.where(np.diag(agreement) < 0, -1.0, 1.0))
        if len(axes.shares) >= 2:
            turn[:2, :2] = rotation(agreement[:2, :2])
        n_axes = axes.vectors.shape[1]
        vectors = axes.vectors @ turn[:n_axes, :n_axes]
        shares = between_shares(axes.moments, vectors[:, : len(axes.shares)])
        return Axes(axes.moments, vectors, shares)


def _aligned_axes(panels: Panels, size: int, s: int) -> Axes:
    """The discriminants at `size`, each flipped to agree with the next size towards the elbow."""
    elbow = panels.curve.elbow
    previous = None
    step = 1 if size >= elbow else -1
    for n in range(elbow, size + step, step):
        subset = np.array(panels.curve.subsets[n])
        axes = filled(discriminants(panels.moments.subset(subset)), s)
        vectors = _widened(axes, panels, s)
        if previous is not None:
            vectors *= np.where((vectors * panels.moments.total_times(previous)).sum(0) < 0, -1, 1)
        previous = vectors
    return replace(axes, vectors=vectors[subset, : axes.vectors.shape[1]])


def _widened(axes: Axes, panels: Panels, s: int) -> np.ndarray:
    """One panel's axes as s columns with a row for every panel's features, to compare sizes."""
    vectors = np.zeros((len(panels.moments.features), s))
    rows = np.searchsorted(panels.moments.features, axes.moments.features)
    vectors[rows, : axes.vectors.shape[1]] = axes.vectors
    return vectors
