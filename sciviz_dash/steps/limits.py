"""Measures of each cell's quality, and the limits that each sample's own cells suggest.

As in scater (McCarthy et al. 2017), an outlier is three median absolute deviations out. A limit
that served all samples would take most from the shallowest, and so from one condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from sciviz_dash.dataset.matrices import Block, Matrix, genes_detected, total_counts
from sciviz_dash.dataset.mitochondria import mitochondrial
from sciviz_dash.io.errors import counted
from sciviz_dash.steps.own_genes import Population, populations_among

# By the name of each one's limit in the recipe.
TITLES = {
    "min_counts": "Counts",
    "min_genes": "Genes",
    "max_mito": "Mitochondrial %",
    "max_doublet": "Doublet score",
}
_FLOORS = ("min_counts", "min_genes")
_DEVIATIONS = 3
_FEWEST_CELLS = 30
# However alike the cells are, a poor one has under half the usual, or 2.5 times its odds.
_HIGHEST_FLOOR = 0.5
_LOWEST_CEILING = 2.5
_LEAST_MITO_LIMIT = 5.0
# A sample whose cells are all dying must not set its own limit.
_SAMPLES_DIFFER = 4
# A cell that tells nothing scores the share of doublets that Scrublet expects. This is twice that.
_LEAST_DOUBLET_LIMIT = 0.1
_MOST_DOUBLETS = 0.1
_POPULATIONS_NAMED = 3


@dataclass(frozen=True)
class Quality:
    """A value and a suggested limit for each cell of the file. Empty droplets have NaN.

    `setting` names the limit in the recipe. `limits` are those of the cells' samples. `spared`
    marks the cells beyond them that stay, since they are of `populations` with genes of their own.
    """

    setting: str
    values: np.ndarray
    limits: np.ndarray
    spared: np.ndarray | None = None
    populations: tuple[Population, ...] = ()

    @property
    def title(self) -> str:
        return TITLES[self.setting]

    @property
    def is_least(self) -> bool:
        """Whether the limit is a floor."""
        return self.setting in _FLOORS

    def beyond(self, limit: float | np.ndarray) -> np.ndarray:
        return self.values < limit if self.is_least else self.values > limit

    @property
    def poor(self) -> np.ndarray:
        """A mask of the cells that the suggested limits leave out."""
        outliers = self.beyond(self.limits)
        return outliers if self.spared is None else outliers & ~self.spared


def measure(counts: Block, samples: np.ndarray) -> list[Quality]:
    """Measure each cell's counts, genes and, if there are mitochondrial genes, their share."""
    totals = total_counts(counts.values)
    is_cell = (totals > 0) & (totals >= empty_droplet_cutoff(counts.values))
    if not is_cell.any():
        return []
    per_cell = {"min_counts": totals, "min_genes": genes_detected(counts.values)}
    if (mito := mito_percent(counts)) is not None:
        per_cell["max_mito"] = mito
    measures = []
    for setting, raw in per_cell.items():
        values = np.where(is_cell, raw, np.nan).astype(np.float32)
        measures.append(Quality(setting, values, _limits_by_sample(setting, values, samples)))
    failing = poor_by_any(measures)
    populations = populations_among(counts, totals, failing, is_cell & ~failing)
    return _sparing(measures, [own for own in populations if not _is_dying(own, measures)])


def of_doublets(scores: np.ndarray, counts: Block, samples: np.ndarray) -> Quality:
    """The doublet score. Its limit never takes more than a tenth of a sample."""
    highest = pd.Series(scores).groupby(samples).transform("quantile", 1 - _MOST_DOUBLETS)
    quality = Quality("max_doublet", scores, np.fmax(highest.to_numpy(), _LEAST_DOUBLET_LIMIT))
    failing = quality.poor
    totals = total_counts(counts.values)
    populations = populations_among(counts, totals, failing, np.isfinite(scores) & ~failing)
    spared = np.zeros(len(scores), dtype=bool)
    for population in populations:
        spared[population.rows] = True
    return replace(quality, spared=spared & failing, populations=tuple(populations))


def poor_by_any(measures: Sequence[Quality]) -> np.ndarray:
    """A mask of the cells that any of these suggested limits leaves out."""
    return np.asarray(np.any([quality.poor for quality in measures], axis=0))


def spared_in_words(measures: Sequence[Quality]) -> str | None:
    """A sentence, without its full stop, on the cells that are beyond a limit and yet stay."""
    if not measures:
        return None
    outliers = np.any([quality.beyond(quality.limits) for quality in measures], axis=0)
    spared = outliers & ~poor_by_any(measures)
    populations = {own.genes: own.rows for quality in measures for own in quality.populations}
    sizes = {genes: spared[rows].sum() for genes, rows in populations.items() if spared[rows].any()}
    if not sizes:
        return None
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_POPULATIONS_NAMED]
    genes = "; ".join(", ".join(own[:3]) for own in largest)
    more = "…" if len(sizes) > len(largest) else ""
    cells = counted(int(spared.sum()), "cell")
    return (
        f"Not counted as poor: {cells} beyond the limits, "
        f"whose own markers suggest a real type ({genes}{more})"
    )


