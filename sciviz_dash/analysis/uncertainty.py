"""How sure a held-out accuracy is: its interval, and how often guessing would match it."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

# Wider than the usual 2, because many pairs are judged and folds share their training cells.
_STANDARD_ERRORS = 3.0
# A class with fewer hidden cells than this may fail for want of cells alone.
AMPLE_CELLS = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def balanced_accuracy(confusion: np.ndarray) -> Estimate:
    """The mean over classes of the share classified rightly, with Price and Bonett's interval."""
    present = confusion.any(axis=1)
    right = confusion.diagonal()[present]
    sizes = confusion.sum(axis=1)[present]
    value = np.mean(right / sizes)
    # Two hits and two misses are added in all. As many for each class would lift a low accuracy.
    added = 2 / len(sizes)
    shrunk = (right + added) / (sizes + 2 * added)
    error = np.sqrt((shrunk * (1 - shrunk) / (sizes + 2 * added)).sum()) / len(sizes)
    low = np.clip(shrunk.mean() - _STANDARD_ERRORS * error, 0, value)
    high = np.clip(shrunk.mean() + _STANDARD_ERRORS * error, value, 1)
    return Estimate(float(value), float(low), float(high))


def margin_between_groups(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> float:
    """Half the width of balanced accuracy's 95% interval, with groups as the replicates."""
    weights = 1 / np.bincount(truth)[truth]
    return _t_margin(truth, predicted, groups, weights / weights.sum(), level=0.025)


def groups_beat_guessing(
    truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray, level: float
) -> bool:
    """A one-sided t-test with groups as the replicates. Tiny classes count for less in it."""
    weights = 1 / np.maximum(np.bincount(truth)[truth], AMPLE_CELLS)
    weights /= weights.sum()
    predicted_shares = np.bincount(predicted, weights, minlength=truth.max() + 1)
    excess = weights @ ((predicted == truth) - predicted_shares[truth])
    return bool(excess > _t_margin(truth, predicted, groups, weights, level))


def _t_margin(
    truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray, weights: np.ndarray, level: float
) -> float:
    """The margin of a weighted accuracy. It is 0 if the groups are too few to have a spread."""
    n_groups = len(np.unique(groups))
    n_samples = np.unique([groups, truth], axis=1).shape[1]
    degrees = min(n_groups - 1, n_samples - len(np.unique(truth)))
    if degrees < 2:
        return 0.0
    right = predicted == truth
    class_accuracy = np.bincount(truth, right)[truth] / np.bincount(truth)[truth]
    deviations = np.bincount(groups, weights * (right - class_accuracy))
    variance = n_groups / degrees * np.square(deviations).sum()
    # Doubled, because two groups that happen to be alike vouch for each other.
    return float(stats.t.isf(level, degrees) * np.sqrt(2 * variance))


def guessing_p_value(confusion: np.ndarray, repeats: float) -> float:
    """How often the same predictions, dealt to the cells at random, are right as many times.

    `repeats` is how often one coincidence counts: two cells of a class that happen to be
    neighbours make each other right, if both take a turn at being hidden.
    """
    n = int(confusion.sum())
    true_shares = confusion.sum(axis=1) / n
    predicted_shares = confusion.sum(axis=0) / n
    expected_share = true_shares @ predicted_shares
    # The exact moments of a sum over a random pairing come from its doubly centred terms.
    centred = np.eye(len(confusion)) - predicted_shares[:, None] - true_shares + expected_share
    second_moment = true_shares @ centred**2 @ predicted_shares
    third_moment = true_shares @ centred**3 @ predicted_shares
    if n < 3 or second_moment < 1e-12:
        return 1.0
    variance = repeats * second_moment * n**2 / (n - 1)
    # With many or rare classes hits are few, and their tail is far longer than a Gaussian's.
    skew = repeats**2 * third_moment * n**3 / ((n - 1) * (n - 2)) / variance**1.5
    excess = confusion.trace() - n * expected_share
    half_step = repeats / 2
    return float(stats.pearson3.sf((excess - half_step) / np.sqrt(variance), max(skew, 0)))
