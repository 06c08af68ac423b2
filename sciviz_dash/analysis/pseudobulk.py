"""Each population's counts, summed by sample. One pass serves every model of the study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.populations import Populations
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.dataset.passes import group_totals
from sciviz_dash.dataset.study import Study
from sciviz_dash.methods.run import Run

OTHER_CELLS = "other cells"


@dataclass(frozen=True)
class Tally:
    """One population's counts in the `samples` that have any of its cells.

    `sums` and `squares` are samples × genes. `detected` counts the cells that have each gene.
    """

    samples: pd.Index
    sums: np.ndarray
    squares: np.ndarray
    detected: np.ndarray

    def pooled(self, pools: pd.Series, n_pools: int, *, squared: bool = False) -> np.ndarray:
        """Add up the samples into pools × genes. `pools` has a number by each sample's name."""
        own = pools.reindex(self.samples, fill_value=-1).to_numpy()
        rows = self.squares if squared else self.sums
        return np.array([rows[own == pool].sum(axis=0, dtype=float) for pool in range(n_pools)])


@dataclass(frozen=True)
class Pseudobulk:
    """A tally for each population, and one for the file's cells that are in none."""

    genes: pd.Index
    tallies: dict[str, Tally]


def pseudobulk(
    counts: Block, study: Study, rows: np.ndarray, populations: Populations, run: Run
) -> Pseudobulk:
    """Sum a whole file's counts. The populations' members are among the `rows` in use."""
    groups = {name: rows[members] for name, members in populations.members.items()}
    unclaimed = np.ones(len(study.samples), dtype=bool)
    for cells in groups.values():
        unclaimed[cells] = False
    groups.setdefault(OTHER_CELLS, np.flatnonzero(unclaimed))
    by_sample = {
        name: pd.Series(own).groupby(study.samples[own]).indices for name, own in groups.items()
    }
    parts = [groups[name][own] for name, places in by_sample.items() for own in places.values()]
    run.progress(0, "Summing by sample")
    totals = np.nan_to_num(group_totals(counts.values, parts, np.float32), copy=False)
    ends = np.cumsum([len(places) for places in by_sample.values()])
    tallies = {}
    for (name, places), own in zip(by_sample.items(), np.split(totals, ends[:-1]), strict=True):
        sums, squares, detected = np.moveaxis(own, 2, 0)
        samples = study.table.index[list(places)]
        tallies[name] = Tally(samples, sums, squares, detected.sum(axis=0, dtype=float))
    return Pseudobulk(counts.names, tallies)
