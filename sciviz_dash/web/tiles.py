"""A tile is a titled part of the page, with its own tools and its own progress.

Every view but Explore is a few tiles. Explore's details show one at a time.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from dash import html

from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.spec import Chart
from sciviz_dash.errors import UserError
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.figure import add_to_figure
from sciviz_dash.session.commands.navigation import open_tab, turn_page
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ExhibitRequest, subject_for
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, block, button, hint, menu, toggle
from sciviz_dash.web.display import pixels_of
from sciviz_dash.web.obstacles import obstacle

DETAILS_GRAPH = "details-plot"


@dataclass(frozen=True)
class Plot:
    """An exhibit on the page: its `chart` as it is shown, and the `request` that asks for it.

    One that `fits_its_room` is drawn again when that changes.
    """

    request: ExhibitRequest
    exhibit: Exhibit
    chart: Chart
    heading: Markup = None
    fits_its_room: bool = False


@dataclass(frozen=True)
class Content:
    """What a tile shows: a `caption` above its plots, and a `body` beneath them."""

    caption: Markup = None
    plots: Sequence[Plot] = ()
    body: Markup = None


@dataclass(frozen=True)
class Tile:
    """A titled part of the page, whose `tools` stay while its `content` is not ready.

    A tile that `needs` something which has failed is left out.
    `exact_title` replaces the title with one in the words of the open data, such as "Clusters".
    One that is `of_picture` is hidden while a slider moves the picture of the card in focus.
    """

    title: str
    content: Callable[[Context], Content]
    tools: Callable[[Context], list[Markup]] = lambda context: []
    needs: Callable[[Context], object] = lambda context: None
    of_picture: bool = False
    exact_title: Callable[[Context], str] | None = None

    def title_in(self, context: Context) -> str:
        return self.exact_title(context) if self.exact_title else self.title

    def is_shown(self, context: Context) -> bool:
        return not isinstance(outcome(lambda: self.needs(context)), Failed)

    def parts(self, context: Context) -> tuple[list[Markup], Content]:
        """Give the tools and the content, or whatever stands in the content's way."""
        tools = outcome(lambda: self.tools(context))
        content = outcome(lambda: self.content(context))
        return (
            tools.value if isinstance(tools, Ready) else [],
            content.value if isinstance(content, Ready) else Content(body=obstacle(content)),
        )

    def draw(self, context: Context, name: str, heading: Markup = None) -> Markup:
        """Lay out a view's tile. Its `name` gives its graphs their ids."""
        tools, content = self.parts(context)
        top = [heading or html.H2(self.title_in(context)), *tools]
        plots = []
        for number, plot in enumerate(content.plots):
            add = add_button(plot.request, plot.exhibit.title)
            alone = len(content.plots) == 1
            top += [_pager(context, plot), add] if alone else []
            heading = block("heading", plot.heading, None if alone else add)
            graph = figures.graph(plot.chart, f"{name}-plot-{number}", measured=plot.fits_its_room)
            plots.append(block("figure", heading, graph))
        caption = content.caption
        return [
            block("top", *top),
            hint(caption) if isinstance(caption, str) else caption,
            block("figures", *plots) if plots else None,
            None if content.body is None else block("body", content.body, tabIndex=0),
        ]


@dataclass(frozen=True)
class Tabs:
    """Tiles that share one place, with a tab for each. Only the open one is worked out.

    The screen remembers a tile by its key, which no other tile of any view may have.
    """

    tiles: Mapping[str, Tile]

    def is_shown(self, context: Context) -> bool:
        return bool(self._offered(context))

    def parts(self, context: Context) -> tuple[list[Markup], Content]:
        return self.tiles[self._open(context)].parts(context)

    def draw(self, context: Context, name: str) -> Markup:
        chosen = self._open(context)
        tabs: list[Markup] = [
            toggle(self.tiles[key].title_in(context), open_tab(key), key == chosen, kind="tab")
            for key in self._offered(context)
        ]
        heading = block(f"tabs open-{chosen}", *tabs) if len(tabs) > 1 else None
        return self.tiles[chosen].draw(context, name, heading)

    def require_open(self, context: Context, key: str) -> None:
        """Stop unless that tab is in front. This is the need of a tile that goes with it."""
        if not self.is_shown(context) or self._open(context) != key:
            raise UserError("Another tab is open.")

    def _offered(self, context: Context) -> list[str]:
        return [key for key, tile in self.tiles.items() if tile.is_shown(context)]

    def _open(self, context: Context) -> str:
        offered = self._offered(context)
        return next(key for key in (*context.screen.opened_tabs, *offered) if key in offered)


def _pager(context: Context, plot: Plot) -> Markup:
    """Make the menu of a plot's pages, and the buttons that turn them, if it has several."""
    titles = dict(enumerate(plot.exhibit.pages, 1))
    if not titles:
        return None
    turn_to = partial(turn_page, plot.request.exhibit)
    page = min(dict(context.screen.pages).get(plot.request.exhibit, 1), len(titles))

    def step(sign: str, name: str, to: int) -> Markup:
        return button(sign, turn_to(to), name, "icon", aria_label=name, disabled=to not in titles)

    return block(
        "pager",
        step("‹", "Previous page", page - 1),
        menu("Page shown", titles, page, turn_to),
        step("›", "Next page", page + 1),
    )


def plot_of(
    context: Context,
    request: ExhibitRequest,
    *,
    graph: str = "",
    on_click: Command | None = None,
    on_lasso: Command | None = None,
) -> Plot:
    """Draw an exhibit for the page. One that fits itself to its room needs its `graph`'s id."""
    exhibit = subject_for(context, request).draw(context, pixels_of(context, graph))
    chart = replace(exhibit.on_screen or exhibit.chart, on_click=on_click, on_lasso=on_lasso)
    return Plot(request, exhibit, chart, fits_its_room=bool(graph))


def captioned(plot: Plot, body: Markup = None) -> Content:
    """Show one plot under its exhibit's own caption and advice."""
    return Content(f"{plot.exhibit.caption} {plot.exhibit.advice}".strip(), [plot], body)


def only(exhibit: str) -> Callable[[Context], Content]:
    """Make the content of a tile that shows one exhibit, and nothing else."""
    request = ExhibitRequest(exhibit=exhibit)
    return lambda context: captioned(plot_of(context, request, graph=DETAILS_GRAPH))


def add_button(request: ExhibitRequest, name: str = "") -> Markup:
    """Make the Add to figure button of a chart. `name` tells it from others that are near."""
    label = f"Add to figure: {name}" if name else "Add to figure"
    # Its sign is drawn by the style sheet.
    return button(None, add_to_figure((request,)), "Add to figure", "icon add", aria_label=label)
