"""The colours of charts, and any colouring of cells as groups."""

from collections.abc import Iterable
from colorsys import hls_to_rgb, rgb_to_hls
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from sciviz_dash.dataset.labels import Labels, ramp

INK = "#1d2430"
MUTED = "#5a6474"
FAINT = "#e3e7ee"
ACCENT = "#2457c5"
PALE_ACCENT = "#9db7ea"
# These must be weaker than the strong colours beside them, on either paper.
FADED_UP = "#f0c3a0"
FADED_DOWN = "#a3bbeb"
_FADED_ON_DARK = {FADED_UP: "#70492b", FADED_DOWN: "#3a4d78"}
ALARM = "#b3261e"
UNKNOWN = "#c4c9d2"
UNSELECTED = "#bfc5d0"
_UNSELECTED_OPACITY = 0.35
HEAT = ("#f4f7fc", "#5b8be6")
HEAT_RAMP = ramp(HEAT, 32)
CARD_COLOURS = ("#27477f", "#c9822b", "#3d9a8b", "#9a6bb5")
_SHADES = 64
# Viridis, turned so that high values stand out from the paper.
RAMP = ramp(
    ("#e6e4c4", "#addc30", "#5ec962", "#28ae80", "#21918c", "#2c728e", "#3b528b", "#440154"),
    _SHADES,
)
_DARK_RAMP = ramp(
    ("#3a3d5c", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"),
    _SHADES,
)


@lru_cache(maxsize=2048)
def on_dark(colour: str, *, as_text: bool = False) -> str:
    """What stands for a colour on dark paper: greys are mirrored, and deep colours lightened."""
    if colour in _FADED_ON_DARK:
        return _FADED_ON_DARK[colour]
    if colour in RAMP:
        return _DARK_RAMP[RAMP.index(colour)]
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    hue, lightness, saturation = rgb_to_hls(*rgb)
    if np.ptp(rgb) < 0.13:
        lightness = 1 - 0.89 * lightness
    least_luminance = 0.42 if as_text else 0.14 if np.ptp(rgb) >= 0.13 else 0
    for lighter in np.linspace(lightness, 1, 30):
        rgb = np.array(hls_to_rgb(hue, lighter, saturation))
        if rgb**2.2 @ (0.2126, 0.7152, 0.0722) >= least_luminance:
            break
    return as_hex(rgb)


def as_hex(rgb: Iterable[float]) -> str:
    """Write a colour as #rrggbb, from red, green and blue between 0 and 1."""
    return "#" + bytes(round(255 * part) for part in rgb).hex()


def darker(colour: str) -> str:
    """A class's colour, dark enough to read as text."""
    return "#" + bytes(int(0.6 * part) for part in bytes.fromhex(colour[1:])).hex()


@dataclass(frozen=True)
class Dimming:
    """How every renderer draws unselected cells: mixed with a `share` of grey, and fainter."""

    share: float
    opacity: float

    def colour(self, own: str) -> str:
        rgb, grey = (np.array(list(bytes.fromhex(code[1:]))) / 255 for code in (own, UNSELECTED))
        return as_hex(rgb + self.share * (grey - rgb))


@dataclass(frozen=True)
class Groups:
    """A colouring of cells: a group's code for each, with −1 for none.

    `span` is the range of a continuous colouring.
    """

    title: str
    codes: np.ndarray
    names: tuple[str, ...]
    colours: tuple[str, ...]
    span: tuple[float, float] | None = None

    def name(self, code: int) -> str:
        return self.names[code] if code >= 0 else "No value" if self.span else "Unlabelled"

    def colour(self, code: int) -> str:
        return self.colours[code] if code >= 0 else UNKNOWN

    def dimming(self, opacity: float) -> Dimming:
        """Say how to dim cells of that opacity. Values keep a trace of colour, to be compared."""
        return Dimming(0.7 if self.span else 1, min(opacity, _UNSELECTED_OPACITY))

    def at(self, rows: np.ndarray | slice) -> "Groups":
        return replace(self, codes=self.codes[rows])

    def order(self) -> list[int]:
        """The codes in use, in drawing order: rare classes or high values last."""
        sizes = np.bincount(self.codes + 1)
        codes = (np.flatnonzero(sizes) - 1).tolist()
        return codes if self.span else sorted(codes, key=lambda code: (code >= 0, -sizes[code + 1]))

    def layers(self) -> list[tuple[int, np.ndarray]]:
        """Each code with its cells, in drawing order."""
        ends = np.cumsum(np.bincount(self.codes + 1))[:-1]
        members = np.split(np.argsort(self.codes, kind="stable"), ends)
        return [(code, members[code + 1]) for code in self.order()]


def by_labels(labels: Labels, rows: np.ndarray) -> Groups:
    return Groups(labels.name, labels.codes[rows], labels.classes, labels.colours)


def uniform(n: int) -> Groups:
    return Groups("", np.zeros(n, dtype=np.int16), ("Cells",), (ACCENT,))


def by_values(title: str, values: np.ndarray) -> Groups:
    """Colour cells by a number, in equal steps between percentiles.

    So one outlier cannot wash out the rest.
    """
    known = np.isfinite(values)
    present = values[known] if known.any() else np.zeros(1)
    low, high = np.quantile(present, [0.005, 0.995])
    if low == high:
        low, high = np.quantile(present, [0, 1])
    edges = np.linspace(low, high if high > low else low + 1, len(RAMP) + 1)
    steps = np.clip((values - low) / (edges[1] - low), 0, len(RAMP) - 1)
    codes = np.where(known, steps, -1).astype(np.int16)
    names = [f"{title} {a:.3g} to {b:.3g}" for a, b in pairwise(edges)]
    names[0] = f"{title} under {edges[1]:.3g}"
    names[-1] = f"{title} over {edges[-2]:.3g}"
    return Groups(title, codes, tuple(names), RAMP, (float(edges[0]), float(edges[-1])))
