"""Each population's counts, summed by sample. One pass serves every model of the study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.dataset.matrices import Block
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
    n_cells = sum(map(len, groups.values()))
    n_done = 0
    tallies = {}
    for name, cells in groups.items():
        by_sample = pd.Series(cells).groupby(study.samples[cells]).indices
        sums, squares = np.zeros((2, len(by_sample), len(counts.names)), np.float32)
        detected = np.zeros(len(counts.names))
        for at, own in enumerate(by_sample.values()):
            run.progress(n_done / n_cells, "Summing by sample")
            totals = np.nan_to_num(Sums.of(counts.values, cells[own]).totals, copy=False)
            sums[at] = totals[:, 0]
            squares[at] = totals[:, 1]
            detected += totals[:, 2]
            n_done += len(own)
        tallies[name] = Tally(study.table.index[list(by_sample)], sums, squares, detected)
    return Pseudobulk(counts.names, tallies)
