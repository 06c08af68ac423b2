"""Leave out the cells or features that have gaps."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sciviz_dash.dataset.matrices import Matrix, total_counts
from sciviz_dash.methods.algebra import chunk_rows, in_blocks
from sciviz_dash.steps.base import Stage, Step, StepData


class DropMissing(Step):
    stage = Stage.CELLS

    def apply(self, data: StepData) -> StepData:
        features, cells = _missing_values(data.block.values)
        if features.any():
            names = ", ".join(data.block.names[features][:3])
            note = f"Left out {features.sum():,} features with missing values ({names})"
            data = replace(data, block=data.block.columns(~features), chosen=data.chosen[~features])
            data = data.noting(note)
        return data.without_cells(cells, "with missing or infinite values")


def _missing_values(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The features that lack most of their values, and the cells that lack any of the rest."""
    n, p = values.shape
    if np.isfinite(total_counts(values)).all():
        return np.zeros(p, dtype=bool), np.zeros(n, dtype=bool)
    rows, columns = np.hstack([*in_blocks(values, _gaps, chunk_rows(values))])
    features = np.bincount(columns, minlength=p) > n / 2
    cells = np.bincount(rows[~features[columns]], minlength=n) > 0
    if cells.mean() > 0.5:
        # Gaps scattered over many genes: losing those genes costs less than losing the cells.
        gappy = np.bincount(columns, minlength=p) > 0
        if gappy.mean() < cells.mean():
            return gappy, np.zeros(n, dtype=bool)
    return features, cells


def _gaps(block: Matrix, rows: slice) -> np.ndarray:
    """Give the row and the column of each value that is not finite."""
    held = sparse.coo_matrix(block)
    missing = ~np.isfinite(held.data)
    return np.array([rows.start + held.row[missing], held.col[missing]])
