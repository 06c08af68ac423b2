"""What was already done to a cytometer's values, going by the values alone."""

from typing import Literal

import numpy as np

Scale = Literal["raw", "probably raw", "probably transformed", "transformed"]

_EVENTS = 50_000
# So few that values of a smooth distribution seldom meet by chance.
_EVENTS_FOR_STEPS = 5000
# The arcsinh of the largest value that any instrument records.
LARGEST_TRANSFORMED = 15
# Gating programs export positions on their own axes, as 1,024 or 4,096 channels.
_LARGEST_CHANNEL = 4096


def some_events(n_events: int) -> slice:
    """Pick evenly spread events, enough for any quantile that is used here."""
    return slice(None, None, max(1, n_events // _EVENTS))


def scale_of(values: np.ndarray) -> Scale:
    """Whether events × markers are intensities, or have been through a log-like transform."""
    values = values[np.isfinite(values).all(axis=1)]
    if not values.size:
        return "raw"
    if values.max() <= LARGEST_TRANSFORMED:
        return "transformed"
    if values.min() < 0 or values.max() > _LARGEST_CHANNEL:
        return "raw"
    # On a transformed axis even the dim cells stand well clear of zero.
    dim, bright = np.quantile(values, [0.1, 0.999], axis=0)
    clear = np.median(dim / np.maximum(bright, 1e-9)) > 0.08
    whole = bool((values == values.round()).all())
    if clear:
        return "transformed" if whole else "probably transformed"
    if whole and values.max() < 1024:
        return "probably transformed" if values.max() == 1023 else "probably raw"
    return "raw"


def counts_ions(values: np.ndarray) -> bool:
    """Whether the values look like a mass cytometer's.

    Mass cytometry has many zeros, which some software spreads between −1 and 0.
    """
    return bool(np.nanmin(values) >= -1 and np.mean(values <= 0) > 0.02)


def cofactors_of(values: np.ndarray) -> np.ndarray:
    """Estimate an arcsinh cofactor for each channel of events × channels.

    One in which every cell is stained cannot show its noise, so borrows that of the others.
    """
    own = np.array([_cofactor_of(column) for column in values.T])
    reach_zero = (values <= 0).mean(axis=0) > 0.005
    if not reach_zero.any():
        return own
    usual = np.quantile(own[reach_zero], 0.5, method="higher")
    return np.where(reach_zero, own, np.minimum(own, usual))


def _cofactor_of(values: np.ndarray) -> float:
    """Estimate one channel's cofactor as three times the spread of its unstained cells.

    These then form one peak. Under arcsinh(x / c), a population around zero splits in two once its
    spread exceeds c.
    """
    values = values[np.isfinite(values)]
    negative = values[values < 0]
    positive = values[values > 0]
    if len(negative) >= max(5, 0.005 * len(values)):
        cofactor = 3 * np.quantile(-negative, 0.68)
    elif not len(positive):
        cofactor = 1
    elif (share := 1 - len(positive) / len(values)) > 0.02:
        # Cut off at zero. The cells just above it mirror those that were below.
        cofactor = 3 * np.quantile(positive, min(0.68 * share / (1 - share), 0.34))
    else:
        # Nothing is near zero, so the transform can be a log from the dimmest cells up.
        cofactor = np.quantile(positive, 0.05)
    return float(f"{cofactor:.2g}")


def was_unmixed(values: np.ndarray, spillover: np.ndarray) -> bool:
    """Tell whether putting the spill back gives the steps in which a detector counts.

    A digital instrument's own values repeat, and compensation smears them. This shows even where
    no cell is bright enough to spill.
    """
    values = values[np.isfinite(values).all(axis=1)][:_EVENTS_FOR_STEPS].astype(float)
    if len(values) < 100:
        return False
    regained = _share_of_repeats(values @ spillover) - _share_of_repeats(values)
    return bool(regained.max() > 0.2 and regained.min() > -0.05)


def _share_of_repeats(values: np.ndarray) -> np.ndarray:
    """Give each channel's share of values that equal the next larger one, but for rounding."""
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    return np.mean(gaps <= 1e-5 * (high - low), axis=0)


def spill_is_gone(values: np.ndarray, spillover: np.ndarray) -> bool:
    """Whether the values are compensated already, although the file still has the matrix.

    Before compensation, cells that are bright in one channel show at least their spill in each
    other channel. Where they show far less, it has been subtracted.
    """
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < 30:
        return False
    noise = cofactors_of(values) / 3
    gone = present = 0
    for source, column in enumerate(values.T):
        bright = values[column >= np.quantile(column, 1 - max(0.02, 10 / len(values)))]
        expected = np.median(bright[:, source]) * spillover[source]
        telling = (expected > 2 * noise) & (spillover[source] > 0.01)
        telling[source] = False
        shown = np.quantile(bright[:, telling], 0.3, axis=0) / expected[telling]
        gone += (shown < 0.35).sum()
        # Far more than the spill is the other marker itself, and tells nothing.
        present += ((shown > 0.65) & (shown < 1.5)).sum()
    return bool(gone > present)
