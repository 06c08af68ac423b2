"""The page says what it shows, as a key for each region, and gets only what differs."""

import zlib
from collections.abc import Callable
from typing import TypedDict

from plotly.io.json import to_json_plotly

from sciviz_dash.charts.spec import Chart
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.web import figures

Key = int | dict[str, int]


class Change(TypedDict):
    id: str
    prop: str
    key: Key
    value: object


class Updates:
    """`shown` maps "id.property" to the key of what the page has there."""

    def __init__(self, shown: dict[str, Key]) -> None:
        self.shown = shown
        self.changes: list[Change] = []

    def put(self, region: str, draw: Callable[[], object], prop: str = "children") -> None:
        """A region that cannot be drawn yet keeps what it has, and holds up no other."""
        drawn = outcome(draw)
        if isinstance(drawn, Ready):
            key = zlib.crc32(to_json_plotly(drawn.value).encode())
            if self.shown.get(f"{region}.{prop}") != key:
                self.changes.append(Change(id=region, prop=prop, key=key, value=drawn.value))

    def chart_keys(self, region: str) -> dict[str, int]:
        keys = self.shown.get(f"{region}.figure")
        return keys if isinstance(keys, dict) else {}

    def chart(self, region: str, chart: Chart, *, webgl: bool = False, **tags: int) -> None:
        """Whole figures are slow to resend, so positions and the selection go as a patch.

        `tags` are kept with the keys, to say later what the page's chart is of.
        """
        before = self.chart_keys(region)
        keys = chart.keys() | tags
        changed = {channel for channel in keys if before.get(channel) != keys[channel]}
        if changed:
            value = figures.update(chart, changed, keys.get("selection", 0), webgl=webgl)
            self.changes.append(Change(id=region, prop="figure", key=keys, value=value))
