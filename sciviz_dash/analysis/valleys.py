"""Do values thin out between two points more than those of any single population can?

A single population is taken to have a density f for which 1/√f is convex (Koenker and Mizera
2010). Gaussian, uniform and exponential populations do, and Student's t, and log-normal ones up
to σ = 1.4, so skew and heavy tails are allowed for. Of three adjacent bins, such a density puts a
least share in the middle one: in logits of the share below each inner edge, the middle bin is at
least as wide as it would be for a uniform density.
"""

import numpy as np
from scipy.special import expit, logit, ndtr, xlogy

# The edges of three bins, where the two points are 0 and 1. The middle bin is always wide, since
# clustering finds narrow gaps in anything.
_MIDDLES = ((0.1, 0.6), (0.25, 0.75), (0.4, 0.9), (0.1, 0.75), (0.25, 0.9), (0.1, 0.9))
_EDGES = np.array([(-0.25, start, end, 1.25) for start, end in _MIDDLES])
_LEAST = np.diff(logit((_EDGES[:, 1:3] + 0.25) / 1.5))[:, 0]
# However many cells there are, a valley that is fuller than the first of these is no valley.
# Seen along a straight line, a bent path is piled up at its ends, and so has a valley of its own.
# The others are just under the emptiest that simulated paths show, at each of the bends.
_FULLEST = (0.85, 0.6, 0.45)
_BENDS = (0.1, 0.36, 0.43)
_TILTS = np.linspace(0, 1, 65)[:, None]


def valley_p_value(values: np.ndarray, bend: float = 0) -> float:
    """Give the p-value of a valley in the values' density between 0 and 1.

    It is that of the clearest of a few, by likelihood ratio and Bonferroni's correction. The more
    that the cells `bend`, the deeper a valley has to be to count.
    """
    counts = np.diff(np.searchsorted(np.sort(values), _EDGES))
    n = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    seen = logit(np.clip(counts.cumsum(axis=1)[:, :2] / n, 1e-9, 1 - 1e-9))
    fullness = (seen[:, 1] - seen[:, 0]) / _LEAST
    # The single population that fits best lies between matching the first bin and the last.
    start = seen[:, 0] - _TILTS * (1 - fullness) * _LEAST
    first = expit(start)
    last = expit(-start - _LEAST)
    expected = n * np.stack([first, 1 - first - last, last], axis=-1)
    deviance = 2 * xlogy(counts, counts / np.maximum(expected, 1e-300)).sum(axis=-1).min(axis=0)
    fullest = np.interp(bend, _BENDS, _FULLEST)
    clearest = deviance[fullness <= fullest].max(initial=0)
    return min(len(_EDGES) * float(ndtr(-np.sqrt(clearest))), 1)


def bend_of(X: np.ndarray, in_second: np.ndarray) -> float:
    """How far two classes lie along one curve: from 0 for none, to 1 for a thin parabola.

    It is the share of the variance, in the direction of the bulge, that the parabola accounts for.
    """
    chord = X[in_second].mean(axis=0) - X[~in_second].mean(axis=0)
    chord /= max(np.linalg.norm(chord), 1e-300)
    along = X @ chord
    across = X - np.outer(along, chord)
    across -= across.mean(axis=0)
    squares = (along - np.mean([np.median(along[side]) for side in (in_second, ~in_second)])) ** 2
    squares = np.minimum(squares, np.quantile(squares, 0.98))
    squares -= squares.mean()
    bulge = across @ (squares @ across)
    return float((squares @ bulge) ** 2 / max((squares @ squares) * (bulge @ bulge), 1e-300))
