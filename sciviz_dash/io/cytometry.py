"""From the values stored in an FCS file to linear, compensated intensities.

The reader leaves each source file's settings in ``uns[SETTINGS]``, with its ``sample`` if files
were merged. They hold one entry per feature: ``names``, ``decades`` and
``offset`` ($PnE), ``range`` ($PnR) and ``gain`` ($PnG); and ``spillover`` over ``spillover_names``.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io.annotations import plain

SETTINGS = "sciviz_fcs"

_NOT_A_MARKER = re.compile(
    r"(time|hdr)(_\w+)?|(\w+_)?[vbruy]?(fsc|ssc|bsc)\d*(_\w+|[ahw])?|(fs|ss)(_\w+)?|"
    r"(forward|side)_scatter\w*|(event|cell)_?(length|count|number|num|id|index)?|"
    r"(pulse_|trigger_pulse_)?width|center|offset|residual|amplitude|bead_?dist|"
    r"file_?(num|number)|sample_?id|(bc_separation|mahalanobis)_dist"
)


def default_channels(names: Iterable[str]) -> np.ndarray:
    """Which channels measure a marker, rather than time, scatter or the shape of the pulse."""
    return np.array([not _NOT_A_MARKER.fullmatch(plain(name)) for name in names], dtype=bool)


def instrument(adata: AnnData) -> Literal["mass", "flow"] | None:
    """The kind of cytometer that made the data, or None if it did not come from FCS files."""
    files = adata.uns.get(SETTINGS)
    if not files:
        return None
    return "mass" if any(settings["mass"] for settings in files.values()) else "flow"


def has_compensation(adata: AnnData) -> bool:
    """Whether any source file stores a spillover matrix that changes its values."""
    return any("spillover" in settings for settings in adata.uns.get(SETTINGS, {}).values())


def linear_values(adata: AnnData, *, compensate: bool = True) -> np.ndarray:
    """Events × channels on a linear scale, each source file by its own settings.

    A log-amplified channel becomes offset · 10^(decades · x / range), and any other x / gain.
    Compensation then solves observed = true · spillover.
    """
    stored: Any = adata.X
    values = np.array(stored.toarray() if sparse.issparse(stored) else stored, dtype=np.float32)
    for rows, settings in _files(adata):
        columns = adata.var_names.get_indexer(settings["names"])
        for channel in np.flatnonzero(columns >= 0):
            at = rows, columns[channel]
            if decades := settings["decades"][channel]:
                exponent = values[at] * (decades / settings["range"][channel])
                values[at] = settings["offset"][channel] * 10**exponent
            elif settings["gain"][channel] != 1:
                values[at] /= settings["gain"][channel]
        if compensate and "spillover" in settings:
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
