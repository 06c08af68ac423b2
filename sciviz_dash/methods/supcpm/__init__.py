"""Capacity preserving mapping, with and without labels."""

from .estimator import CPM, SupCPM

__all__ = ["CPM", "SupCPM"]
