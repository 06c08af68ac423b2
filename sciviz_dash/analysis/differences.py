"""The tests of a condition, on a table of features × replicates. Each calls a port of R's.

They run in worker processes, so this module imports little.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from sciviz_dash.analysis import uneven
from sciviz_dash.analysis.model import Model
from sciviz_dash.analysis.variance_trend import variance_trend

COLUMNS = ["effect", "p_value", "p_adjusted"]
SIGNIFICANT = 0.05
# edgeR's robust fit copes with this share of genes that have outlying cells.
_FEW_SPIKY = 0.01
_WORTH_A_REFIT = 1.1


@dataclass(frozen=True)
class Differences:
    """The result of testing one class's features.

    Attributes
    ----------
    tests
        COLUMNS for each feature tested. Of several terms' effects, `effect` is the largest.
    effects
        Features × the terms of the `model` that were tested.
    levels, counts
        Features × the model's replicates. Markers have no counts.
    strays
        For each gene, the class whose RNA would account for a change in it, or "".
    second_opinion
        The p-values of another test, in models where the first is known to pass too much.
    """

    tests: pd.DataFrame
    effects: pd.DataFrame
    levels: pd.DataFrame
    model: Model
    counts: pd.DataFrame | None = None
    strays: pd.Series | None = None
    second_opinion: pd.Series | None = None

    @classmethod
    def of(
        cls, effects: np.ndarray, p_values: np.ndarray, levels: pd.DataFrame, model: Model
    ) -> "Differences":
        """Gather a test's results, with the p-values adjusted within the class."""
        p_values = np.nan_to_num(np.asarray(p_values, dtype=float), nan=1)
        largest = effects[np.arange(len(effects)), _leading(effects)]
        columns = [largest, p_values, false_discovery_control(p_values)]
        tests = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), levels.index)
        return cls(tests, pd.DataFrame(effects, levels.index), levels, model)

    @classmethod
    def none(cls, table: pd.DataFrame, model: Model) -> "Differences":
        """Give the result for a table in which nothing can be tested."""
        return cls.of(np.zeros((0, model.n_tested)), np.zeros(0), table[:0], model)

    @property
    def cautious_p(self) -> pd.Series:
        """The larger of each feature's p-value and any second opinion."""
        p_values = self.tests["p_value"]
        if self.second_opinion is None:
            return p_values
        return np.fmax(p_values, self.second_opinion.reindex(p_values.index))

    @property
    def leading_terms(self) -> np.ndarray:
        """For each feature, the tested term in which it changes most."""
        return _leading(self.effects.to_numpy())


def _leading(effects: np.ndarray) -> np.ndarray:
    return np.asarray(np.nan_to_num(np.abs(effects)).argmax(axis=1))


