"""Which changes in a class's genes are only the doing of another class's RNA.

Ambient RNA, and a few cells in the wrong cluster, put a little of one class into another. When the
source raises a gene, or becomes commoner, its gene seems to change in its host too. As in SoupX
(Young and Behjati 2020), the amount is measured by the source's own markers.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sciviz_dash.lazy import lazy

# The source has this many times the host's level of the gene.
_FAR_HIGHER = 4
_MARKERS = 20
_FEWEST_MARKERS = 5
_MOST = 0.15
# The amount is known only roughly, so a source need not account for all of a change.
_ACCOUNTED_FOR = 0.3


@dataclass(frozen=True)
class Profile:
    """Each gene's share of a class's counts, on the two sides of a comparison: 2 × genes."""

    levels: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Profile":
        return cls(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12))

    @lazy
    def peak(self) -> np.ndarray:
        return np.asarray(self.levels.max(axis=0))

    @lazy
    def logs(self) -> np.ndarray:
        return np.log1p(1e4 * self.levels)


def likely_sources(host: Profile, sources: Mapping[str, Profile]) -> np.ndarray:
    """For each gene, the source whose RNA accounts for the host's change in it, or ""."""
    change = host.levels[1] - host.levels[0]
    best = np.full(len(change), _ACCOUNTED_FOR)
    names = np.full(len(change), "", dtype=object)
    for name, source in sources.items():
        genes = np.flatnonzero(source.peak > _FAR_HIGHER * host.peak)
        theirs = source.levels[:, genes]
        amounts = np.array([*map(_amount, host.levels[:, genes], theirs)])
        # More than this, and the markers are ones that the two classes share.
        if amounts.max() > _MOST:
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            accounted = (theirs[1] * amounts[1] - theirs[0] * amounts[0]) / change[genes]
        better = accounted > best[genes]
        best[genes[better]] = accounted[better]
        names[genes[better]] = name
    return names


def _amount(own: np.ndarray, theirs: np.ndarray) -> float:
    """The share of the host's RNA that is the source's, from genes that the source has more of."""
    candidates = np.flatnonzero(theirs > 0)
    markers = candidates[np.argsort(-theirs[candidates])[:_MARKERS]]
    if len(markers) < _FEWEST_MARKERS:
        return 0
    # The host makes some of these genes itself, so the low ratios are the truer ones.
    return float(np.quantile(own[markers] / theirs[markers], 0.25))


def home_of_strays(host: Profile, sources: Mapping[str, Profile], scarce: int) -> str:
    """Name the class whose edge stands in for the host on its `scarce` side, or give "".

    That is the class that those few cells most resemble, if they lie well on the way to it in the
    genes that tell the two classes apart.
    """
    own = host.logs
    theirs = {name: source.logs for name, source in sources.items() if source.levels.any(1).all()}
    if not theirs:
        return ""
    nearest = min(theirs, key=lambda name: np.square(theirs[name][scarce] - own[scarce]).sum())
    # Within one condition, so that a response that both classes share is no part of it.
    way = theirs[nearest][1 - scarce] - own[1 - scarce]
    genes = np.argsort(-np.abs(way))[:_MARKERS]
    change = own[scarce, genes] - own[1 - scarce, genes]
    return nearest if change @ way[genes] > _ACCOUNTED_FOR * way[genes] @ way[genes] else ""
