"""The kinds of parameter that a method can declare. Controls and sweeps derive from these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

Value = int | float | str | tuple[float, ...]


@dataclass(frozen=True)
class Parameter:
    """`name` is the estimator's argument. A `folded` parameter is kept behind the card's menu.

    `only_with` is another parameter's name and the one value of it for which this one matters.
    """

    name: str
    label: str
    help: str
    default: Any
    folded: bool = field(default=False, kw_only=True)
    only_with: tuple[str, str] | None = field(default=None, kw_only=True)

    def checked(self, value: Any) -> Value:
        return str(value)

    def grid(self, size: int, cells_per_class: float) -> list[Value]:
        """The values for a sweep to try; about `size` of them where that is a choice."""
        return []


Scale = Callable[["Slider", float], np.ndarray]


def linear(slider: "Slider", cells_per_class: float) -> np.ndarray:
    step = 10 ** np.floor(np.log10((slider.high - slider.low) / 30))
    return np.append(np.arange(slider.low, slider.high, step), slider.high)


def logarithmic(slider: "Slider", cells_per_class: float) -> np.ndarray:
    """Three decades below the top, then zero, where the range starts at zero."""
    return np.append(np.geomspace(slider.low or slider.high / 1000, slider.high, 91), slider.low)


def even_label_weight(slider: "Slider", cells_per_class: float) -> np.ndarray:
    """For λ, whose term is about n/k times the other: most stops are where the two compete."""
    odds = np.geomspace(0.05, 50, 80) / max(cells_per_class, 20)
    competing = odds / (1 + odds)
    return np.r_[0, competing, np.geomspace(competing[-1], 0.7, 9), 0.8, 0.9, 1]


@dataclass(frozen=True)
class Slider(Parameter):
    low: float
    high: float
    scale: Scale = linear
    whole: bool = False

    def checked(self, value: Any) -> Value:
        return _number(self.label, value, self.low, self.high, self.whole)

    def stops(self, cells_per_class: float) -> list[float]:
        """The values along the slider's track, at even spacing."""
        values = np.append(self.scale(self, cells_per_class), self.default)
        return sorted({round(v) if self.whole else float(f"{v:.3g}") for v in values})

    def grid(self, size: int, cells_per_class: float) -> list[Value]:
        stops = self.stops(cells_per_class)
        spread = {stops[round(at)] for at in np.linspace(0, len(stops) - 1, size)}
        return sorted(spread | {self.default})


@dataclass(frozen=True)
class Choice(Parameter):
    options: Mapping[str, str]

    def checked(self, value: Any) -> Value:
        if value not in self.options:
            raise ValueError(f"{self.label} must be one of: {', '.join(self.options)}.")
        return value

    def grid(self, size: int, cells_per_class: float) -> list[Value]:
        return [option for option in self.options if option != "precomputed"]


@dataclass(frozen=True)
class Weights(Parameter):
    """Several weights from 0 to 1, set one by one or from a preset."""

    presets: Mapping[str, tuple[float, ...]]

    def checked(self, value: Any) -> Value:
        values = value.split(",") if isinstance(value, str) else value
        if np.shape(values) != (len(self.default),):
            raise ValueError(f"{self.label} needs {len(self.default)} weights.")
        return tuple(_number(self.label, weight, 0, 1) for weight in values)

    def grid(self, size: int, cells_per_class: float) -> list[Value]:
        """The tPCA paper's search: every scale either on or off."""
        return [self.default, *list(product((0.0, 1.0), repeat=len(self.default)))[1:]]


@dataclass(frozen=True)
class Pick(Parameter):
    """One of the names that the data offers: a "feature", or a stored "picture"."""

    among: str


def _number(label: str, value: Any, low: float, high: float, whole: bool = False) -> float:
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = np.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "whole number" if whole else "number"
        raise ValueError(f"{label} must be a {kind} from {low:g} to {high:g}, not “{value}”.")
    return int(number) if whole else number
