"""A card's plot: which cells are drawn, where, and in what colours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sciviz_dash.dataset import labels as labelling
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.records import unpack
from sciviz_dash.ui.figures import colouring, scatter, style
from sciviz_dash.ui.figures.colouring import Groups
from sciviz_dash.ui.figures.style import Figure
from sciviz_dash.workspace.pipeline import Picture
from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.views import View

DRAWN_AT_REST, DRAWN_IN_A_DRAG = 30_000, 10_000
MAX_FACETS = 16
# Below this, SVG draws as fast as WebGL and starts much faster.
_LARGEST_SVG = 1500
_PRINTED = (290, 270)


def groups_for(scene: Scene, key: str) -> Groups:
    """The colouring that a key names, or the labels' where the data no longer offers it."""
    kind, _, name = key.partition(":")
    rows, labels = scene.features.rows, scene.labels
    if kind == "feature" and name in scene.features.expression.names:
        values = scene.result(scene.findings.feature_values, scene.data, name)
        return scene.remembered((scene.data, key), lambda: colouring.by_values(name, values))
    if kind == "obs" and name in scene.adata.obs:
        if name in scene.label_columns:
            return colouring.by_labels(scene.column(name), rows)
        values = pd.to_numeric(scene.adata.obs[name], errors="coerce").astype(float).to_numpy()
        return scene.remembered((scene.data, key), lambda: colouring.by_values(name, values[rows]))
    if kind == "pseudotime":
        return colouring.by_values("Pseudotime", scene.cell_cycle().angle)
    if kind == "confidence" and labels and labels.confidence:
        percent = unpack(labels.confidence)[rows]
        return colouring.by_values("Confidence", np.where(percent < 0, np.nan, percent / 100))
    return colouring.by_labels(labels, rows) if labels else colouring.uniform(len(rows))


def cell_names(scene: Scene, rows: np.ndarray) -> np.ndarray:
    return _inert_names(scene.adata.obs_names[scene.features.rows[rows]])


