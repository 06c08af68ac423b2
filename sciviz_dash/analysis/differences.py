"""The tests of a condition, on a table of features × replicates. Each calls a port of R's.

They take a design matrix whose last column is the condition, and run in worker processes, so
this module imports little.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

COLUMNS = ["effect", "p_value", "p_adjusted"]


@dataclass(frozen=True)
class Differences:
    """`tests` has COLUMNS for each feature tested, and `levels` its value in each replicate."""

    tests: pd.DataFrame
    levels: pd.DataFrame


def by_edger(counts: pd.DataFrame, model: np.ndarray) -> Differences:
    """edgeR 4's robust quasi-likelihood test (Chen et al. 2025). Levels are log2 CPM."""
    import edgepython

    expressed = edgepython.filter_by_expr(counts.to_numpy(), group=model[:, -1])
    counts = counts[np.asarray(expressed)]
    if len(counts) < 2 or not counts.sum().all():
        return Differences(pd.DataFrame(columns=COLUMNS, dtype=float), counts[:0])
    libraries = edgepython.calc_norm_factors(edgepython.make_dgelist(counts.to_numpy()))
    fit = edgepython.glm_ql_fit(libraries, model, robust=True)
    found = edgepython.glm_ql_ftest(fit, coef=model.shape[1] - 1)["table"]
    levels = pd.DataFrame(edgepython.cpm(libraries, log=True), counts.index, counts.columns)
    return Differences(_adjusted(found["logFC"], found["PValue"], counts.index), levels)


def by_limma(levels: pd.DataFrame, model: np.ndarray, *, robust: bool) -> Differences:
    """limma's moderated t-test (Smyth 2004). A feature that never varies cannot be tested."""
    import pylimma

    levels = levels[levels.max(axis=1) > levels.min(axis=1)]
    if levels.empty:
        return Differences(pd.DataFrame(columns=COLUMNS, dtype=float), levels)
    fit = pylimma.e_bayes(pylimma.lm_fit(levels.to_numpy(), model), robust=robust)
    effects = np.asarray(fit["coefficients"])[:, -1]
    return Differences(_adjusted(effects, np.asarray(fit["p_value"])[:, -1], levels.index), levels)


def compile_kernels() -> None:
    """edgepython compiles on first use, and keeps the result on disk."""
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (40, 6)).astype(float))
    condition = np.arange(6) % 2
    for covariates in ([], [np.arange(6) < 3]):
        by_edger(counts, np.column_stack([np.ones(6), *covariates, condition]))


def _adjusted(effects: np.ndarray, p_values: np.ndarray, features: pd.Index) -> pd.DataFrame:
    p_values = np.nan_to_num(np.asarray(p_values, dtype=float), nan=1)
    columns = [np.asarray(effects), p_values, false_discovery_control(p_values)]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), features)
