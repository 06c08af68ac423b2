"""A chart with the words and keys that explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Chart


@dataclass(frozen=True)
class SizeKey:
    """What some diameters of a chart's discs stand for."""

    title: str
    diameters: Mapping[str, float]


@dataclass(frozen=True)
class Exhibit:
    """A chart as it is printed, with its title, its caption and the `legend` of its colours.

    Paper puts the `settings` before the caption, while the page has them on its controls.
    `advice` is for the page alone, which draws `on_screen` if it needs more or less than paper.
    `pages` names every page of an exhibit that has several.
    """

    title: str
    caption: str
    chart: Chart
    legend: Groups | None = None
    sizes: SizeKey | None = None
    settings: str = ""
    advice: str = ""
    on_screen: Chart | None = None
    pages: Sequence[str] = ()


def colour_scale(title: str, colours: Sequence[str], span: tuple[float, float]) -> Groups:
    """The legend of a chart whose shaded marks are not cells."""
    return Groups(title, np.zeros(0, dtype=int), (), tuple(colours), span)
