"""The page says what it shows, as a key for each region, and gets only what differs."""

import json
import zlib
from collections.abc import Callable
from typing import TypedDict

from dash import html
from dash.development.base_component import Component
from plotly.utils import PlotlyJSONEncoder

from sciviz_dash.charts.spec import Chart
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.web import figures

Key = int | dict[str, int]
# What Dash keeps in every component, beside the properties that it was given.
_BOOKKEEPING = vars(html.Div()).keys() - {"children"}


class Change(TypedDict):
    id: str
    prop: str
    key: Key
    value: object


class Updates:
    """Collects the changes to send to a page.

    `shown` maps "id.property" to the key of what the page has there.
    """

    def __init__(self, shown: dict[str, Key]) -> None:
        self.shown = shown
        self.changes: list[Change] = []

    def put(self, region: str, draw: Callable[[], object], prop: str = "children") -> None:
        """Send a region if it differs from what the page has.

        A region that cannot be drawn yet keeps what it has, and holds up no other.
        """
        drawn = outcome(draw)
        if isinstance(drawn, Ready):
            key = _checksum(drawn.value)
            if self.shown.get(f"{region}.{prop}") != key:
                self.changes.append(Change(id=region, prop=prop, key=key, value=drawn.value))

    def chart_keys(self, region: str) -> dict[str, int]:
        keys = self.shown.get(f"{region}.figure")
        return keys if isinstance(keys, dict) else {}

    def chart(self, region: str, chart: Chart, **tags: int) -> None:
        """Send a chart if it differs from what the page has.

        Cells that change while the rest of their figure does not are sent past Plotly. `tags` are
        kept with the keys, to say later what the page's chart is of.
        """
        figure = figures.figure(chart, region)
        meta = figure["layout"]["meta"]
        cells = meta.pop("cells", None)
        around_cells = _checksum((figure, tags))
        keys = {"figure": around_cells, "cells": _checksum(cells)} | tags
        before = self.chart_keys(region)
        if before.get("figure") != around_cells:
            meta |= {"cells": cells, "figure": around_cells}
            self.changes.append(Change(id=region, prop="figure", key=keys, value=figure))
        elif before != keys:
            self.changes.append(Change(id=region, prop="cells", key=keys, value=cells))

    def frame(self, region: str, chart: Chart) -> None:
        """Send a picture for the page to keep, and to blend with others while a slider moves."""
        figure = figures.figure(chart, region)
        self.changes.append(Change(id=region, prop="frame", key=0, value=figure))


def _checksum(value: object) -> int:
    return zlib.crc32(json.dumps(value, default=_as_json).encode())


def _as_json(part: object) -> object:
    """Give all that tells one part from another, in a fraction of the time that Dash would take."""
    if not isinstance(part, Component):
        return PlotlyJSONEncoder().default(part)
    held = vars(part)
    return {type(part).__name__: {name: held[name] for name in sorted(held.keys() - _BOOKKEEPING)}}
