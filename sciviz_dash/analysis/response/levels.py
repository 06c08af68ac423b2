"""Each feature's level in each sample of a class, and what that says with donors as replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from sciviz_dash.analysis.differences import SIGNIFICANT
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.response.ambient import ambient_counts
from sciviz_dash.analysis.variance_trend import variance_trend

_FEWEST_SHORTLISTED = 3
_MOST_SHORTLISTED = 30
# A gene is usable if several samples, even small ones, can be expected to have this many lumps.
_FEWEST_LUMPS = 4
# However few its counts, the log of a padded Poisson count varies by no more than this.
_LARGEST_ERROR = 0.5
_FEWEST_FOR_A_TREND = 50
# The amount of ambient RNA is known only roughly, so it need not account for all of a change.
_ACCOUNTED_FOR = 0.3


@dataclass(frozen=True)
class Levels:
    """`values` are samples × usable features, and `columns` are those features among all.

    `errors` are the variances that the values would have from the sampling of cells alone.
    Genes also have their `shares` of the counts, and the part of those that is `ambient`.
    """

    values: np.ndarray
    errors: np.ndarray
    columns: np.ndarray
    shares: np.ndarray | None = None
    ambient: np.ndarray | None = None

    @classmethod
    def of_markers(cls, samples: Sequence[Sums]) -> Self:
        """Take each sample's means."""
        means = np.array([own.mean for own in samples])
        variance = np.mean([own.variance for own in samples], axis=0)
        columns = np.flatnonzero(variance > 1e-12 * np.mean(means**2, axis=0))
        sizes = np.array([own.n for own in samples])
        return cls(means[:, columns], variance[columns] / sizes[:, None], columns)

    @classmethod
    def of_genes(cls, samples: Sequence[Sums], whole: Sequence[Sums]) -> Self:
        """Take the log of each gene's share of a sample's counts, which depth does not move.

        `whole` has the sums of all the cells of the same samples, whatever their class.
        """
        totals = np.array([own.totals[:, 0] for own in samples])
        depths = np.maximum(totals.sum(axis=1, keepdims=True), 1e-12)
        spreads = np.array([own.n * own.variance for own in samples])
        lump = _lumps(totals, spreads)
        expected = np.quantile(totals / depths, 0.75, axis=0) * np.quantile(depths, 0.25)
        columns = np.flatnonzero((lump > 0) & (expected >= _FEWEST_LUMPS * lump))
        lump = lump[columns]
        # Half a lump gives a zero a log.
        padded = totals[:, columns] + lump / 2
        errors = np.minimum((spreads[:, columns] + lump**2 / 2) / padded**2, _LARGEST_ERROR)
        values = np.log(padded / depths)
        if len(columns):
            # A few genes that take much of a sample's counts would make all others seem lower.
            values -= np.median(values - values.mean(axis=0), axis=1, keepdims=True)
        ambient = ambient_counts(totals, np.array([own.totals[:, 0] for own in whole]))
        shares = totals[:, columns] / depths
        return cls(values, errors, columns, shares, ambient[:, columns] / depths)

    def shortlist(self, design: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Give the columns that change most steadily in a mask of the samples."""
        fit = _Fit.of(self.values[seen], self.errors[seen], design[seen])
        # With so few samples, a feature's own variance is often small by luck.
        t = np.abs(fit.t_values((fit.variances + np.median(fit.variances)) / 2))
        t[self._follow_ambient(fit.weights, seen)] = 0
        # So many features would give about one such t by chance.
        n_clear = np.count_nonzero(t > stats.norm.isf(0.5 / max(len(t), 2)))
        size = np.clip(n_clear, _FEWEST_SHORTLISTED, _MOST_SHORTLISTED)
        steadiest = np.argsort(-t, kind="stable")[:size]
        return np.sort(self.columns[steadiest[t[steadiest] > 0]])

    def test(self, design: np.ndarray) -> tuple[float, np.ndarray]:
        """Test whether any feature changes: limma's moderated t-test, and then Simes's.

        Also give the columns that would pass, but whose change follows the ambient RNA.
        """
        fit = _Fit.of(self.values, self.errors, design)
        variances, borrowed = fit.moderated()
        # A gene that two samples of a side have far more of is no steadier for all the others.
        t = fit.t_values(np.maximum(variances, fit.variances / 2))
        freedom = np.minimum(fit.freedom + borrowed, fit.freedom * len(self.columns))
        p_values = np.nan_to_num(2 * stats.t.sf(np.abs(t), freedom), nan=1)
        follows = self._follow_ambient(fit.weights, np.ones(len(design), dtype=bool))
        passes = stats.false_discovery_control(p_values) < SIGNIFICANT
        simes = stats.false_discovery_control(np.where(follows, 1, p_values)).min()
        return float(simes), self.columns[follows & passes]

    def _follow_ambient(self, weights: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Mark the genes whose change is in good part that of the ambient RNA."""
        if self.shares is None or self.ambient is None:
            return np.zeros(len(self.columns), dtype=bool)
        change = weights @ self.shares[seen]
        return weights @ self.ambient[seen] * change > _ACCOUNTED_FOR * change**2


def _lumps(totals: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Give the size of the lumps that each gene's counts come in, such as one molecule's reads.

    That is its variance over its mean, in the half of the samples that have least of it.
    """
    is_low = totals <= np.median(totals, axis=0)
    is_low |= ~(totals * is_low).any(axis=0)
    return (spreads * is_low).sum(axis=0) / np.maximum((totals * is_low).sum(axis=0), 1e-12)


@dataclass(frozen=True)
class _Fit:
    """Least squares for every feature. The `effects` are those of the design's last column.

    An effect is the samples' values times the `weights`. `variances` are those of the residuals.
    """

    effects: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    freedom: int
    errors: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, errors: np.ndarray, design: np.ndarray) -> Self:
        inverse = np.linalg.pinv(design)
        coefficients = inverse @ values
        freedom = max(len(design) - int(np.linalg.matrix_rank(design)), 1)
        variances = np.square(values - design @ coefficients).sum(axis=0) / freedom
        return cls(coefficients[-1], inverse[-1], np.maximum(variances, 1e-20), freedom, errors)

    def moderated(self) -> tuple[np.ndarray, np.ndarray]:
        """Give limma's moderated variances, and the degrees of freedom that each has borrowed."""
        import pylimma

        n_features = len(self.variances)
        has_trend = n_features >= _FEWEST_FOR_A_TREND
        levels = np.log(self.errors.mean(axis=0))
        usual = variance_trend(self.variances, self.freedom, levels) if has_trend else 1
        squeezed = pylimma.squeeze_var(self.variances / usual, self.freedom, robust=has_trend)
        return squeezed["var_post"] * usual, np.broadcast_to(squeezed["df_prior"], n_features)

    def t_values(self, variances: np.ndarray) -> np.ndarray:
        """Divide each effect by its error. Samples agree better than their cells only by luck."""
        of_donors = np.maximum(variances - self.errors.mean(axis=0), 0)
        return self.effects / np.sqrt(self.weights**2 @ (self.errors + of_donors) + 1e-300)
