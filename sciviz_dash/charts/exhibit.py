"""A chart as it is exported."""

from dataclasses import dataclass

from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.spec import Chart


@dataclass(frozen=True)
class Exhibit:
    """`legend` is the chart's colouring, if it has one."""

    title: str
    caption: str
    chart: Chart
    legend: Groups | None = None
