"""A chart as it is exported."""

from collections.abc import Mapping
from dataclasses import dataclass

from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Chart
from sciviz_dash.session.state import Card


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
