"""The colours of charts, and any colouring of cells as a few groups."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sciviz_dash.dataset.labels import Labels

INK = "#1d2430"
MUTED = "#5a6474"
FAINT = "#e3e7ee"
WASH = "#f5f7fa"
ACCENT = "#2457c5"
PALE_ACCENT = "#9db7ea"
ALARM = "#b3261e"
UNKNOWN = "#c4c9d2"
HEAT = ("#f4f7fc", "#5b8be6")
CARD_COLOURS = ("#27477f", "#c9822b", "#3d9a8b", "#9a6bb5")
# Viridis from light to dark, so that high values stand out on white.
RAMP = (
    *("#ece9b8", "#c2df23", "#86d549", "#52c569", "#2ab07f", "#1e9b8a"),
    *("#25858e", "#2d708e", "#38588c", "#433e85", "#482173", "#440154"),
)


def darker(colour: str) -> str:
    """A class's colour, dark enough to read as text."""
    return "#" + bytes(int(0.6 * part) for part in bytes.fromhex(colour[1:])).hex()


@dataclass(frozen=True)
class Groups:
    """A code for each cell, with −1 for none. `span` is the range of a continuous colouring.

    A few groups draw far faster than a colour for each point.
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

    def at(self, rows: np.ndarray) -> "Groups":
        return replace(self, codes=self.codes[rows])

    def layers(self) -> list[tuple[int, np.ndarray]]:
        """Each code with its cells, in drawing order: rare classes or high values last."""
        sizes = np.bincount(self.codes + 1)
        members = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(sizes)[:-1])
        layers = [(code - 1, cells) for code, cells in enumerate(members) if len(cells)]
        if self.span:
            return layers
        return sorted(layers, key=lambda layer: (layer[0] >= 0, -len(layer[1])))


def by_labels(labels: Labels, rows: np.ndarray) -> Groups:
    return Groups(labels.name, labels.codes[rows], labels.classes, labels.colours)


def uniform(n: int) -> Groups:
    return Groups("", np.zeros(n, dtype=np.int16), ("Cells",), (ACCENT,))


def by_values(title: str, values: np.ndarray) -> Groups:
    """Equal steps between percentiles, so that one outlier cannot wash out the rest."""
    known = np.isfinite(values)
    present = values[known] if known.any() else np.zeros(1)
    low, high = np.quantile(present, [0.005, 0.995])
    if low == high:
        low, high = np.quantile(present, [0, 1])
    edges = np.linspace(low, high if high > low else low + 1, len(RAMP) + 1)
    codes = np.where(known, np.digitize(values, edges[1:-1]), -1).astype(np.int16)
    names = [f"{title} {a:.3g} to {b:.3g}" for a, b in pairwise(edges)]
    names[0] = f"{title} under {edges[1]:.3g}"
    names[-1] = f"{title} over {edges[-2]:.3g}"
    return Groups(title, codes, tuple(names), RAMP, (float(edges[0]), float(edges[-1])))
