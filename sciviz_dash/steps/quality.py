"""Per-cell quality measures, and the cells and features that cannot be used."""

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.dataset.matrices import Block, Matrix, stored_values


def total_counts(values: Matrix) -> np.ndarray:
    return values @ np.ones(values.shape[1], dtype=np.float32)


def genes_detected(values: Matrix) -> np.ndarray:
    return values.count_nonzero(axis=1) if sparse.issparse(values) else (values != 0).sum(axis=1)


def mito_percent(block: Block) -> np.ndarray:
    mitochondrial = np.asarray(block.names.str.upper().str.startswith("MT-"), dtype=np.float32)
    return 100 * (block.values @ mitochondrial) / np.maximum(total_counts(block.values), 1e-9)


def measures(block: Block) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "min_counts": total_counts(block.values),
            "min_genes": genes_detected(block.values),
            "max_mito": mito_percent(block),
        }
    )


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


def missing_values(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The features that lack most of their values, and the cells that lack any of the rest."""
    n, p = values.shape
    held = stored_values(values)
    if np.isfinite(held.sum(dtype=float)):
        return np.zeros(p, dtype=bool), np.zeros(n, dtype=bool)
    if sparse.issparse(values):
        places = np.flatnonzero(~np.isfinite(held))
        rows, columns = np.searchsorted(values.indptr, places, "right") - 1, values.indices[places]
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
