"""The kinds of parameter that a method can declare. Controls and sweeps derive from these."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from sciviz_dash.errors import UserError
from sciviz_dash.typed_numbers import parse_number

Value = int | float | str | tuple[float, ...] | tuple[str, ...]
Settings = Mapping[str, Any]  # a method's current values, by the names of its parameters

SIMILARITY = "precomputed"  # the option with which X is a cell-by-cell similarity, not features
BLIND = "blind"
CONFUSION = "confusion"  # the option with which HSS-LDA and ssPCA go beyond their papers


class Range(NamedTuple):
    low: float
    high: float = np.inf
    whole: bool = False

    def require(self, name: str, value: Any) -> None:
        is_number = isinstance(value, Integral if self.whole else Real)
        if not (is_number and self.low <= value <= self.high and value < np.inf):
            raise self.refusal(name, value)

    def parse(self, name: str, typed: Any) -> float:
        """Read the number that someone typed, and refuse one outside this range."""
        number = parse_number(str(typed), whole=self.whole, least=self.low, most=self.high)
        if number is None or not self.low <= number <= self.high:
            raise self.refusal(name, typed)
        if self.whole and not number.is_integer():
            raise self.refusal(name, typed)
        return int(number) if self.whole else number

    def refusal(self, name: str, value: Any) -> UserError:
        kind = "whole number" if self.whole else "number"
        bounded = self.high < np.inf
        span = f"from {self.low:g} to {self.high:g}" if bounded else f"of at least {self.low:g}"
        return UserError(f"{name} must be a {kind} {span}, not “{value}”.")


@dataclass(frozen=True)
class Parameter:
    """One setting of a method, with the words and the default that its control shows.

    `name` is the estimator's argument. A `folded` parameter is kept behind the card's menu.
    `only_with` is another parameter's name and the one value of it for which this one matters.
    """

    name: str
    label: str
    help: str
    default: Any
    folded: bool = field(default=False, kw_only=True)
    only_with: tuple[str, str] | None = field(default=None, kw_only=True)

    def checked(self, value: Any) -> Value:
        """The value that a control or the command line gave, if the app allows it."""
        return str(value)

    def require(self, value: Any) -> None:
        """Refuse a value that the estimator cannot work with."""
        self.checked(value)

    def grid(self, size: int, cells_per_class: float, values: Settings) -> list[Value]:
        """The values for a sweep to try; about `size` of them where that is a choice."""
        return []


def linear(slider: "Slider", cells_per_class: float, values: Settings) -> np.ndarray:
    step = 10 ** np.floor(np.log10((slider.high - slider.low) / 30))
    return np.append(np.arange(slider.low, slider.high, step), slider.high)


def logarithmic(slider: "Slider", cells_per_class: float, values: Settings) -> np.ndarray:
    """Give a slider's stops on a log scale.

    Where the range starts at zero, they span three decades below the top, and then zero.
    """
    return np.append(np.geomspace(slider.low or slider.high / 1000, slider.high, 91), slider.low)


def even_label_weight(slider: "Slider", cells_per_class: float, values: Settings) -> np.ndarray:
    """Give the stops of λ's slider, at which the picture changes evenly.

    λ's published term is about n/k times the other: most stops are where the two compete. With the
    confusion term λ is a plain blend, which moves the picture evenly as it is.
    """
    if values.get("label_term") == CONFUSION:
        return linear(slider, cells_per_class, values)
    odds = np.geomspace(0.05, 50, 80) / max(cells_per_class, 20)
    competing = odds / (1 + odds)
    return np.r_[0, competing, np.geomspace(competing[-1], 0.7, 9), 0.8, 0.9, 1]


@dataclass(frozen=True)
class Slider(Parameter):
    """A track from `low` to `high`. In Python the estimator takes the `legal` range, if wider."""

    low: float
    high: float
    scale: Callable[["Slider", float, Settings], np.ndarray] = linear
    whole: bool = False
    legal: Range | None = None

    def checked(self, value: Any) -> Value:
        return Range(self.low, self.high, self.whole).parse(self.label, value)

    def require(self, value: Any) -> None:
        (self.legal or Range(self.low, self.high, self.whole)).require(self.label, value)

    def stops(self, cells_per_class: float, values: Settings) -> list[float]:
        """The values along the slider's track, at even spacing."""
        track = np.append(self.scale(self, cells_per_class, values), self.default)
        return sorted({round(v) if self.whole else float(f"{v:.3g}") for v in track})

    def grid(self, size: int, cells_per_class: float, values: Settings) -> list[Value]:
        stops = self.stops(cells_per_class, values)
        spread = {stops[round(at)] for at in np.linspace(0, len(stops) - 1, size)}
        return sorted(spread | {self.default})


@dataclass(frozen=True)
class Choice(Parameter):
    options: Mapping[str, str]

    def checked(self, value: Any) -> Value:
        if not isinstance(value, str) or value not in self.options:
            raise UserError(f"{self.label} must be one of: {', '.join(self.options)}.")
        return value

    def grid(self, size: int, cells_per_class: float, values: Settings) -> list[Value]:
        return [option for option in self.options if option != SIMILARITY]


@dataclass(frozen=True)
class Weights(Parameter):
    """Several weights from 0 to 1, set one by one or from a preset."""

    presets: Mapping[str, tuple[float, ...]]
    symbol: str

    def checked(self, value: Any) -> Value:
        values = value.split(",") if isinstance(value, str) else value
        if np.shape(values) != (len(self.default),):
            raise UserError(f"{self.label} needs {len(self.default)} weights.")
        return tuple(Range(0, 1).parse(self.label, weight) for weight in values)

    def grid(self, size: int, cells_per_class: float, values: Settings) -> list[Value]:
        """The tPCA paper's search: every scale either on or off."""
        return [self.default, *list(product((0.0, 1.0), repeat=len(self.default)))[1:]]


@dataclass(frozen=True)
class Pick(Parameter):
    """One of the names that the data offers: a "feature", or a stored "picture"."""

    among: str


@dataclass(frozen=True)
class FeatureNames(Parameter):
    """Any number of features, by name. If they are `required`, each must be in the data."""

    default: tuple[str, ...] = ()
    required: bool = field(default=False, kw_only=True)

    def checked(self, value: Any) -> tuple[str, ...]:
        names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise UserError(f"{self.label} must be names of features, such as “CD3,CD4”.")
        return tuple(dict.fromkeys(name for name in names if name))

    def columns(self, names: Sequence[str], feature_names: Iterable[str]) -> tuple[int, ...]:
        """Where the named features are among `feature_names`."""
        if not names:
            return ()
        column_of = {name: column for column, name in enumerate(feature_names)}
        missing = [name for name in names if name not in column_of]
        if missing and self.required:
            raise UserError(
                f"“{missing[0]}” is not among the features in use: "
                f"take it off the {self.label.lower()}."
            )
        return tuple(column_of[name] for name in names if name in column_of)


def value_text(value: Value) -> str:
    """Write a parameter's value as people read it."""
    if isinstance(value, tuple):
        parts = [part if isinstance(part, str) else f"{part:.2g}" for part in value]
        return f"({', '.join(parts)})"
    return value if isinstance(value, str) else f"{value:g}"
