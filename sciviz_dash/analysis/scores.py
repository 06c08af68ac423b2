"""The scores that every picture gets, declared once with their help."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sciviz_dash import metrics
from sciviz_dash.errors import UserError
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.methods.run import Run
from sciviz_dash.methods.votes import neighbour_votes

MAX_CELLS = 10_000
RS_CELLS = 3000


class Scored:
    """A picture Z of cells X with labels y, cut to the same seeded subset for every method."""

    def __init__(
        self, X: np.ndarray, Z: np.ndarray, y: np.ndarray, predicted: np.ndarray | None = None
    ) -> None:
        rows = stratified_subset(y + 1, MAX_CELLS)
        self.X = X[rows]
        self.Z = Z[rows]
        known = rows[y[rows] >= 0]
        self.known_X = X[known]
        self.known_Z = Z[known]
        self.y = y[known]
        self._predicted = None if predicted is None else predicted[known]

    @lazy
    def agreement(self) -> tuple[float, float]:
        return metrics.cluster_agreement(self.known_Z, self.y, starts=3)

    @lazy
    def macro(self) -> tuple[float, float, float]:
        if len(np.unique(self.y)) < 2:
            raise metrics.Undefined("needs at least 2 groups")
        predicted = self._predicted
        if predicted is None:
            predicted = _neighbours_class(self.known_Z, self.y)
        return metrics.macro_scores(self.y, predicted)


@dataclass(frozen=True)
class Score:
    """One measure of a picture, with its name and its help.

    `inflated` scores rise for any labels that the method saw, even random ones.
    """

    name: str
    help: str
    compute: Callable[[Scored], float]
    inflated: bool = False
    lower_is_better: bool = False

    def bar(self, value: float) -> float:
        """The value as a length for which longer is better."""
        return 1 / (1 + value) if self.lower_is_better else value


SCORES = {
    "knc": Score(
        "KNC",
        "How many of each group's nearest groups are still nearest in the picture",
        lambda s: metrics.knc(s.known_X, s.known_Z, s.y),
    ),
    "knn": Score(
        "KNN",
        "How many of each cell's 10 nearest neighbours are still nearest in the picture",
        lambda s: metrics.knn(s.X, s.Z, max_cells=1000),
    ),
    "cpd": Score(
        "CPD",
        "Whether cells far apart in the data are far apart in the picture (rank correlation)",
        lambda s: metrics.cpd(s.X, s.Z, max_pairs=50_000),
    ),
    "corv": Score(
        "CorV",
        "Whether varied groups are drawn wide and uniform ones tight (rank correlation)",
        lambda s: metrics.corv(s.known_X, s.known_Z, s.y),
    ),
    "csm": Score(
        "CSM",
        "How much the groups overlap; lower is better, so the bar is 1 / (1 + CSM)",
        lambda s: metrics.csm(s.known_Z, s.y),
        inflated=True,
        lower_is_better=True,
    ),
    "silhouette": Score(
        "Silhouette",
        "How much nearer cells are to their own group than to the next",
        lambda s: metrics.silhouette(s.known_Z, s.y, max_cells=1000),
        inflated=True,
    ),
    "pce": Score(
        "PCE",
        "How purely each pixel of the plot holds one group",
        lambda s: metrics.pce(s.known_Z, s.y),
        inflated=True,
    ),
    "ari": Score(
        "ARI",
        "How well clusters found in the picture match the labels; 0 is chance",
        lambda s: s.agreement[0],
        inflated=True,
    ),
    "nmi": Score(
        "NMI",
        "How much clusters found in the picture tell about the labels",
        lambda s: s.agreement[1],
        inflated=True,
    ),
    "precision": Score(
        "Precision",
        "Of the cells that neighbours assign to a group, the proportion that belong",
        lambda s: s.macro[0],
        inflated=True,
    ),
    "recall": Score(
        "Recall",
        "Of each group's cells, the proportion that neighbours assign to it",
        lambda s: s.macro[1],
        inflated=True,
    ),
    "f1": Score(
        "F1",
        "Harmonic mean of precision and recall",
        lambda s: s.macro[2],
        inflated=True,
    ),
}


def score_all(scored: Scored, run: Run | None = None) -> dict[str, float | str]:
    """Each score's value, or the reason why it is not defined."""
    results: dict[str, float | str] = {}
    for key, score in SCORES.items():
        if run:
            run.progress(len(results) / len(SCORES), "Scoring")
        try:
            results[key] = score.compute(scored)
        except metrics.Undefined as reason:
            results[key] = str(reason)
    return results


@dataclass(frozen=True)
class ResidueSimilarity:
    rows: np.ndarray
    residue: np.ndarray
    similarity: np.ndarray
    predicted: np.ndarray


def residue_similarity(Z: np.ndarray, y: np.ndarray) -> ResidueSimilarity:
    """The RS plot of every labelled cell, with the class that its neighbours predict.

    Past RS_CELLS, each cell is measured against a subset of the others.
    """
    rows = np.flatnonzero(y >= 0)
    Z = Z[rows]
    y = y[rows]
    if len(np.unique(y)) < 2:
        raise UserError("This plot needs at least two groups of cells.")
    measured_against = int(np.clip(5 * RS_CELLS**2 // len(y), 300, RS_CELLS))
    residue, similarity = metrics.rs_scores(Z, y, max_cells=measured_against)
    voters = stratified_subset(y, RS_CELLS)
    predicted = np.empty_like(y)
    predicted[voters] = _neighbours_class(Z[voters], y[voters])
    others = np.setdiff1d(np.arange(len(y)), voters, assume_unique=True)
    for start in range(0, len(others), 100_000):
        block = others[start : start + 100_000]
        votes = neighbour_votes(Z[voters], y[voters], Z[block], y.max() + 1)
        predicted[block] = votes.argmax(axis=1)
    return ResidueSimilarity(rows, residue, similarity, predicted)


def _neighbours_class(Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    return neighbour_votes(Z, y, None, y.max() + 1).argmax(axis=1)
