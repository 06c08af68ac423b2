"""What ssPCA and supCPM learn of the classes, once for both, before either places a cell."""

from dataclasses import dataclass

import numpy as np

from ..algebra import column_means
from ..checks import EncodedLabels
from ..kernels import Kernel, fit_kernel
from ..landmarks import stratified_subset
from ..linear import PrincipalComponents, principal_components
from ..run import Run
from .recognition import Description, Recognition, chances, recognise

# With more columns than this, their covariance is slow and unsure, and their PCs stand in.
_MOST_COLUMNS = 400
_N_PCS = 100
_ANCHORS = 64
_ANCHOR_WIDTH = 0.5
# Likenesses are much alike, and all that they know is in their small differences.
_LIKENESS_SHRINKAGE = 0.01


@dataclass(frozen=True)
class _Describer:
    """Describes cells by their features, or else those features' `pcs`, and by their likeness."""

    likeness: Kernel
    pcs: PrincipalComponents | None

    def __call__(self, X: np.ndarray) -> list[Description]:
        features = X if self.pcs is None else self.pcs.transform(X)
        leading = X[:, : self.likeness.anchors.shape[1]]
        return [
            Description(lambda rows: features[rows]),
            Description(lambda rows: self.likeness(leading[rows]), _LIKENESS_SHRINKAGE),
        ]


@dataclass(frozen=True)
class Classifier:
    """Tells classes apart by all the features, and by likeness to a few cells, which can curve."""

    describer: _Describer
    recognition: Recognition

    @classmethod
    def of(cls, X: np.ndarray, n_leading: int, labels: EncodedLabels, seed: int) -> "Classifier":
        """Learn the classes. Likeness is measured in the first `n_leading` columns of X."""
        anchors = X[stratified_subset(labels.codes, _ANCHORS, seed), :n_leading]
        pcs = principal_components(X, _N_PCS) if X.shape[1] > _MOST_COLUMNS else None
        describer = _Describer(fit_kernel("rbf", anchors, _ANCHOR_WIDTH), pcs)
        return cls(describer, recognise(describer(X), labels, seed))

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """Give the log odds of each class, for cells that took no part in the fit."""
        return self.recognition.recogniser.of_new_cells(self.describer(X), len(X))


@dataclass(frozen=True)
class Learnt:
    """A classifier, with each fitted cell's blind `chances` of each class, and their means."""

    classifier: Classifier
    chances: np.ndarray
    shares: np.ndarray

    def chances_of(self, X: np.ndarray) -> np.ndarray:
        """Give new cells' chances of each class."""
        return _sharpened(self.classifier.log_odds(X))


def learn(X: np.ndarray, n_leading: int, labels: EncodedLabels, seed: int, run: Run) -> Learnt:
    """Learn the classes, or recall them if the run's memory has them."""

    def compute() -> Learnt:
        run.progress(0, "Learning the groups")
        classifier = Classifier.of(X, n_leading, labels, seed)
        blind = classifier.recognition.of_fitted_cells(classifier.describer(X), _sharpened)
        return Learnt(classifier, blind, column_means(blind))

    return run.stage(("learnt classes", n_leading, seed, labels.groups is None), compute)


def _sharpened(log_odds: np.ndarray) -> np.ndarray:
    """Give chances that favour the likeliest class, the more so the more classes there are.

    Among many, a cell halfway between two islands would often lie on a third.
    """
    return chances(log_odds, float(1 + np.log2(log_odds.shape[1])))
