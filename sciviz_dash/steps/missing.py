"""Leave out the cells or features that have gaps."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sciviz_dash.dataset.matrices import Matrix, stored_values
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
    held = stored_values(values)
    if np.isfinite(held.sum(dtype=float)):
        return np.zeros(p, dtype=bool), np.zeros(n, dtype=bool)
    if sparse.issparse(values):
        places = np.flatnonzero(~np.isfinite(held))
        rows = np.searchsorted(values.indptr, places, "right") - 1
        columns = values.indices[places]
    else:
        rows, columns = np.nonzero(~np.isfinite(held))
    features = np.bincount(columns, minlength=p) > n / 2
    cells = np.bincount(rows[~features[columns]], minlength=n) > 0
    if cells.mean() > 0.5:
        # Gaps scattered over many genes: losing those genes costs less than losing the cells.
        gappy = np.bincount(columns, minlength=p) > 0
        if gappy.mean() < cells.mean():
            return gappy, np.zeros(n, dtype=bool)
    return features, cells
