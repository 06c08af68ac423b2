"""Conditions that lie along a scale, such as times, doses and ages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sciviz_dash.io.annotations import plain

_CONTROL = re.compile(
    r"(\w+_)?(ctrl?|ctl|con|controls?|healthy|hc|hd|normal|wt|wild_?type|un_?(treated|stim\w*)|"
    r"vehicle|veh|dmso|pbs|mock|sham|naive|baseline|pre|before|ref|reference|placebo|saline|"
    r"un_?(infected|exposed|transduced)|resting|basal|parental|scrambled?|ntc)(_\w+|\d+)?"
)
# The number is the name's last. In "day-1" the dash only joins, but in "day -1" it is a sign.
_AMOUNT = re.compile(r"(.*?)((?:(?<![^\s_])-)?\d+(?:\.\d+)?(?:e-?\d+)?)[\s_]*(\D*)")
# Units that one series may mix, each with its size in the smallest of its kind.
_MIXED_UNITS = (
    {"min(ute)?s?": 1, "h(ou)?r?s?": 60, "d(ays?)?": 1440, "w(ee)?k?s?": 10_080},
    {"w(ee)?k?s?": 7, "m(o|onths?)?": 30.44, "y(ea)?r?s?": 365.25},
    {"pm": 1, "nm": 1e3, "[uµμ]m": 1e6, "mm": 1e9},
    {"pg(/ml)?": 1, "ng(/ml)?": 1e3, "[uµμ]g(/ml)?": 1e6, "mg(/ml)?": 1e9},
)
_SPELT_OUT = {
    "min(ute)?s?": "minute",
    "h(ou)?r?s?": "hour",
    "d(ays?)?": "day",
    "w(ee)?k?s?": "week",
    "mo(nth)?s?": "month",
    "y(ea)?r?s?": "year",
}
# Over such a range, as in a dilution series, the top value alone would decide a slope.
_WIDE = 50


@dataclass(frozen=True)
class Scale:
    """Each condition's place along a trend, in rising order.

    `unit` is "step" where the places are ranks, and "" where the names give none.
    """

    places: dict[str, float]
    unit: str

    def unit_in_words(self, column: str) -> str:
        """Spell the unit out, to follow "per". An unknown one is named after its `column`."""
        unit = self.unit.lower()
        for pattern, word in _SPELT_OUT.items():
            if re.fullmatch(pattern, unit):
                return word
        return self.unit if len(unit) > 1 else f"unit of {column}"


def is_control(name: str) -> bool:
    """Tell whether a condition's name says that it is the reference."""
    return bool(_CONTROL.fullmatch(plain(name)))


def scale_of(names: Sequence[str], *, ordered: bool = False) -> Scale | None:
    """Place three or more conditions by the numbers in their names, or else by a stated order."""
    if len(names) < 3:
        return None
    scale = amounts_in(names)
    if scale is None:
        return _in_steps(names) if ordered else None
    positive = [place for place in scale.places.values() if place > 0]
    is_wide = positive and max(positive) >= _WIDE * min(positive) and len(names) <= 12
    return _in_steps(list(scale.places)) if is_wide else scale


def amounts_in(names: Sequence[str]) -> Scale | None:
    """Read names such as "3m", "day 7" or "OVA_0.5" as amounts. A control among them is 0."""
    matches = {name: _AMOUNT.fullmatch(name.strip()) for name in names}
    if not all(match or is_control(name) for name, match in matches.items()):
        return None
    # Nothing is nothing in any unit.
    amounts = {name: match for name, match in matches.items() if match and float(match[2])}
    prefixes = {plain(match[1]) for match in amounts.values()}
    sizes = _unit_sizes({match[3] for match in amounts.values()})
    if len(prefixes) != 1 or sizes is None:
        return None
    places = dict.fromkeys(names, 0.0)
    places |= {name: float(match[2]) * sizes[match[3]] for name, match in amounts.items()}
    if len(set(places.values())) < len(names):
        return None
    unit = min(sizes, key=sizes.__getitem__) or prefixes.pop()
    return Scale(dict(sorted(places.items(), key=lambda entry: entry[1])), unit)


def _in_steps(names: Sequence[str]) -> Scale:
    return Scale({name: float(step) for step, name in enumerate(names)}, "step")


def _unit_sizes(units: set[str]) -> dict[str, float] | None:
    """Give each unit's size in the smallest of them, or None if they are of different kinds."""
    if len(units) == 1:
        return dict.fromkeys(units, 1.0)
    for kind in _MIXED_UNITS:
        sizes = {
            unit: size
            for unit in sorted(units)
            for pattern, size in kind.items()
            if re.fullmatch(pattern, unit.lower())
        }
        if sizes and len(sizes) == len(units):
            return {unit: size / min(sizes.values()) for unit, size in sizes.items()}
    return None
