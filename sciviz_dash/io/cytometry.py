"""From the values stored in an FCS file to linear, compensated intensities.

The reader leaves each source file's settings in ``uns[SETTINGS]``, with its ``sample`` if files
were merged. They hold one entry per feature: ``names``, ``decades`` and
``offset`` ($PnE), ``range`` ($PnR) and ``gain`` ($PnG); and ``spillover`` over ``spillover_names``,
with ``compensated`` if the values show that it has been applied.
"""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import channels, intensities
from sciviz_dash.io.tidy import first_named

SETTINGS = "sciviz_fcs"


def detectors(var: pd.DataFrame) -> list[str]:
    """The instrument's name for each feature's channel, or else the feature's own."""
    column = first_named(var, ("channel", "channel_name", "pnn", "fcs_colname", "metal"))
    return [str(name) for name in (var[column] if column else var.index)]


def marker_channels(var: pd.DataFrame) -> np.ndarray:
    return channels.markers([str(name) for name in var.index], detectors(var))


def scale(adata: AnnData) -> intensities.Scale:
    """Tell whether the markers in data from FCS files are raw or transformed."""
    if any(np.any(settings["decades"]) for settings in adata.uns[SETTINGS].values()):
        return "raw"
    stored: Any = adata.X
    events = stored[intensities.some_events(adata.n_obs)]
    events = events.toarray() if sparse.issparse(events) else np.asarray(events)
    return scale_of_markers(events, marker_channels(adata.var), of_mass=instrument(adata) == "mass")


def scale_of_markers(
    events: np.ndarray, markers: np.ndarray, *, of_mass: bool
) -> intensities.Scale:
    """Tell whether the channels in the mask `markers` are raw or transformed.

    Counts of ions are raw unless plainly transformed.
    """
    apparent = intensities.scale_of(events[:, markers] if markers.any() else events)
    return "raw" if of_mass and apparent != "transformed" else apparent


def instrument(adata: AnnData) -> Literal["mass", "flow"] | None:
    """The kind of cytometer that made the data, or None if it did not come from FCS files."""
    files = adata.uns.get(SETTINGS)
    if not files:
        return None
    return "mass" if any(settings["mass"] for settings in files.values()) else "flow"


def has_compensation(adata: AnnData) -> bool:
    """Whether any source file stores a spillover matrix that changes its values."""
    return any("spillover" in settings for settings in adata.uns.get(SETTINGS, {}).values())


def needs_compensation(adata: AnnData) -> bool:
    files = adata.uns.get(SETTINGS, {}).values()
    return any("spillover" in settings and not settings.get("compensated") for settings in files)


def linear_values(adata: AnnData, *, compensate: bool = True) -> np.ndarray:
    """Events × channels on a linear scale, each source file by its own settings.

    A log-amplified channel becomes offset · 10^(decades · x / range), and any other x / gain.
    Compensation then solves observed = true · spillover. Files that are compensated already are
    spared, unless all are: to ask for it then is to overrule that finding.
    """
    stored: Any = adata.X
    values = np.array(stored.toarray() if sparse.issparse(stored) else stored, dtype=np.float32)
    sparing = needs_compensation(adata)
    for rows, settings in _files(adata):
        columns = adata.var_names.get_indexer(settings["names"])
        for channel in np.flatnonzero(columns >= 0):
            at = rows, columns[channel]
            if decades := settings["decades"][channel]:
                exponent = values[at] * (decades / settings["range"][channel])
                values[at] = settings["offset"][channel] * 10**exponent
            elif settings["gain"][channel] != 1:
                values[at] /= settings["gain"][channel]
        if compensate and "spillover" in settings and not (sparing and settings.get("compensated")):
            mixed = adata.var_names.get_indexer(settings["spillover_names"])
            # Of channels that were left out, the light that spilled over cannot be known.
            here = mixed >= 0
            unmix = np.linalg.pinv(settings["spillover"][np.ix_(here, here)])
            block = (rows, mixed[here]) if isinstance(rows, slice) else np.ix_(rows, mixed[here])
            values[block] = values[block] @ unmix.astype(np.float32)
    return values


def _files(adata: AnnData) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each source file's rows and settings."""
    files = adata.uns.get(SETTINGS, {})
    for settings in files.values():
        if len(files) == 1:
            yield slice(None), settings
        else:
            yield np.flatnonzero(adata.obs["sample"] == settings["sample"]), settings
