"""Axis ticks in the instrument's own units, for a feature whose values have been transformed."""

import numpy as np

from sciviz_dash.steps.arcsinh import Arcsinh
from sciviz_dash.steps.features import Features

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def instrument_ticks(features: Features, name: str, low: float, high: float) -> dict[float, str]:
    """Labels by their position on an axis of `features.values_of(name)` from `low` to `high`.

    There are none for a feature that is in its own units still, and so takes ordinary ticks.
    """
    steps = [step for step in features.parts[0].steps if isinstance(step, Arcsinh)]
    cofactor = steps[0].cofactors_of([features.find(name)])[0] if steps else 0
    if not cofactor:
        return {}
    # Smaller powers of ten would crowd against zero.
    powers = 10.0 ** (np.ceil(np.log10(cofactor / 2)) + np.arange(10))
    for multiples in [1], [0.5, 1, 2], np.arange(0.2, 2, 0.2):
        sizes = np.outer(powers, multiples).ravel()
        values = np.concatenate([-sizes[::-1], [0], sizes])
        positions = np.arcsinh(values / cofactor)
        shown = (low <= positions) & (positions <= high)
        if shown.sum() >= 3:
            break
    return dict(zip(positions[shown].tolist(), map(_label, values[shown]), strict=True))


def _label(value: float) -> str:
    sign = "−" if value < 0 else ""
    power = np.log10(abs(value)) if value else 0
    if power >= 3 and np.isclose(power, round(power)):
        return f"{sign}10{str(round(power)).translate(_SUPERSCRIPTS)}"
    return f"{sign}{abs(value):,.10g}"
