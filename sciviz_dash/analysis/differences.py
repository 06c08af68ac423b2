"""The tests of a condition, on a table of features × replicates. Each calls a port of R's.

They run in worker processes, so this module imports little.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

COLUMNS = ["effect", "p_value", "p_adjusted"]
SIGNIFICANT = 0.05
# edgeR fits a term for each donor, so its time grows with the cube of their number.
MOST_PAIRS_FOR_EDGER = 20
# edgeR's robust fit copes with this share of genes that have outlying cells.
_FEW_SPIKY = 0.01


@dataclass(frozen=True)
class Model:
    """The linear model that a comparison fits to each feature.

    `terms` is replicates × terms, with the condition last. In a paired design, `pairs` has each
    donor's two rows, and the terms have no intercept.
    """

    terms: np.ndarray
    pairs: np.ndarray | None = None

    @property
    def has_many_pairs(self) -> bool:
        return self.pairs is not None and len(self.pairs) > MOST_PAIRS_FOR_EDGER

    def with_donors(self) -> np.ndarray:
        """The design matrix, with a term for each donor if they are paired."""
        if self.pairs is None:
            return self.terms
        donors = np.zeros((len(self.terms), len(self.pairs)))
        donors[self.pairs.T, np.arange(len(self.pairs))] = 1
        donors[:, 0] = 1
        return np.column_stack([donors, self.terms])

    def without_donors(self, rows: np.ndarray) -> np.ndarray:
        """Values by replicate as differences within pairs, from which the donors cancel."""
        return rows if self.pairs is None else rows[self.pairs[:, 1]] - rows[self.pairs[:, 0]]


@dataclass(frozen=True)
class Differences:
    """The result of comparing one class's features between two conditions.

    `tests` has COLUMNS for each feature tested, and `levels` its value in each replicate.
    """

    tests: pd.DataFrame
    levels: pd.DataFrame


def of_counts(counts: pd.DataFrame, model: Model, spiky: np.ndarray) -> Differences:
    """edgeR 4's robust quasi-likelihood test (Chen et al. 2025). Levels are log2 CPM.

    With many pairs it is limma-trend (Law et al. 2014) on the differences within them.
    `spiky` marks the genes whose counts are swamped by an outlying cell. Many of those would make
    every gene's variance seem unsure, so the others are then tested again without them.
    """
    import edgepython

    expressed = edgepython.filter_by_expr(counts.to_numpy(), group=model.terms[:, -1])
    counts = counts[np.asarray(expressed)]
    even = ~spiky[np.asarray(expressed)]
    if len(counts) < 2 or not counts.sum().all():
        return Differences(pd.DataFrame(columns=COLUMNS, dtype=float), counts[:0])
    libraries = edgepython.calc_norm_factors(edgepython.make_dgelist(counts.to_numpy()))
    sizes = np.asarray(edgepython.get_norm_lib_sizes(libraries))
    if model.has_many_pairs:
        # Half a count, as in voom, leaves the mean of the log all but free of the depth.
        return by_limma(np.log2(1e6 * (counts + 0.5) / sizes), model, robust=True, trend=True)
    effects, p_values = _quasi_likelihood(libraries, model)
    if _FEW_SPIKY < 1 - even.mean() < 0.5:
        others = edgepython.make_dgelist(counts.to_numpy()[even], lib_size=sizes)
        _, p_values[even] = _quasi_likelihood(others, model)
    levels = pd.DataFrame(edgepython.cpm(libraries, log=True), counts.index, counts.columns)
    return Differences(_adjusted(effects, p_values, counts.index), levels)


def _quasi_likelihood(libraries: object, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Give each gene's log2 fold change and p-value."""
    import edgepython

    design = model.with_donors()
    fit = edgepython.glm_ql_fit(libraries, design, robust=True)
    table = edgepython.glm_ql_ftest(fit, coef=design.shape[1] - 1)["table"]
    return np.array(table["logFC"]), np.array(table["PValue"])


def by_limma(
    levels: pd.DataFrame, model: Model, *, robust: bool, trend: bool = False
) -> Differences:
    """limma's moderated t-test (Smyth 2004). A feature that never varies cannot be tested."""
    import pylimma

    levels = levels[levels.max(axis=1) > levels.min(axis=1)]
    if levels.empty:
        return Differences(pd.DataFrame(columns=COLUMNS, dtype=float), levels)
    values = model.without_donors(levels.to_numpy().T).T
    fit = pylimma.lm_fit(values, model.without_donors(model.terms))
    fit = pylimma.e_bayes(fit, robust=robust, trend=trend and levels.mean(axis=1).to_numpy())
    effects = np.asarray(fit["coefficients"])[:, -1]
    return Differences(_adjusted(effects, np.asarray(fit["p_value"])[:, -1], levels.index), levels)


def compile_kernels() -> None:
    """Run a tiny comparison: edgepython compiles on first use, and keeps the result on disk."""
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (40, 6)).astype(float))
    condition = np.arange(6) % 2
    for covariates in ([], [np.arange(6) < 3]):
        model = Model(np.column_stack([np.ones(6), *covariates, condition]))
        of_counts(counts, model, np.zeros(40, dtype=bool))


def holm(p_values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Adjust p-values so that the chance of any false pass is held (Holm 1979).

    `weights` share that chance out among the tests. By default they are equal.
    """
    weights = np.ones(len(p_values)) if weights is None else weights
    order = np.argsort(p_values / weights)
    remaining = np.cumsum(weights[order][::-1])[::-1]
    stepped = np.maximum.accumulate(p_values[order] * remaining / weights[order])
    return np.minimum(stepped, 1)[np.argsort(order)]


def _adjusted(effects: np.ndarray, p_values: np.ndarray, features: pd.Index) -> pd.DataFrame:
    p_values = np.nan_to_num(np.asarray(p_values, dtype=float), nan=1)
    columns = [np.asarray(effects), p_values, false_discovery_control(p_values)]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), features)
