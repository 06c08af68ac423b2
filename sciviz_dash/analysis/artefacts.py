"""Changes in genes that another class's RNA, or a few cells, would account for."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sciviz_dash.analysis.contamination import Profile, home_of_strays, likely_sources
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import Differences
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.pseudobulk import Pseudobulk, Tally

# A change must be this many standard errors of the cells' own mean, on the side that has more.
_STANDARD_ERRORS = 3
_SPIKY = 0.15
# One side all but lacks a class that is this many times commoner on the other.
_ALL_BUT_LACKS = 3


def spiky(tally: Tally) -> np.ndarray:
    """Mark the genes whose counts are in effect from a small share of the cells that have any."""
    sums, squares = (rows.sum(axis=0, dtype=float) for rows in (tally.sums, tally.squares))
    return np.asarray(_carriers(sums, squares) < _SPIKY * tally.detected)


@dataclass(frozen=True)
class Artefacts:
    """Judges each gene on the two sides of the term in which it changes most."""

    contrast: Contrast
    populations: Populations
    counts: Pseudobulk
    _profiles: dict[bytes, dict[str, Profile]] = field(default_factory=dict)

    def of(self, name: str, own: Differences) -> pd.DataFrame:
        """Give, for each of a class's tested genes, its `contamination` and `few_cells`."""
        marks = []
        for term, effects in own.tests["effect"].groupby(own.leading_terms):
            sides = pd.Series(own.model.sides[:, term], own.levels.columns)
            rows = self.counts.genes.get_indexer(effects.index)
            sources = self._sources(name, sides)[rows]
            change = effects.to_numpy() * own.model.spans[term]
            few_cells = self._within_error(name, sides, rows, change) & (sources == "")
            columns = {"contamination": sources, "few_cells": few_cells}
            marks.append(pd.DataFrame(columns, effects.index))
        return pd.concat(marks).loc[own.tests.index]

    def _sources(self, name: str, sides: pd.Series) -> np.ndarray:
        """Name, for each gene, the other class whose RNA or cells would account for a change."""
        host = Profile.of(self.counts.tallies[name].pooled(self._of_samples(sides), 2))
        # A source counts in all the samples of a side, even those with too few of the host's cells.
        arms = self.contrast.replicates.groupby(["condition", "group"]).ngroup()
        everywhere = arms.map(sides.groupby(arms).first()).fillna(0)
        members = self.populations.members
        others = {
            other: profile
            for other, profile in self._all_profiles(everywhere).items()
            if other not in members or self.populations.are_apart(name, other)
        }
        sources = likely_sources(host, others)
        own, whole = self._sizes(name)
        shares = np.array(
            [own[everywhere == side].sum() / whole[everywhere == side].sum() for side in (-1, 1)]
        )
        if shares.max() >= _ALL_BUT_LACKS * shares.min():
            sources[sources == ""] = home_of_strays(host, others, int(shares.argmin()))
        return sources

    def _sizes(self, name: str) -> tuple[pd.Series, pd.Series]:
        """Count a class's cells, and all the cells, in each replicate."""
        groups = {"own": self.populations.members[name], "all": np.arange(len(self.contrast.cells))}
        counts = self.contrast.cell_counts(groups)
        return counts.loc["own"], counts.loc["all"]

    def _all_profiles(self, sides: pd.Series) -> dict[str, Profile]:
        """Give every population's profile on two sides. Most classes ask for the same ones."""
        key = sides.to_numpy().tobytes()
        if key not in self._profiles:
            pools = self._of_samples(sides)
            self._profiles[key] = {
                name: Profile.of(tally.pooled(pools, 2))
                for name, tally in self.counts.tallies.items()
            }
        return self._profiles[key]

    def _within_error(
        self, name: str, sides: pd.Series, rows: np.ndarray, change: np.ndarray
    ) -> np.ndarray:
        tally = self.counts.tallies[name]
        pools = self._of_samples(sides)
        by_side = _carriers(tally.pooled(pools, 2), tally.pooled(pools, 2, squared=True))
        carriers = by_side[(change > 0).astype(int), rows]
        # As shares of the higher mean, the change is 1 − 1/fold, and its error 1/√carriers.
        return np.asarray((1 - 2 ** -np.abs(change)) * np.sqrt(carriers) < _STANDARD_ERRORS)

    def _of_samples(self, sides: pd.Series) -> pd.Series:
        """Turn replicates' sides, −1 and 1, into samples' pools, 0 and 1. Others get −1."""
        pools = sides.reindex(self.contrast.replicates.index).map({-1: 0, 1: 1}).fillna(-1)
        of_samples = self.contrast.of_samples
        return pd.Series(pools.to_numpy(int)[of_samples], of_samples.index)


def _carriers(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Give each gene's effective number of cells (Kish 1965): 1 if one cell has all its counts."""
    return np.asarray(sums**2 / np.maximum(squares, 1e-12))
