"""What a tab of the details panel is made of."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sciviz_dash.ui.figures import colouring, scatter
from sciviz_dash.ui.figures.style import Figure
from sciviz_dash.ui.panels.progress import obstacle
from sciviz_dash.ui.plots import pixels_of
from sciviz_dash.workspace.scene import Scene

# The details panel draws SVG, to leave the WebGL contexts to the cards.
DRAWN = 3000


@dataclass
class Panel:
    """A tab fills this in as it goes, so that its tools stay when its result is not ready."""

    tools: list[Any] = field(default_factory=list)
    caption: str = ""
    figure: Figure | None = None
    legend: colouring.Groups | None = None
    body: list[Any] = field(default_factory=list)

    def blocked_by(self, error: ValueError) -> None:
        self.figure, self.body = None, [obstacle(error)]


def pixels(scene: Scene) -> tuple[int, int]:
    return pixels_of(scene, "details-plot")


def drawn(scene: Scene, panel: Panel) -> np.ndarray:
    rows, n = scene.drawn_rows(DRAWN), len(scene.y)
    if len(rows) < n:
        panel.caption += f" Drawing {len(rows):,} of {n:,} cells."
    return rows


def companion(
    scene: Scene, panel: Panel, points: np.ndarray, groups: colouring.Groups, **options: Any
) -> Figure:
    """Fill the panel with a second picture of the cells."""
    names = scatter.class_names(points, groups, pixels(scene), 10 + scene.screen.enlarged)
    traces = scatter.point_traces(points, groups, **options)
    panel.figure, panel.legend = scatter.plane(traces, annotations=names), groups
    return panel.figure
