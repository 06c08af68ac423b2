"""How genes' variances follow their levels, for moderating them as limma-trend does."""

import numpy as np


def variance_trend(variances: np.ndarray, freedom: float, levels: np.ndarray) -> np.ndarray:
    """Give the variance that is usual at each gene's level, by limma's lowess.

    Variances are divided by this, and then moderated without a trend. pylimma can do both at once,
    but then takes memory for every pair of genes: over 3 GB for 12,000.
    """
    import pylimma

    fit = pylimma.squeeze_var(variances, freedom, covariate=levels, legacy=False)
    return np.maximum(np.broadcast_to(fit["var_prior"], variances.shape), 1e-20)
