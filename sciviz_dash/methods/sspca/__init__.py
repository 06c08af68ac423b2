"""Semisupervised principal component analysis."""

from .estimator import SSPCA

__all__ = ["SSPCA"]