def of_counts(counts: pd.DataFrame, model: Model, spiky: np.ndarray) -> Differences:
    """edgeR 4's robust quasi-likelihood test (Chen et al. 2025). Levels are log2 CPM.

    With many paired donors it is limma-trend (Law et al. 2014) on the differences within them.
    `spiky` marks the genes whose counts are swamped by an outlying cell. If those make every gene's
    variance seem unsure, the others are tested again without them.
    """
    import edgepython

    # A condition of one sample would let through every gene that any one sample has.
    has_singles = np.bincount(model.conditions).min() == 1
    groups = model.sides[:, -1] > 0 if has_singles and model.n_tested == 1 else model.conditions
    expressed = np.asarray(edgepython.filter_by_expr(counts.to_numpy(), group=groups.astype(int)))
    counts = counts[expressed]
    even = ~spiky[expressed]
    if len(counts) < 2 or not counts.sum().all():
        return Differences.none(counts, model)
    libraries = edgepython.calc_norm_factors(edgepython.make_dgelist(counts.to_numpy()))
    sizes = np.asarray(edgepython.get_norm_lib_sizes(libraries))
    if model.has_many_pairs:
        # Half a count, as in voom, leaves the mean of the log all but free of the depth.
        tested = by_limma(np.log2(1e6 * (counts + 0.5) / sizes), model, robust=True, trend=True)
        return replace(tested, counts=counts.loc[tested.levels.index])
    effects, p_values, prior = _quasi_likelihood(libraries, model)
    if _FEW_SPIKY < 1 - even.mean() < 0.5:
        others = edgepython.make_dgelist(counts.to_numpy()[even], lib_size=sizes)
        _, again, restored = _quasi_likelihood(others, model)
        # Where all genes vary so between cells, as in Smart-seq2, the spiky ones did no harm.
        if restored > _WORTH_A_REFIT * prior:
            p_values[even] = again
    levels = pd.DataFrame(edgepython.cpm(libraries, log=True), counts.index, counts.columns)
    tested = replace(Differences.of(effects, p_values, levels, model), counts=counts)
    if model.conditions.max() < 2 and model.groups is None:
        return tested
    # Among many small groups, two unusual donors often fall into one, and edgeR is then too sure.
    on_logs = by_limma(levels, model, robust=True, trend=True)
    return replace(tested, second_opinion=on_logs.tests["p_value"])


def _quasi_likelihood(libraries: object, model: Model) -> tuple[np.ndarray, np.ndarray, float]:
    """Give each gene's log2 fold change in each tested term, and its p-value for them all.

    The third result is the degrees of freedom that a typical gene borrows from the others.
    """
    import edgepython

    design = model.with_donors()
    tested = list(range(design.shape[1]))[-model.n_tested :]
    fit = edgepython.glm_ql_fit(libraries, design, robust=True)
    table = edgepython.glm_ql_ftest(fit, coef=tested)["table"]
    effects = np.asarray(fit["coefficients"])[:, tested] / np.log(2)
    return effects, np.array(table["PValue"]), float(np.median(fit["df.prior"]))


def by_limma(
    levels: pd.DataFrame, model: Model, *, robust: bool, trend: bool = False
) -> Differences:
    """limma's moderated t- or F-test (Smyth 2004). A feature that never varies cannot be tested."""
    import pylimma

    levels = levels[levels.max(axis=1) > levels.min(axis=1)]
    if levels.empty:
        return Differences.none(levels, model)
    values = model.without_donors(levels.to_numpy().T).T
    fit = pylimma.lm_fit(values, model.without_donors(model.terms))
    n_terms = model.terms.shape[1]
    fit = pylimma.contrasts_fit(fit, coefficients=list(range(n_terms - model.n_tested, n_terms)))
    if trend:
        means = levels.mean(axis=1).to_numpy()
        usual = np.sqrt(variance_trend(fit["sigma"] ** 2, fit["df_residual"][0], means))
        fit["sigma"] = fit["sigma"] / usual
        fit["stdev_unscaled"] = fit["stdev_unscaled"] * usual[:, None]
    fit = pylimma.e_bayes(fit, robust=robust)
    p_values = np.ravel(fit["p_value" if model.n_tested == 1 else "F_p_value"])
    tested = Differences.of(np.asarray(fit["coefficients"]), p_values, levels, model)
    if model.groups is None:
        return tested
    f, prior_df = np.ravel(fit["F"]), np.ravel(fit["df_prior"]).clip(max=1e6)
    if_uneven = uneven.p_values(levels.to_numpy(), model, f, prior_df)
    return replace(tested, second_opinion=pd.Series(if_uneven, levels.index))


def compile_kernels() -> None:
    """Run a tiny comparison: edgepython compiles on first use, and keeps the result on disk."""
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (40, 6)).astype(float))
    condition = np.arange(6) % 2
    for covariates in ([], [np.arange(6) < 3]):
        terms = np.column_stack([np.ones(6), *covariates, condition])
        model = Model(terms, 2 * condition[:, None] - 1, condition)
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
