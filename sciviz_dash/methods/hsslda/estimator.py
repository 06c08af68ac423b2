"""The HSS-LDA estimator."""

from dataclasses import dataclass, replace

import numpy as np

from .. import settings
from ..base import with_settings
from ..checks import EncodedLabels, Matrix, dense
from ..extras import Elbow, Extra, Loadings
from ..landmarks import stratified_sample
from ..parameters import Range
from ..run import Run
from .axes import Axes, DiscriminantEmbedder, discriminants, filled
from .cell_scores import CELL_SCORES, CellScorer, Score
from .euclidean import EuclideanScorer
from .moments import Moments, class_moments
from .search import BestBySize, Scorer, search

_UNCAPPED_FEATURES = 100
_DEFAULT_CAP = 50
_SHORTLIST = 50
_CUSTOM_SCORE_CELLS = 10_000


@dataclass(frozen=True)
class _Search:
    """A finished search. The curve's subsets index the features of `moments`."""

    moments: Moments
    curve: BestBySize
    cap: int | None
    notes: tuple[str, ...]


@with_settings
class HSSLDA(DiscriminantEmbedder):
    """LDA on the features that hybrid subset selection finds to separate the classes best.

    Parameters
    ----------
    metric
        "euclidean", "silhouette", "pce", "pixel_density", or a function of (Z, y) for which higher
        is better. Z holds LD1 and LD2, or LD1 alone for two classes.
    size
        The number of features to use, clipped to the curve. None or 0 takes the elbow.
    max_features
        Where the search stops. By default it takes in all of up to 100 features, and otherwise 50.

    Attributes
    ----------
    best_scores_, best_subsets_ : dict
        For each size, the best score and its features. Pixel density is given as one minus the
        overlap of the classes, so that higher is always better.
    elbow_, peak_, size_ : int
        The sizes at the curve's elbow, at its highest score, and in use.
    cap_ : int or None
        The size at which the search stopped short of all features.
    """

    extras = (Loadings, Elbow)

    metric: str | Score = settings.SEPARATION.default
    size: int | None = None
    max_features: int | None = None

    def _fit(self, X: Matrix, labels: EncodedLabels, run: Run) -> np.ndarray:
        if not callable(self.metric):
            settings.SEPARATION.require(self.metric)
        if self.max_features is not None:
            Range(2, whole=True).require("The largest number of features", self.max_features)
        settings.MARKERS.require(self.size or 0)

        found = self._search(X, labels, run)
        curve = found.curve
        features = found.moments.features
        self.best_scores_ = dict(sorted(curve.scores.items()))
        self.best_subsets_ = {n: features[list(curve.subsets[n])] for n in self.best_scores_}
        self.elbow_ = curve.elbow
        self.peak_ = curve.peak
        self.cap_ = found.cap
        self.size_ = int(np.clip(self.size or self.elbow_, min(curve.scores), max(curve.scores)))
        self.notes_ += found.notes

        axes = _aligned_axes(found, self.size_, self.n_components)
        if len(features) == X.shape[1]:
            return self._adopt(axes, X)
        key = ("columns", features.tobytes())
        return self._adopt(axes, run.stage(key, lambda: X[:, features]), features)

    def _extra(self, kind: type[Extra]) -> Extra:
        if kind is not Elbow:
            return super()._extra(kind)
        subsets = {size: tuple(best.tolist()) for size, best in self.best_subsets_.items()}
        return Elbow(
            dict(self.best_scores_), subsets, self.size_, self.elbow_, self.peak_, self.cap_
        )

    def _search(self, X: Matrix, labels: EncodedLabels, run: Run) -> _Search:
        moments = class_moments(X, labels, self._seed, run)

        def euclidean() -> _Search:
            return run.stage(
                ("HSS", "euclidean", self.max_features, self._seed),
                lambda: self._explore(EuclideanScorer(moments), moments, (), run),
            )

        if self.metric == "euclidean":
            return euclidean()
        shortlist = euclidean() if len(moments.features) > _SHORTLIST else None
        return run.stage(
            ("HSS", self.metric, self.max_features, self._seed),
            lambda: self._explore_cells(X, labels, moments, shortlist, run),
        )

    def _explore_cells(
        self,
        X: Matrix,
        labels: EncodedLabels,
        moments: Moments,
        shortlist: _Search | None,
        run: Run,
    ) -> _Search:
        notes = []
        if shortlist:
            subsets = shortlist.curve.subsets
            by_entry = list(dict.fromkeys(j for size in sorted(subsets) for j in subsets[size]))
            moments = shortlist.moments.subset(np.sort(by_entry[:_SHORTLIST]))
            notes.append(
                f"The search kept to {len(moments.features)} features "
                "shortlisted by the Euclidean score."
            )
        metric = self.metric
        score, size = (metric, _CUSTOM_SCORE_CELLS) if callable(metric) else CELL_SCORES[metric]
        rows = stratified_sample(labels.codes, size, self._seed)
        if len(rows) < X.shape[0]:
            notes.append(f"Each set of features was scored on {len(rows):,} cells.")
        if callable(metric):
            y = labels.classes[labels.codes[rows]]
        else:
            rows = rows[np.argsort(labels.codes[rows], kind="stable")]
            y = labels.codes[rows]
        used = moments.features
        cells = (dense(X[rows][:, used]) - moments.centre[used]) / moments.scale
        # A user's function may not be safe to call from two threads.
        scorer = CellScorer(moments, cells, y, score, threaded=not callable(metric))
        found = self._explore(scorer, moments, tuple(notes), run)
        return replace(found, cap=max(found.curve.scores)) if shortlist else found

    def _explore(
        self, scorer: Scorer, moments: Moments, notes: tuple[str, ...], run: Run
    ) -> _Search:
        p = len(moments.features)
        cap = self.max_features or (p if p <= _UNCAPPED_FEATURES else _DEFAULT_CAP)
        # As features near the number of cells, any labels at all become separable.
        cap = int(min(cap, p, max(2, moments.degrees_of_freedom // 2)))
        curve = search(scorer, cap, lambda done: run.progress(0.2 + 0.8 * done, "Trying features"))
        if cap < p:
            notes += (f"The search stopped at {cap} of {p:,} features, which moves the elbow.",)
        if curve.cut_short:
            notes += (f"After {scorer.patience:,} backward steps the search only added features.",)
        used = np.unique(np.concatenate(list(curve.subsets.values())))
        subsets = {n: tuple(np.searchsorted(used, best)) for n, best in curve.subsets.items()}
        renumbered = BestBySize(curve.scores, subsets)
        return _Search(moments.subset(used), renumbered, cap if cap < p else None, notes)


def _aligned_axes(found: _Search, size: int, s: int) -> Axes:
    """The axes at `size`, each flipped to agree with the next size towards the elbow."""
    elbow = found.curve.elbow
    previous = None
    step = 1 if size >= elbow else -1
    for n in range(elbow, size + step, step):
        subset = np.array(found.curve.subsets[n])
        axes = filled(discriminants(found.moments.subset(subset)), s)
        vectors = np.zeros((len(found.moments.features), s))
        vectors[subset, : axes.vectors.shape[1]] = axes.vectors
        if previous is not None:
            vectors *= np.where((vectors * found.moments.total_times(previous)).sum(0) < 0, -1, 1)
        previous = vectors
    return replace(axes, vectors=vectors[subset, : axes.vectors.shape[1]])
