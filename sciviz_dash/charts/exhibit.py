"""A chart as it is exported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sciviz_dash.basis.cards import Card
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Chart


@dataclass(frozen=True)
class SizeKey:
    """What some diameters of a chart's discs stand for."""

    title: str
    diameters: Mapping[str, float]


@dataclass(frozen=True)
class Exhibit:
    """`legend` is the chart's colouring, if it has one. The `caption` is for a reader on paper.

    If the chart is of an embedding, its `card` gives the report a verdict and methods.
    """

    title: str
    caption: str
    chart: Chart
    legend: Groups | None = None
    sizes: SizeKey | None = None
    card: Card | None = None


def colour_scale(title: str, colours: Sequence[str], span: tuple[float, float]) -> Groups:
    """The legend of a chart whose shaded marks are not cells."""
    return Groups(title, np.zeros(0, dtype=int), (), tuple(colours), span)
