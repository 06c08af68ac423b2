"""The kinds of values that a matrix can hold, and the guess at which one a file has."""

import re
from typing import Literal

import numpy as np
from anndata import AnnData

from sciviz_dash.dataset import matrices
from sciviz_dash.errors import UserError
from sciviz_dash.io import cytometry

Kind = Literal["counts", "logged", "scaled", "mass", "flow", "protein", "peaks", "plain"]
KINDS: dict[Kind, str] = {
    "counts": "Raw counts",
    "logged": "Log values",
    "scaled": "Scaled values",
    "mass": "Mass cytometry",
    "flow": "Flow cytometry",
    "protein": "Antibody counts",
    "peaks": "ATAC peak counts",
    "plain": "Ready to use",
}
GENES: tuple[Kind, ...] = ("counts", "logged")
COUNTED: tuple[Kind, ...] = ("counts", "protein", "peaks")
CYTOMETRY: tuple[Kind, ...] = ("mass", "flow")
RAW = (*COUNTED, *CYTOMETRY)

_PANEL_SIZE = 100
_LARGEST_LOG = 25
_SCATTER = re.compile(r"^[fs]sc\b", re.IGNORECASE)
_METAL = re.compile(r"[A-Z][a-z]?\d{2,3}D[id]\b|^event.?length$", re.IGNORECASE)


def guess_kind(adata: AnnData, matrix: str, modality: str) -> Kind:
    if matrix == "X" and (instrument := cytometry.instrument(adata)):
        return instrument
    block = matrices.block(adata, matrix, modality)
    panel = len(block.names) <= _PANEL_SIZE
    if panel and (measured := cytometry.default_channels(list(block.names))).any():
        rows = block.columns(measured).values
    else:
        rows = block.values
    held = matrices.stored_values(rows)
    # Evenly spread, so that neither the first sample nor a run of empty cells decides.
    values = np.ravel(held[:: max(1, held.size // 500_000)]).astype(float)
    values = values[np.isfinite(values)]
    nonzero = values[values != 0]
    if not len(nonzero):
        return "plain"
    whole = np.mean(nonzero == np.round(nonzero))
    top = np.quantile(values, 0.999)

    if panel and top > 100 and (whole < 0.5 or values.min() < 0 or _from_cytometer(block)):
        if _from_cytometer(block) or top > 10 * np.median(np.abs(values)):
            tagged = any(map(_METAL.search, block.names))
            # Counting ions gives exact zeros and no negatives; fluorescence rarely does.
            counted = values.min() == 0 and len(nonzero) < 0.98 * len(values)
            return "mass" if tagged or (counted and not _from_cytometer(block)) else "flow"
        return "plain"
    if values.min() < 0:
        return "plain" if panel else "scaled"
    # Most of log2(1 + counts) is whole too, so whole numbers alone decide only if all are.
    large = values.max() > _LARGEST_LOG and (whole > 0.5 or not panel)
    if whole == 1 or large or (not panel and _same_totals(rows)):
        return next((kind for kind in COUNTED if kind == modality), "counts")
    return "plain" if panel else "logged"


def require_alike(first: Kind, second: Kind) -> None:
    if (first in RAW) != (second in RAW) or {first, second} == {"logged", "scaled"}:
        raise UserError(
            f"The second file holds “{KINDS[second]}” and the first “{KINDS[first]}”, "
            "so the same steps cannot be applied to both."
        )


def _from_cytometer(block: matrices.Block) -> bool:
    return any(_SCATTER.search(name) or _METAL.search(name) for name in block.names)


def _same_totals(values: matrices.Matrix) -> bool:
    """Normalised but not yet logged: every cell sums to the same."""
    totals = np.ravel(values[:200].sum(axis=1))
    totals = totals[totals > 0]
    return len(totals) > 2 and bool(np.ptp(totals) < 1e-3 * totals.max())
