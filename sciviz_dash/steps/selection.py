"""Which features and components go into the methods."""

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.steps.recipe import Recipe


def interest(linear: Matrix, recipe: Recipe) -> np.ndarray:
    """A rank for each feature, highest first, from what `depth_normalised` gave."""
    if recipe.kind == "peaks":
        return matrices.column_detections(linear).astype(float)
    if recipe.kind == "logged":
        unlogged = np.expm1(np.minimum(matrices.stored_values(linear), 30))
        linear = matrices.with_values(linear, unlogged) if sparse.issparse(linear) else unlogged
    mean, variance = matrices.column_moments(linear)
    if recipe.kind not in ("counts", "logged"):
        return variance
    # A gene seen in one or two cells has a huge dispersion and no information.
    seen = (matrices.column_detections(linear) >= 3) & (variance > 0) & (mean > 0)
    ranks = np.full(len(mean), -np.inf)
    if seen.any():
        ranks[seen] = normalised_dispersion(mean[seen], variance[seen])
    return ranks


def normalised_dispersion(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Log dispersion as a z-score among genes of similar mean (Satija et al. 2015)."""
    dispersion = pd.Series(np.log(variance / mean))
    similar = dispersion.groupby(pd.cut(np.log1p(mean), 20), observed=True)
    return ((dispersion - similar.transform("mean")) / similar.transform("std")).fillna(1).values


def above_noise(variances: np.ndarray) -> np.ndarray:
    """The PCs that stand clear of the last one, and at least ten.

    The rest add the same noise to every distance, which is all that ssPCA and supCPM see.
    """
    return (variances > 1.5 * variances[-1]) | (np.arange(len(variances)) < 10)


def unrelated_to_depth(scores: np.ndarray, peaks_detected: np.ndarray) -> np.ndarray:
    """The LSI components that do not merely measure how deeply each cell was sequenced."""
    if np.ptp(peaks_detected) == 0 or scores.shape[1] <= 2:
        return np.ones(scores.shape[1], dtype=bool)
    return np.abs(np.corrcoef(np.log1p(peaks_detected), scores.T)[0, 1:]) < 0.75
