"""The kinds of values that a matrix can hold, and the guess at which one a file has."""

from typing import Literal

import numpy as np
from anndata import AnnData

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.passes import glance
from sciviz_dash.errors import UserError
from sciviz_dash.io import channels, cytometry, intensities
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.roles import PANEL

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

_LARGEST_LOG = 25


def guess_kind(adata: AnnData, matrix: str, modality: str) -> Kind:
    if cytometer := _cytometry(adata, matrix, modality):
        instrument, scale = cytometer
        return "plain" if scale in ("probably transformed", "transformed") else instrument
    block = matrices.block(adata, matrix, modality)
    panel = len(block.names) <= PANEL
    if panel and (measured := ~channels.event_records(block.names)).any():
        rows = block.columns(measured).values
    else:
        rows = block.values
    rows = glance(rows)
    held = matrices.stored_values(rows)
    # Evenly spread, so that neither the first sample nor a run of empty cells decides.
    values = np.ravel(held[:: max(1, held.size // 500_000)]).astype(float)
    values = values[np.isfinite(values)]
    nonzero = values[values != 0]
    if not len(nonzero):
        return "plain"
    whole = np.mean(nonzero == np.round(nonzero))
    top = np.quantile(values, 0.999)

    if panel and top > 100 and (whole < 0.5 or values.min() < 0):
        if top > 10 * np.median(np.abs(values)):
            return "mass" if intensities.counts_ions(values) else "flow"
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


def other_possible_kind(adata: AnnData, matrix: str, modality: str) -> Kind | None:
    """What the values may be instead, where they do not show whether they are transformed."""
    instrument, scale = _cytometry(adata, matrix, modality) or (None, "")
    others: dict[str, Kind | None] = {"probably raw": "plain", "probably transformed": instrument}
    return others.get(scale)


def _cytometry(adata: AnnData, matrix: str, modality: str) -> tuple[Kind, intensities.Scale] | None:
    """The instrument and the scale of the values, if the file or its names show a cytometer."""
    if matrix == "X" and (instrument := cytometry.instrument(adata)):
        return instrument, cytometry.scale(adata)
    if matrices.modality_sizes(adata, matrix).get(modality, np.inf) > PANEL:
        return None
    block = matrices.block(adata, matrix, modality)
    names = list(block.names)
    detectors = matrices.detectors(adata, matrix, block)
    of_mass = channels.has_metals(detectors) or channels.has_metals(names)
    of_mass |= "event_length" in map(plain, names)
    if not (of_mass or channels.has_scatter([*names, *detectors]) or channels.has_dyes(detectors)):
        return None
    markers = channels.markers(names, detectors)
    events = matrices.dense(block.values[intensities.some_events(adata.n_obs)])
    scale = cytometry.scale_of_markers(events, markers, of_mass=of_mass)
    return "mass" if of_mass else "flow", scale


def _same_totals(values: matrices.Matrix) -> bool:
    """Whether every cell sums to the same, as when normalised but not yet logged."""
    totals = np.ravel(values[:200].sum(axis=1))
    totals = totals[totals > 0]
    return len(totals) > 2 and bool(np.ptp(totals) < 1e-3 * totals.max())
