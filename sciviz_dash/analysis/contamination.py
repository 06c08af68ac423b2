"""Which changes in a class's genes are only the doing of another class's RNA.

Ambient RNA, and a few cells in the wrong cluster, put a little of one class into another. When the
source raises a gene, or becomes commoner, its gene seems to change in its host too. As in SoupX
(Young and Behjati 2020), the amount is measured by the source's own markers.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

# The source has this many times the host's level of the gene.
_FAR_HIGHER = 4
_MARKERS = 20
_FEWEST_MARKERS = 5
_MOST = 0.15
# The amount is known only roughly, so a source need not account for all of a change.
_ACCOUNTED_FOR = 0.3


def likely_sources(host: pd.DataFrame, sources: Mapping[str, pd.DataFrame]) -> pd.Series:
    """For each gene, the source whose RNA accounts for the host's change in it, or "".

    Each table has a row for each gene, and its summed counts in each of the two conditions.
    """
    own = _levels(host)
    change = own[:, 1] - own[:, 0]
    best = np.full(len(own), _ACCOUNTED_FOR)
    names = np.full(len(own), "", dtype=object)
    for name, counts in sources.items():
        theirs = _levels(counts)
        far_higher = theirs.max(axis=1) > _FAR_HIGHER * own.max(axis=1)
        amounts = _amounts(own, theirs, far_higher)
        # More than this, and the markers are ones that the two classes share.
        if amounts.max() > _MOST:
            continue
        brought = theirs * amounts
        with np.errstate(divide="ignore", invalid="ignore"):
            accounted = (brought[:, 1] - brought[:, 0]) / change
        better = far_higher & (accounted > best)
        best[better] = accounted[better]
        names[better] = name
    return pd.Series(names, host.index)


def _levels(counts: pd.DataFrame) -> np.ndarray:
    """Each gene's share of the counts in each condition."""
    values = counts.to_numpy(float)
    return values / np.maximum(values.sum(axis=0), 1e-12)


def _amounts(own: np.ndarray, theirs: np.ndarray, far_higher: np.ndarray) -> np.ndarray:
    """The share of the host's RNA that is the source's, in each condition."""
    amounts = np.zeros(2)
    for side in (0, 1):
        candidates = np.flatnonzero(far_higher & (theirs[:, side] > 0))
        markers = candidates[np.argsort(-theirs[candidates, side])[:_MARKERS]]
        if len(markers) >= _FEWEST_MARKERS:
            # The host makes some of these genes itself, so the low ratios are the truer ones.
            amounts[side] = np.quantile(own[markers, side] / theirs[markers, side], 0.25)
    return amounts


def home_of_strays(host: pd.DataFrame, sources: Mapping[str, pd.DataFrame], scarce: int) -> str:
    """Name the class whose edge stands in for the host on its `scarce` side, or give "".

    That is the class that those few cells most resemble, if they lie well on the way to it in the
    genes that tell the two classes apart.
    """
    own = _log_levels(host)
    theirs = {name: _log_levels(counts) for name, counts in sources.items() if counts.any().all()}
    if not theirs:
        return ""
    nearest = min(theirs, key=lambda name: np.square(theirs[name] - own)[:, scarce].sum())
    # Within one condition, so that a response that both classes share is no part of it.
    way = (theirs[nearest] - own)[:, 1 - scarce]
    genes = np.argsort(-np.abs(way))[:_MARKERS]
    change = own[genes, scarce] - own[genes, 1 - scarce]
    return nearest if change @ way[genes] > _ACCOUNTED_FOR * way[genes] @ way[genes] else ""


def _log_levels(counts: pd.DataFrame) -> np.ndarray:
    return np.log1p(1e4 * _levels(counts))
