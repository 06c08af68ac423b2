"""Linear discriminant analysis: on all features, on a searched subset, and sparse."""

from .estimator import HSSLDA
from .lda import LDA
from .sparse import SparseLDA

__all__ = ["HSSLDA", "LDA", "SparseLDA"]
