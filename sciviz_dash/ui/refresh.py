"""Bringing a page up to date: the page says what it shows, and gets only what has changed."""

import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from dash import Patch
from plotly.io.json import to_json_plotly

from sciviz_dash.ui import details, layout
from sciviz_dash.ui.figures.style import blank, for_the_wire
from sciviz_dash.ui.panels import cards, drawers, header, legend, progress, sidebar
from sciviz_dash.ui.plots import Plot, plot_of
from sciviz_dash.workspace.scene import NotReady, Scene
from sciviz_dash.workspace.state import MAX_CARDS
from sciviz_dash.workspace.views import Source

_REGIONS: dict[str, Callable[[Scene], Any]] = {
    "summary": header.summary,
    "tools": header.tools,
    "lesson": header.lesson,
    "data": sidebar.data,
    "labels": sidebar.labels,
    "features": sidebar.features,
    "methods": sidebar.methods,
    "colour": sidebar.colour,
    "search-results": sidebar.search_results,
    "legend": legend.legend,
    "selection": legend.selection,
    "scores-caption": cards.metrics_caption,
    "tabs": details.tabs,
    "drawer": drawers.drawer,
    "messages": progress.messages,
}
_CARD_REGIONS: dict[str, Callable[[Scene, int], Any]] = {
    "head": cards.head,
    "status": cards.status,
    "notes": cards.notes,
    "controls": cards.main_controls,
    "verdict": cards.verdict_line,
}


@contextmanager
def _when_possible() -> Iterator[None]:
    """One part that is not ready, or fails, must not keep the rest of the page from the user."""
    try:
        yield
    except NotReady:
        pass
    except Exception:
        logging.getLogger(__name__).exception("A part of the page could not be drawn")


class Updates:
    """`shown` maps "id.property" to the key of what the page has there."""

    def __init__(self, shown: dict[str, Any]) -> None:
        self.shown, self.changes = shown, list[dict[str, Any]]()

    def put(self, region: str, make: Callable[[], Any], prop: str = "children") -> None:
        """Send a value if it differs. One that is not ready leaves the old one in place."""
        with _when_possible():
            value = make()
            key = zlib.crc32(to_json_plotly(value).encode())
            if self.shown.get(f"{region}.{prop}") != key:
                self.changes.append({"id": region, "prop": prop, "key": key, "value": value})

    def plot(self, plot: Plot) -> None:
        """Whole figures are slow to resend, so a move or a selection goes as a patch."""
        region, keys = f"plot-{plot.index}", plot.keys
        old = self.shown.get(f"{region}.figure") or [None] * 3
        if old == keys:
            return
        figure = plot.figure()
        if old[0] != keys[0]:
            value = for_the_wire(figure)
        else:
            value = Patch()
            moved, selected = old[1] != keys[1], old[2] != keys[2]
            names = ["x", "y", "z"] * moved + ["selectedpoints"] * selected
            for at, trace in enumerate(figure["data"]):
                value["data"][at].update({n: for_the_wire(trace[n]) for n in names if n in trace})
            for name in ("annotations", "selectionrevision"):
                value["layout"][name] = figure["layout"][name]
            for name in ("xaxis", "yaxis") if plot.flat else ():
                value["layout"][name]["title"] = figure["layout"][name]["title"]
        self.changes.append({"id": region, "prop": "figure", "key": keys, "value": value})

    def clear_if_from_elsewhere(self, index: int, source: Source) -> None:
        """An old picture stays, dimmed, until the next is ready; but not one of another file."""
        keys = self.shown.get(f"plot-{index}.figure")
        if keys and keys[-1] != str(hash(source)):
            self.changes.append(
                {"id": f"plot-{index}", "prop": "figure", "key": None, "value": blank()}
            )
            self.put(f"elbow-slot-{index}", lambda: None)


def refresh(scene: Scene, updates: Updates) -> None:
    screen, n_cards = scene.screen, len(scene.views)
    # Every picture is asked for before any is waited for, so that they are fitted together.
    with _when_possible():
        for view in scene.views:
            scene.picture_job(view)
    with _when_possible():
        scene.tuning()  # A sweep goes on while another tab is open.

    modes = [name for name in ("enlarged", "presenting", "lesson") if getattr(screen, name)]
    updates.put("page", lambda: " ".join(["page", f"cards-{n_cards}", *modes]), "className")
    for index in range(MAX_CARDS):
        updates.put(f"card-{index}", partial(cards.classes, scene, index), "className")
    for index, view in enumerate(scene.views):
        with _when_possible():
            try:
                updates.plot(plot_of(scene, index))
            except NotReady:
                updates.clear_if_from_elsewhere(index, scene.state.source)
        updates.put(f"elbow-slot-{index}", partial(_elbow, scene, index))
        updates.put(f"equation-{index}", partial(cards.equation, view))
        for name, fill in _CARD_REGIONS.items():
            updates.put(f"{name}-{index}", partial(fill, scene, index))
    for name, draw in _REGIONS.items():
        updates.put(name, partial(draw, scene))
    updates.put("scores", lambda: for_the_wire(cards.metric_bars(scene)), "figure")

    panel = details.panel(scene)
    parts = [f"tab-{details.current(scene)}"]
    parts += ["with-chart"] * bool(panel.figure) + ["with-body"] * bool(panel.body)
    updates.put("details", lambda: " ".join(parts), "className")
    updates.put("details-tools", lambda: details.tools(panel))
    updates.put("details-body", lambda: panel.body)
    if panel.figure:
        updates.put("details-plot", lambda: for_the_wire(panel.figure), "figure")


def refresh_progress(scene: Scene, updates: Updates) -> None:
    """Only the progress bars, since a whole refresh would take time from the jobs themselves."""
    updates.put("messages", partial(progress.messages, scene))
    for index in range(len(scene.views)):
        updates.put(f"status-{index}", partial(cards.status, scene, index))
    if details.current(scene) == "tuning":
        updates.put("details-body", lambda: details.panel(scene).body)


def _elbow(scene: Scene, index: int) -> Any:
    figure = cards.elbow(scene, index)
    return figure and layout.elbow_graph(index, for_the_wire(figure))
