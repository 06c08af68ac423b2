"""Scores for a picture: arrays in, numbers out.

X is the original space (cells × features), Z the picture (cells × 2 or 3) and y the labels.
A score that is not defined for the data raises `Undefined`, which gives the reason.
"""

from sciviz_dash.metrics.agreement import cluster_agreement, macro_scores
from sciviz_dash.metrics.classes import Undefined
from sciviz_dash.metrics.geometry import corv, cpd, knc, knn
from sciviz_dash.metrics.separation import csm, pce, pixel_counts, rs_scores, silhouette

__all__ = [
    "Undefined",
    "cluster_agreement",
    "corv",
    "cpd",
    "csm",
    "knc",
    "knn",
    "macro_scores",
    "pce",
    "pixel_counts",
    "rs_scores",
    "silhouette",
]
