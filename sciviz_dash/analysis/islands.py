"""Classes that a picture draws apart, although the evidence does not set them apart."""

from collections.abc import Sequence

import numpy as np

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Verdict
from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.methods.votes import neighbour_votes

_CELLS = 3000
# The share of a class's neighbours that must be its own, for it to look like an island.
_PURITY = 0.9


def denied_classes(evidence: Verdict | Sequence[Split]) -> set[int]:
    """The codes of the classes in a pair that fails. Too few cells to tell is no denial."""
    if not isinstance(evidence, Verdict):
        failing = [(s.a, s.b) for s in evidence if not (s.supported or s.too_small)]
    elif evidence.supported:
        denials = (Outcome.NOT_HERE, Outcome.NOT_SEPARABLE)
        failing = [(pair.a, pair.b) for pair in evidence.pairs if pair.outcome in denials]
    else:
        return set(range(evidence.picture.n_classes))
    return {code for pair in failing for code in pair}


def islands(Z: np.ndarray, y: np.ndarray) -> set[int]:
    """The classes whose cells have next to no others among their neighbours in the picture."""
    rows = np.flatnonzero(y >= 0)
    rows = rows[stratified_subset(y[rows], _CELLS)]
    codes = y[rows]
    own = neighbour_votes(Z[rows], codes, None, codes.max() + 1)[np.arange(len(rows)), codes]
    purity = np.bincount(codes, own) / np.maximum(np.bincount(codes), 1)
    return set(np.flatnonzero(purity >= _PURITY).tolist())
