"""From the cells and HSS-LDA's settings to the best panel of features at each size."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import UserError
from ..checks import EncodedLabels, Matrix, dense
from ..landmarks import stratified_subset
from ..parameters import CONFUSION
from ..run import Run
from .cell_scores import CELL_SCORES, CellScorer, Score, cell_weighted_pce
from .confusion_score import MOST_PAIRS, ConfusionScorer, steadied
from .euclidean import EuclideanScorer
from .moments import Moments, class_moments
from .search import BestBySize, Scorer, search

_UNCAPPED_FEATURES = 100
_DEFAULT_CAP = 50
_SHORTLIST = 50
_CUSTOM_SCORE_CELLS = 10_000


@dataclass(frozen=True)
class Panels:
    """A finished search. The curve's subsets index the features of `moments`."""

    moments: Moments
    curve: BestBySize
    cap: int | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PanelSearch:
    """All that a search depends on but the cells, so it is its own stage's key.

    `pinned` and `banned` are columns of X.
    """

    metric: str | Score
    max_features: int | None
    pinned: tuple[int, ...]
    banned: tuple[int, ...]
    seed: int

    def panels(self, X: Matrix, labels: EncodedLabels, run: Run) -> Panels:
        return run.stage(("HSS", self), lambda: self._search(X, labels, run))

    def _search(self, X: Matrix, labels: EncodedLabels, run: Run) -> Panels:
        moments = self._allowed_moments(X, labels, run)
        if self.metric == "euclidean":
            return self._explore(EuclideanScorer(moments), moments, (), run)
        if self.metric == CONFUSION:
            return self._explore_confusion(steadied(moments), run)
        return self._explore_cells(X, labels, moments, run)

    def _allowed_moments(self, X: Matrix, labels: EncodedLabels, run: Run) -> Moments:
        evened = self.metric == CONFUSION
        moments = class_moments(X, labels, self.seed, run, evened=evened, kept=self.pinned)
        allowed = np.flatnonzero(~np.isin(moments.features, self.banned))
        if len(allowed) == 0:
            raise UserError("Every feature that varies is banned: allow at least one.")
        return moments.subset(allowed) if self.banned else moments

    def _explore_confusion(self, moments: Moments, run: Run) -> Panels:
        n_classes = len(moments.priors)
        notes = []
        if n_classes * (n_classes - 1) // 2 > MOST_PAIRS:
            notes.append(
                f"Each marker was chosen for the {MOST_PAIRS:,} most confused pairs of groups."
            )
        return self._explore(ConfusionScorer(moments, self.seed), moments, tuple(notes), run)

    def _explore_cells(
        self, X: Matrix, labels: EncodedLabels, moments: Moments, run: Run
    ) -> Panels:
        notes = []
        shortlisted = len(moments.features) > _SHORTLIST
        if shortlisted:
            moments = self._shortlist(X, labels, run)
            notes.append(
                f"The search kept to {len(moments.features)} features "
                "shortlisted by the Euclidean score."
            )
        metric = self.metric
        score, size = (metric, _CUSTOM_SCORE_CELLS) if callable(metric) else CELL_SCORES[metric]
        rows = stratified_subset(labels.codes, size, self.seed)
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
        # The paper counts pixels alike, so one mixed pixel that holds every cell costs nothing.
        if metric == "pce" and scorer.favours_a_pile():
            scorer = CellScorer(moments, cells, y, cell_weighted_pce, threaded=True)
            notes.append(
                "Pixels were weighted by their cells, "
                "or pixel entropy would have chosen markers that pile many cells on one dot."
            )
        panels = self._explore(scorer, moments, tuple(notes), run)
        return replace(panels, cap=max(panels.curve.scores)) if shortlisted else panels

    def _shortlist(self, X: Matrix, labels: EncodedLabels, run: Run) -> Moments:
        """The features that the Euclidean search took first, which begin with the pinned ones."""
        euclidean = replace(self, metric="euclidean").panels(X, labels, run)
        subsets = euclidean.curve.subsets
        by_entry = list(dict.fromkeys(j for size in sorted(subsets) for j in subsets[size]))
        return euclidean.moments.subset(np.sort(by_entry[: max(_SHORTLIST, len(self.pinned))]))

    def _explore(
        self, scorer: Scorer, moments: Moments, notes: tuple[str, ...], run: Run
    ) -> Panels:
        p = len(moments.features)
        pinned = tuple(np.flatnonzero(np.isin(moments.features, self.pinned)).tolist())
        if constant := len(self.pinned) - len(pinned):
            notes += (f"Left out {constant:,} of the pinned features for being constant.",)
        cap = self.max_features or (p if p <= _UNCAPPED_FEATURES else _DEFAULT_CAP)
        # As features near the number of cells, any labels at all become separable.
        cap = int(min(cap, p, max(2, moments.degrees_of_freedom // 2)))
        cap = max(cap, len(pinned))

        def progress(done: float) -> None:
            run.progress(0.2 + 0.8 * done, "Trying features")

        curve = search(scorer, cap, progress, pinned)
        if cap < p:
            effect = "" if self.metric == CONFUSION else ", which moves the elbow"
            notes += (f"The search stopped at {cap} of {p:,} features{effect}.",)
        if curve.cut_short:
            notes += (f"After {scorer.patience:,} backward steps the search only added features.",)
        used = np.unique(np.concatenate(list(curve.subsets.values())))
        subsets = {n: tuple(np.searchsorted(used, best)) for n, best in curve.subsets.items()}
        renumbered = BestBySize(curve.scores, subsets)
        return Panels(moments.subset(used), renumbered, cap if cap < p else None, notes)
