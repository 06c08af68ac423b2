"""A panel of markers for some types: how well it sorts them, and the best gate on two."""

from dataclasses import replace
from typing import Self

from sciviz_dash.basis.marker_panel import (
    MarkerPanel,
    PanelWish,
    in_words,
    marker_panel,
    wanted_types,
)
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.wording import sentences
from sciviz_dash.charts import marker_panel as charts
from sciviz_dash.charts.colours import UNKNOWN, Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Chart, wrapped
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.io.errors import counted, listed


class OfMarkerPanel(PanelWish, Subject):
    """An exhibit of the panel that it wishes for."""

    def settled(self, scene: Scene) -> Self:
        return self.but(types=wanted_types(scene, self))


class PanelBySize(OfMarkerPanel):
    """Held-out purity and yield against the number of markers."""

    exhibit: str = "panel_sizes"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        panel = marker_panel(scene, self)
        tally = panel.design.held_out
        chart = charts.by_size(tally, panel.design.signed, panel.size)
        return _naming_markers(f"Panels for {listed(panel.types, 3)}", panel, chart)


class PanelByType(OfMarkerPanel):
    """Each type's held-out purity and yield."""

    exhibit: str = "panel_types"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        panel = marker_panel(scene, self)
        chart = charts.by_type(panel.tally, panel.types)
        return _naming_markers(f"Sorting with {counted(panel.size, 'marker')}", panel, chart)


class PanelGate(OfMarkerPanel):
    """The best gate on two markers for one type."""

    exhibit: str = "panel_gate"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        panel = marker_panel(scene, self)
        gate = panel.required_gate()
        [name] = panel.types
        groups = Groups(
            "Cells", gate.wanted.astype(int), ("Other cells", name), (UNKNOWN, *panel.colours)
        )
        caption = sentences(in_words(gate), panel.outcome(gate.held_out), *panel.notes)
        return Exhibit(f"A gate for {name}", caption, charts.gate_plot(gate, groups), groups)


def _naming_markers(title: str, panel: MarkerPanel, chart: Chart) -> Exhibit:
    """Make an exhibit that lists the markers on paper too, where captions are optional."""
    markers = ", ".join(panel.signed)
    caption = sentences(markers, panel.outcome(panel.tally), *panel.notes)
    x = replace(chart.x, title=f"{chart.x.title}\n{wrapped(markers, 36, 8)}".strip())
    return Exhibit(title, caption, replace(chart, x=x), on_screen=chart)