def not_applied(setting: str, *, has_counts: bool) -> str:
    """A sentence, without its full stop, on why a limit does nothing."""
    reason = (
        "no gene is mitochondrial by its name or id" if has_counts else "the file has no counts"
    )
    return f"The limit on “{TITLES[setting]}” was not applied, because {reason}"


def mito_percent(counts: Block) -> np.ndarray | None:
    """Each cell's percentage of mitochondrial counts, or None if no such gene has any."""
    columns = mitochondrial(counts)
    if not columns.any():
        return None
    mito = total_counts(counts.columns(columns).values)
    if not np.nansum(mito):
        return None
    return np.asarray(100 * mito / np.maximum(total_counts(counts.values), 1e-9))


def empty_droplet_cutoff(values: Matrix) -> float:
    """The fewest counts of a real cell where most barcodes are empty droplets, else 0.

    As in Cell Ranger's first rule, cells are within a tenth of the deepest barcodes. The cap
    keeps small cells beside very deep ones.
    """
    if values.shape[0] < 1000 or values.shape[1] < 100:
        return 0
    totals = np.sort(np.nan_to_num(total_counts(values)))[::-1]
    cutoff = min(totals[min(30, len(totals) // 1000)] / 10, 500)
    return float(round(cutoff)) if cutoff >= 20 and np.median(totals) < cutoff / 3 else 0


def _limits_by_sample(setting: str, values: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Each cell's limit. A sample too small to set its own gets the most lenient of the others."""
    by_sample = pd.Series(values).dropna().groupby(pd.Series(samples))
    limits = pd.Series(
        {
            name: _limit(setting, own.to_numpy())
            for name, own in by_sample
            if len(own) >= _FEWEST_CELLS
        }
    )
    if limits.empty:
        return np.full(len(values), _limit(setting, values[np.isfinite(values)]))
    # A cell that the typical sample would keep is no worse for being in a better one.
    typical = limits.median()
    if setting == "max_mito":
        limits = limits.clip(typical, _at_odds(typical, _SAMPLES_DIFFER))
        lenient = limits.max()
    else:
        limits = limits.clip(upper=max(np.floor(typical), 1))
        lenient = limits.min()
    return limits.reindex(samples, fill_value=lenient).to_numpy()


def _limit(setting: str, values: np.ndarray) -> float:
    """The limit that these cells suggest."""
    if setting == "max_mito":
        middle, reach = _middle_and_reach(values, 1)
        return min(max(middle + reach, _at_odds(middle, _LOWEST_CEILING), _LEAST_MITO_LIMIT), 100)
    middle, reach = _middle_and_reach(np.log(values), -1)
    return max(float(np.floor(np.exp(middle) * min(np.exp(-reach), _HIGHEST_FLOOR))), 1)


def _middle_and_reach(values: np.ndarray, poor_side: int) -> tuple[float, float]:
    """The median, and how far from it an outlier lies, once the clearest outliers are set aside."""
    for _ in range(2):
        middle = float(np.median(values))
        reach = _DEVIATIONS * 1.4826 * float(np.median(np.abs(values - middle)))
        values = values[poor_side * (values - middle) <= reach]
    return middle, reach


def _at_odds(percent: float, times: float) -> float:
    """The percentage whose odds are this many times those of another."""
    return float(100 * expit(logit(percent / 100) + np.log(times)))


def _is_dying(population: Population, measures: list[Quality]) -> bool:
    """Whether its typical cell has both few genes and many mitochondrial counts."""
    failed = {own.setting for own in measures if own.poor[population.rows].mean() > 0.5}
    return {"min_genes", "max_mito"} <= failed


def _sparing(measures: list[Quality], populations: list[Population]) -> list[Quality]:
    """The same measures, with each population judged by its own spread where that is kinder."""
    kinder = []
    for quality in measures:
        spared = np.zeros(len(quality.values), dtype=bool)
        for population in populations:
            # As multiples of their samples' limits, so that the samples can be pooled.
            limits = quality.limits[population.rows]
            usual = np.median(limits)
            values = quality.values[population.rows] * usual / limits
            own = _limit(quality.setting, np.minimum(values, np.inf if quality.is_least else 100))
            spared[population.rows] |= values >= own if quality.is_least else values <= own
        spared &= quality.poor
        kinder.append(replace(quality, spared=spared, populations=tuple(populations)))
    return kinder
