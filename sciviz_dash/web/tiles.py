"""Every view but Explore is a few tiles, each with a title and its own progress."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dash import html

from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.spec import Chart
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.session.sheet import Subject
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, block, hint
from sciviz_dash.web.figure.adding import add_button
from sciviz_dash.web.obstacles import obstacle

MAX_TILES = 6


@dataclass(frozen=True)
class Plot:
    """A chart, with any words and controls that head it on screen.

    `on_screen` stands in for the exhibit's chart where the page needs more or less than paper.
    """

    exhibit: Exhibit
    heading: Markup = None
    on_screen: Chart | None = None


@dataclass(frozen=True)
class Content:
    """`caption` is shown above the plots, and `body` beneath them."""

    caption: Markup = None
    plots: Sequence[Plot] = ()
    body: Markup = None


@dataclass(frozen=True)
class Tile:
    """`tools` stay while the content is not ready.

    A tile that `needs` something which has failed is left out: another tile says why.
    """

    title: str
    content: Callable[[Context], Content]
    tools: Callable[[Context], list[Markup]] = lambda context: []
    needs: Callable[[Context], object] = lambda context: None

    def is_shown(self, context: Context) -> bool:
        return not isinstance(outcome(lambda: self.needs(context)), Failed)

    def draw(self, context: Context, name: str) -> Markup:
        """`name` is the tile's own in its view, by which the figure finds its plots again."""
        tools = outcome(lambda: self.tools(context))
        found = outcome(lambda: self.content(context))
        content = found.value if isinstance(found, Ready) else Content(body=obstacle(found))
        top = [html.H2(self.title), *(tools.value if isinstance(tools, Ready) else ())]
        plots = []
        for number, plot in enumerate(content.plots):
            add = add_button(Subject(kind="tile", tile=name, number=number), plot.exhibit.title)
            alone = len(content.plots) == 1
            top += [add] if alone else []
            heading = block("heading", plot.heading, None if alone else add)
            chart = plot.on_screen or plot.exhibit.chart
            graph = figures.measured_graph(chart, f"{name}-plot-{number}")
            plots.append(block("figure", heading, graph))
        caption = content.caption
        return [
            block("top", *top),
            hint(caption) if isinstance(caption, str) else caption,
            block("figures", *plots) if plots else None,
            None if content.body is None else block("body", content.body, tabIndex=0),
        ]