@dataclass
class Plot:
    """`limit` is the most cells to draw; an export has none."""

    scene: Scene
    index: int
    view: View
    picture: Picture
    limit: int | None = DRAWN_AT_REST
    draft: bool = False

    @property
    def flat(self) -> bool:
        return self.picture.coordinates.shape[1] == 2

    @cached_property
    def facets(self) -> Groups | None:
        column = self.scene.state.style.split_by
        if column not in self.scene.label_columns or not self.flat:
            return None
        return colouring.by_labels(self.scene.column(column), self.scene.features.rows)

    @cached_property
    def overview(self) -> np.ndarray:
        scene, n = self.scene, len(self.picture.coordinates)
        return scene.drawn_rows(self.limit) if self.limit and n > self.limit else np.arange(n)

    @cached_property
    def unit(self) -> float:
        """Embeddings are drawn at unit spread, so that a zoom outlives a change of scale."""
        if self.view.method == "features":
            return 1.0
        sample = self.picture.coordinates[self.scene.drawn_rows(DRAWN_IN_A_DRAG)]
        return float(np.sqrt(sample.var(axis=0, dtype=float).sum())) or 1.0

    @cached_property
    def frame(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest corner of the cells, and each facet's offset."""
        assert self.facets
        low, high = (f(self.picture.coordinates, axis=0) / self.unit for f in (np.min, np.max))
        n_facets = len(self.facets.names) + bool(self.facets.codes.min() < 0)
        size = np.maximum(high - low, 1e-6) * (1.1, 1.25)
        return np.array([(low[0] + high[0]) / 2, high[1]]), scatter.facet_corners(n_facets, size)

    def points(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Where these cells lie on screen."""
        points = self.picture.coordinates[rows] / np.float32(self.unit)
        return points + self.frame[1][self.facets.codes[rows]] if self.facets else points

    @property
    def viewport(self) -> tuple[float, ...] | None:
        partial = len(self.overview) < len(self.picture.coordinates)
        zoomable = partial and self.flat and not self.draft
        frame, box = self.scene.workspace.viewports.get(self.index, ("", None))
        return box if zoomable and frame == frame_key(self.scene, self.view) else None

    @cached_property
    def rows(self) -> np.ndarray:
        """The stratified overview, filled in within the zoomed area."""
        if self.viewport is None or self.limit is None:
            return self.overview
        (left, right, bottom, top), (x, y) = self.viewport, self.points().T
        within = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        within = within[stratified_sample(self.scene.y[within], self.limit)]
        return np.union1d(within, self.scene.drawn_rows(2000))

    @cached_property
    def colouring(self) -> str:
        return self.scene.state.cards[self.index].colouring or self.scene.state.colouring

    @property
    def keys(self) -> list[str]:
        """What its traces, its coordinates and its selection each depend on, and its file."""
        state, screen, card = (
            self.scene.state,
            self.scene.screen,
            self.scene.state.cards[self.index],
        )
        traces: list[object] = [
            *(self.view.data, state.labels, self.colouring, state.gene_sets, state.divisions),
            *(state.style, card.path, self.view.guest, self.picture.guests is None),
            *(self.view.method, self.view.axes, self.flat, len(self.overview), self.roomy),
            screen.presenting,
        ]
        if self.viewport or not self.flat:
            traces += [self.viewport, self.viewport and self.view, state.selection]
        parts = (tuple(traces), (self.view, self.draft, card.arrows, self.pixels), state.selection)
        return [str(hash(part)) for part in (*parts, state.source)]

    @property
    def roomy(self) -> bool:
        return self.scene.screen.enlarged or len(self.scene.state.cards) <= 2

    @property
    def pixels(self) -> tuple[int, int]:
        return _PRINTED if self.limit is None else pixels_of(self.scene, f"plot-{self.index}")

    def figure(self) -> Figure:
        scene, rows, look = self.scene, self.rows, self.scene.state.style
        card, large = scene.state.cards[self.index], scene.screen.presenting
        points, groups = self.points(rows), groups_for(scene, self.colouring).at(rows)
        n = len(self.picture.coordinates)
        kind = "scatter3d" if not self.flat else "scattergl" if n > _LARGEST_SVG else "scatter"
        zoom = look.size * (1.4 if large else 1) * (1.2 if self.roomy else 0.9)
        size = scatter.point_size(n, zoom * (1 if self.flat else 0.6))
        named = not self.draft or n <= DRAWN_IN_A_DRAG
        traces = scatter.point_traces(
            points,
            groups,
            kind=kind,
            cell_names=cell_names(scene, rows) if named else None,
            selected=None if scene.selected is None else scene.selected[rows],
            size=size,
            opacity=look.opacity * (0.35 if self.picture.guests is not None else 1),
        )
        if self.picture.guests is not None and not self.facets:
            traces += self._guests(kind, size)
        notes = []
        if self.facets:
            top, offsets = self.frame
            notes = [
                style.note(x, y, style.short(self.facets.name(code)))
                | {"yanchor": "bottom", "font": {"color": style.INK}}
                for code in np.unique(self.facets.codes[rows])
                for x, y in [top + offsets[code]]
            ]
        elif self.flat:
            arrows = card.arrows and "loadings_" in self.picture.facts
            if look.names and not arrows:
                font = 10 + 3 * large + (self.roomy)
                notes = scatter.class_names(points, groups, self.pixels, font)
            if card.path and scene.labels and (scene.y[rows] >= 0).any():
                classes = colouring.by_labels(scene.labels, scene.features.rows[rows])
                traces.append(scatter.centroid_path(points, classes) | {"type": kind})
            if arrows:
                loadings = self.picture.facts["loadings_"][:, list(self.view.axes)]
                notes += scatter.loading_arrows(points, loadings, scene.features.names)
        return scatter.plane(
            traces,
            axis_titles(self.view, self.picture) or self.picture.axis_names * (self.limit is None),
            ticks=self.view.method == "features",
            annotations=notes,
            dragmode="lasso",
            uirevision=frame_key(scene, self.view),
            selectionrevision=str(hash(scene.state.selection)),
            meta={
                "lasso": {"do": "lasso", "card": self.index},
                "zoom": len(self.overview) < n and {"do": "zoom", "card": self.index},
            },
        )

    @property
    def notes(self) -> list[str]:
        n, notes = len(self.picture.coordinates), list(self.picture.notes)
        if len(self.overview) < n:
            notes.insert(0, f"Drawing {len(self.rows):,} of {n:,} cells; zoom in for more.")
        if own := self.scene.state.cards[self.index].colouring:
            groups = groups_for(self.scene, own)
            span = " ({:.3g} light to {:.3g} dark)".format(*groups.span) if groups.span else ""
            notes.insert(0, f"Coloured by {groups.title}{span}.")
        if self.picture.guests is not None and self.facets:
            notes.insert(0, "The second file is hidden while the plot is split.")
        elif self.picture.guests is not None:
            count = len(self.picture.guests)
            part = f", {self.limit:,} of {count:,} drawn" if count > (self.limit or count) else ""
            notes.insert(0, f"◆ second file{part}.")
        return notes

    def _guests(self, kind: str, size: float) -> list[dict[str, Any]]:
        """The second file, in the first file's colours where it has a class of the same name."""
        scene, points = self.scene, self.picture.guests
        assert points is not None
        guest, rows = scene.result(scene.findings.adata, self.view.guest), scene.projected().rows
        groups = Groups("", np.zeros(len(rows), dtype=int), ("Second file",), (style.INK,))
        if scene.labels and (column := scene.labels.column) and column in guest.obs:
            theirs = labelling.from_column(guest, column)
            known = dict(zip(scene.labels.classes, scene.labels.colours, strict=True))
            colours = tuple(known.get(name, style.INK) for name in theirs.classes)
            names = tuple(f"{name} (second file)" for name in theirs.classes)
            groups = Groups("", theirs.codes[rows], names, colours)
        drawn = stratified_sample(groups.codes, self.limit or len(rows))
        return scatter.point_traces(
            points[drawn] / self.unit,
            groups.at(drawn),
            kind=kind,
            cell_names=_inert_names(guest.obs_names[rows[drawn]]),
            size=size * 1.2,
            symbol="diamond",
            opacity=0.95,
        )


def pixels_of(scene: Scene, graph: str) -> tuple[int, int]:
    """About how much of a graph on the page its points cover, for spacing names."""
    width, height = scene.workspace.sizes.get(graph) or (400, 200)
    return max(int(0.88 * width) - 20, 50), max(int(0.88 * height) - 20, 50)


def frame_key(scene: Scene, view: View) -> str:
    """A zoom lasts as long as this stays the same."""
    return str(hash((view.data, view.method, view.axes, scene.state.style.split_by)))


def plot_of(scene: Scene, index: int, limit: int | None = DRAWN_AT_REST) -> Plot:
    view = scene.views[index]
    return Plot(scene, index, view, scene.picture(view), limit)


def axis_titles(view: View, picture: Picture) -> list[str]:
    """Only axes that have a meaning are named, with their share of the variance between classes."""
    if "loadings_" not in picture.facts and view.method != "features" and len(view.axes) == 2:
        return []
    shares = picture.facts.get("explained_variance_ratio_")
    if shares is None:
        return picture.axis_names
    return [
        f"{name} ({shares[axis]:.0%})" if axis < len(shares) and shares[axis] > 0 else name
        for name, axis in zip(picture.axis_names, view.axes, strict=True)
    ]


def _inert_names(names: pd.Index) -> np.ndarray:
    joined = "".join(names)
    plain = not any(sign in joined for sign in "<>&%")
    return names.to_numpy() if plain else np.array([style.text(name) for name in names])
