"""k-means that is safe to run on several threads at once."""

import warnings

import numpy as np

from sciviz_dash.errors import UserError
from sciviz_dash.metrics.blas import one_blas_thread


def kmeans(X: np.ndarray, n_clusters: int, *, starts: int) -> np.ndarray:
    """Each cell's cluster, from the best of `starts` seeded runs."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if n_clusters > len(X):
        raise UserError(f"{len(X)} cells cannot make {n_clusters} clusters.")
    # Fewer distinct points than clusters makes fewer clusters, which is no fault.
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(n_clusters, n_init=starts, random_state=0).fit_predict(X)
