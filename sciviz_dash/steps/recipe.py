"""The preprocessing steps as a value, and the guess at which ones a file needs."""

import re
from typing import Any, Literal

import numpy as np
from anndata import AnnData
from pydantic import Field

from sciviz_dash.dataset import matrices
from sciviz_dash.io import cytometry
from sciviz_dash.records import Record
from sciviz_dash.steps.quality import empty_droplet_cutoff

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
COUNTED = ("counts", "protein", "peaks")
CYTOMETRY = ("mass", "flow")
JOINED = "rna+protein"

_PANEL_SIZE = 100
_LARGEST_LOG = 25
_SCATTER = re.compile(r"^[fs]sc\b", re.IGNORECASE)
_METAL = re.compile(r"[A-Z][a-z]?\d{2,3}D[id]\b|^event.?length$", re.IGNORECASE)


class Recipe(Record):
    """How a file's values become features. A step at 0 or False is skipped."""

    matrix: str = "X"
    modality: str = "rna"
    kind: Kind = "plain"
    min_counts: float = Field(default=0, ge=0)
    min_genes: int = Field(default=0, ge=0)
    max_mito: float = Field(default=100, ge=0, le=100)
    normalise: bool = False
    log: bool = False
    compensate: bool = False
    cofactor: float = Field(default=0, ge=0)
    percentile: bool = False
    unticked: tuple[str, ...] = ()
    n_genes: int = Field(default=0, ge=0)
    scale: bool = False
    n_pcs: int = Field(default=0, ge=0, le=200)
    trim_pcs: bool = True


def suggest(
    adata: AnnData, *, matrix: str = "X", modality: str | None = None, kind: Kind | None = None
) -> Recipe:
    """The standard steps for this file; each argument overrides one guess."""
    modality = modality or matrices.modality_choices(adata, matrix)[0]
    block = matrices.block(adata, matrix, "rna" if modality == JOINED else modality)
    kind = kind or guess_kind(adata, matrix, modality)
    n_features = len(block.names)
    steps: dict[str, Any] = {"n_pcs": 50 if n_features > 50 else 0}
    if kind in ("counts", "logged", "scaled"):
        steps |= {"n_genes": 2000 if n_features > 2000 else 0, "scale": kind != "scaled"}
    if kind in COUNTED:
        # A handful of features says nothing about a cell's depth.
        steps |= {"normalise": n_features >= 20 or kind != "counts", "log": True}
    if kind == "counts":
        steps["min_counts"] = empty_droplet_cutoff(block.values)
    if kind == "peaks":
        steps |= {"n_genes": 20_000 if n_features > 20_000 else 0, "n_pcs": 30}
    if kind in CYTOMETRY:
        steps |= {
            "cofactor": 5 if kind == "mass" else 150,
            "compensate": cytometry.has_compensation(adata),
        }
    if n_features <= 2 * _PANEL_SIZE and kind not in COUNTED and matrix == "X":
        channels = adata.var.get("channel", block.names)
        ticked = cytometry.default_channels(list(channels))
        steps["unticked"] = tuple(block.names[~ticked]) if ticked.any() else ()
    return Recipe(matrix=matrix, modality=modality, kind=kind, **steps)


def guess_kind(adata: AnnData, matrix: str, modality: str) -> Kind:
    if matrix == "X" and (instrument := cytometry.instrument(adata)):
        return instrument
    block = matrices.block(adata, matrix, "rna" if modality == JOINED else modality)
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
        return modality if modality in ("protein", "peaks") else "counts"  # type: ignore[return-value]
    return "plain" if panel else "logged"


def _from_cytometer(block: matrices.Block) -> bool:
    return any(_SCATTER.search(name) or _METAL.search(name) for name in block.names)


def _same_totals(values: matrices.Matrix) -> bool:
    """Normalised but not yet logged: every cell sums to the same."""
    totals = np.ravel(values[:200].sum(axis=1))
    totals = totals[totals > 0]
    return len(totals) > 2 and bool(np.ptp(totals) < 1e-3 * totals.max())
