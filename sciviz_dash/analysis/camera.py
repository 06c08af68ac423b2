"""limma's camera test (Wu and Smyth 2012), for all the gene sets at once.

camera asks whether a set's genes change more than the others do. Genes of one pathway rise and fall
together from donor to donor, which inflates the variance of their mean. camera's default, a
correlation of 0.01 in every set, is too low for many. Its estimate for each set is sound, but has
so few degrees of freedom that a small study finds nothing. So each set's estimate is moderated by
those of the other sets, as limma moderates a gene's variance (Smyth 2004; Phipson et al. 2016).
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, stats

from sciviz_dash.analysis.differences import Differences

# Fewer sets than this say too little about how much sets vary, and each is left to itself.
FEWEST_TO_MODERATE = 20
# A few dozen sets show only roughly how alike sets are. At their full weight, simulated studies
# with unevenly correlated sets gave a false one nearly twice as often as they should.
_TRUST = 0.5


@dataclass(frozen=True)
class Inflation:
    """How many times correlation inflates the variance of each set's mean, and how surely."""

    factors: np.ndarray
    degrees_of_freedom: np.ndarray


def gene_scores(tested: Differences, *, cautious: bool = False) -> np.ndarray:
    """Turn the genes' own tests into normal scores, as genes × tested terms.

    A test of several terms gives one distance from no change, which their effects share out.
    `cautious` scores take any second opinion of the genes' p-values.
    """
    effects = np.nan_to_num(tested.effects.to_numpy())
    weights = tested.model.weights
    covariance = weights @ weights.T
    p_values = tested.cautious_p if cautious else tested.tests["p_value"]
    distances = np.sqrt(stats.chi2.isf(np.maximum(p_values.to_numpy(), 1e-300), len(covariance)))
    lengths = np.sqrt(np.sum(effects @ np.linalg.inv(covariance) * effects, axis=1))
    shares = effects / np.sqrt(np.diag(covariance)) / np.maximum(lengths, 1e-12)[:, None]
    return np.asarray(distances[:, None] * shares)


def scaled_residuals(levels: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Give each gene's independent residuals, in units of its moderated standard deviation.

    That is the unit of the genes' scores. A gene's own would hide much of what genes share.
    """
    import pylimma

    residuals = levels @ linalg.null_space(design.T)
    variances = np.maximum(np.mean(residuals**2, axis=1), 1e-8)
    # pylimma's own trend takes memory for every pair of genes.
    trend = _trend(variances, levels.mean(axis=1), degree=3)
    fit = pylimma.squeeze_var(variances / trend, residuals.shape[1])
    scaled = residuals / np.sqrt(fit["var_post"] * trend)[:, None]
    return np.asarray(scaled / np.sqrt(np.mean(scaled**2)))


def estimated_inflation(members: sparse.csr_array, residuals: np.ndarray) -> Inflation:
    """Estimate each set's inflation from its genes' scaled residuals, as camera does.

    `members` is sets × genes, with 1 where a set has a gene.
    """
    factors = np.mean((members @ residuals) ** 2, axis=1) / members.sum(axis=1)
    return Inflation(factors, np.full(len(factors), residuals.shape[1]))


def moderated(own: Inflation, members: sparse.csr_array) -> Inflation:
    """Draw each set's inflation towards that of sets of its size, unless it stands out."""
    import pylimma

    sizes = members.sum(axis=1)
    # Sets that share their genes agree for that reason, and are not so many witnesses.
    n_others = np.count_nonzero(members.sum(axis=0)) / sizes.mean() - 1
    if len(sizes) < FEWEST_TO_MODERATE or n_others < 1:
        return own
    degrees = own.degrees_of_freedom
    factors = np.maximum(own.factors, 1e-6)
    # limma's own trend, a local one, fails where many sets are of one size.
    trend = _trend(factors, np.log(sizes), degree=1)
    prior = pylimma.squeeze_var(factors / trend, degrees, robust=True)
    borrowed = _TRUST / (1 / prior["df_prior"] + 1 / (degrees * n_others))
    total = degrees * factors + borrowed * prior["var_prior"] * trend
    return Inflation(total / (degrees + borrowed), degrees + borrowed)


def camera(
    members: sparse.csr_array, scores: np.ndarray, inflation: Inflation
) -> tuple[np.ndarray, np.ndarray]:
    """Give each set's t statistic against all other genes, and its two-sided p-value."""
    n_genes = len(scores)
    inside = members.sum(axis=1)
    outside = n_genes - inside
    difference = n_genes / outside * (members @ scores / inside - scores.mean())
    between = difference**2 * inside * outside / n_genes
    pooled = np.maximum(n_genes * scores.var() - between, 1e-12) / (n_genes - 2)
    t = difference / np.sqrt(pooled * (np.maximum(inflation.factors, 1) / inside + 1 / outside))
    degrees = np.minimum(inflation.degrees_of_freedom, n_genes - 2)
    return t, 2 * stats.t.sf(np.abs(t), degrees)


def _trend(variances: np.ndarray, along: np.ndarray, degree: int) -> np.ndarray:
    """Give each variance's value on a polynomial that is fitted to their logs."""
    powers = np.vander(along - along.mean(), degree + 1)
    return np.asarray(np.exp(powers @ linalg.lstsq(powers, np.log(variances), cond=1e-9)[0]))
