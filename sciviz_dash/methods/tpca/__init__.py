"""Topological PCA, and the regularised PCAs that it generalises."""

from .baselines import GLSPCA, RGLSPCA, SPCA
from .estimator import TopologicalPCA

__all__ = ["GLSPCA", "RGLSPCA", "SPCA", "TopologicalPCA"]
