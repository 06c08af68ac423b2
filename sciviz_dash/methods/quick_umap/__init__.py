"""UMAP (McInnes et al. 2018) that is ready at once, for the views that must not wait for it."""

from .estimator import QuickUMAP

__all__ = ["QuickUMAP"]
