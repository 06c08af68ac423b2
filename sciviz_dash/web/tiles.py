"""Every view but Explore is a few tiles, each a titled panel with its own progress."""

from collections.abc import Callable
from dataclasses import dataclass

from dash import html

from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, block, hint
from sciviz_dash.web.details.panel import Panel
from sciviz_dash.web.obstacles import obstacle

MAX_TILES = 6


@dataclass(frozen=True)
class Tile:
    """`tools` stay while the panel is not ready."""

    title: str
    panel: Callable[[Context], Panel]
    tools: Callable[[Context], list[Markup]] = lambda context: []

    def draw(self, context: Context) -> Markup:
        tools = outcome(lambda: self.tools(context))
        drawn = outcome(lambda: self.panel(context))
        panel = drawn.value if isinstance(drawn, Ready) else Panel(body=obstacle(drawn))
        return [
            block("top", html.H2(self.title), *(tools.value if isinstance(tools, Ready) else ())),
            hint(panel.caption) if panel.caption else None,
            block("chart", figures.graph(panel.chart)) if panel.chart else None,
            block("body", panel.body, tabIndex=0) if panel.body is not None else None,
        ]
