"""A chart as it is exported."""

from collections.abc import Mapping
from dataclasses import dataclass

from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Chart


@dataclass(frozen=True)
class SizeKey:
    """What some diameters of a chart's discs stand for."""

    title: str
    diameters: Mapping[str, float]


@dataclass(frozen=True)
class Exhibit:
    """`legend` is the chart's colouring, if it has one. The `caption` is for a reader on paper."""

    title: str
    caption: str
    chart: Chart
    legend: Groups | None = None
    sizes: SizeKey | None = None
