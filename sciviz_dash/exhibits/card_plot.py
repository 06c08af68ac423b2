"""A card's plot: which cells are drawn, where, and in what colours."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sciviz_dash.analysis.islands import denied_classes
from sciviz_dash.basis import wording
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.columns import named_column
from sciviz_dash.basis.looks import BY_DENSITY, Colouring, Style
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.second_file import second_labels
from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Axis, Cells, Chart, Mark, Note, Text, wrapped
from sciviz_dash.dataset import gates as gating
from sciviz_dash.exhibits import gates
from sciviz_dash.exhibits.cells import SKETCHED, axis_titles, cell_names
from sciviz_dash.exhibits.colourings import class_groups, groups_for
from sciviz_dash.io.errors import counted
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.queries.data import class_codes, dataset, drawn_rows, features, projected, selected
from sciviz_dash.queries.findings import islands
from sciviz_dash.queries.pictures import Picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import View
from sciviz_dash.steps.units import instrument_ticks

Corners = tuple[tuple[float, float], ...]
_LONG_NAME = 18


@dataclass(frozen=True)
class Showing:
    """Where a plot is shown. Nothing judges a `passing` one: a slider's frame, or a preview."""

    pixels: Pixels = (320, 320)
    size: Literal["thumbnail", "usual", "roomy"] = "usual"
    printed: bool = False
    passing: bool = False
    presenting: bool = False
    gate_drags: gates.Drags | None = None


@dataclass
class CardPlot:
    """Lays out a card's `picture`. The `colouring` holds unless the card has one of its own."""

    scene: Scene
    card: Card
    picture: Picture
    colouring: Colouring
    style: Style
    showing: Showing = Showing()

    def chart(self) -> Chart:
        scene = self.scene
        points = self.points()
        chosen = scene.need(selected(scene.data, scene.basis.selection))
        with_second = self.picture.second_file is not None
        opacity = scatter.point_opacity(len(points), self.style.opacity)
        bulk = None
        if self._flat and not self._facets:
            bulk = scatter.bulk(points, self._sketched, self._sketched_classes)
        cells = Cells(
            points,
            self.groups,
            self._point_size,
            opacity * (0.35 if with_second else 1),
            names=None if self.showing.passing else scene.need(cell_names(scene.data)),
            selected=chosen,
            bulk=bulk,
        )
        marks: list[Mark] = [cells]
        if with_second and not self._facets:
            marks.append(self._second_file())
        if self.card.path and bulk and self._classes.max() >= 0 and not self.showing.passing:
            marks.append(scatter.centre_path(points, self._classes))
        titles = axis_titles(self._view, self.picture, always=self.showing.printed)
        if self.showing.size == "thumbnail" and self._flat:
            chart = scatter.plane(marks)
        elif self._measured:
            offsets = self._facet_corners if self._facets else np.zeros((1, 2))
            lines, names = gates.outlines(
                scene, self.picture.axis_names, offsets, self.showing.gate_drags
            )
            x, y = (self._feature_axis(name, points[:, at]) for at, name in enumerate(titles))
            chart = Chart([*marks, *lines], x, y, notes=[*self._words(), *names])
        else:
            chart = scatter.plane(marks, self._words(), titles)
        sketched = self._sketched
        rings = scatter.rings(self.points(sketched), self._classes[sketched], self.denied_islands)
        return replace(chart, boxes=rings)

    def as_gate(self, corners: Corners, inside: np.ndarray) -> gating.Outline | None:
        """Give a lasso in the values of two features, whichever copy of a split plot it is on."""
        if not (self._measured and inside.any() and len(corners) > 2):
            return None
        offset = np.zeros(2)
        if self._facets:
            offset = self._facet_corners[np.bincount(self._facets.codes[inside] + 1).argmax() - 1]
        across, up = self.picture.axis_names
        return gating.Outline(features=(across, up), corners=(corners - offset).tolist())

    def notes(self) -> list[str]:
        """Say what a viewer should know of the picture, but for its rings."""
        notes: list[str] = []
        if self.picture.second_file is not None:
            hidden = "The second file is hidden while there are several plots."
            notes.append(hidden if self._facets else "◆ marks the cells of the second file.")
        notes += filter(None, [wording.about_batches(self.scene, self.scene.basis, self._view)])
        return [*notes, *self.picture.notes]

    def notes_on_card(self) -> list[str]:
        """Give the `notes`, after any on which cells were tested, and on the rings."""
        basis = self.scene.basis
        notes = [scatter.RINGS] if self.denied_islands else []
        if basis.labels and not basis.labels.derived and self.card.seen_in_tuning(basis.labels):
            unseen = self.scene.get(basis.verdict_on(self.card))
            if isinstance(unseen, Ready):
                count = len(unseen.value.picture.rows)
                notes.insert(0, f"Tested on the {count:,} cells that Auto-tune never saw.")
        return [*notes, *self.notes()]

    def mark_for(self, notes: list[str]) -> str:
        """Give the few words that these notes are folded behind."""
        return "Why rings?" if self.denied_islands else counted(len(notes), "note")

    def points(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Give the places of these cells in the plot."""
        points = self.picture.coordinates[rows] / np.float32(self._unit)
        return points + self._facet_corners[self._facets.codes[rows]] if self._facets else points

    @lazy
    def groups(self) -> Groups:
        return groups_for(self.scene, self.card.colouring or self.colouring, self._view)

    @lazy
    def denied_islands(self) -> set[int]:
        """Find the classes that look separate here but fail the test, once that is known."""
        labels = self.scene.basis.labels
        if labels is None or self.showing.passing or self._facets or not self._flat:
            return set()
        evidence = self.scene.get(self.scene.basis.evidence_on(self.card))
        if not isinstance(evidence, Ready) or not (denied := denied_classes(evidence.value)):
            return set()
        apart = self.scene.get(islands(self._view, labels.packed))
        drawn = set(self._sketched_classes.order())
        return denied & apart.value & drawn if isinstance(apart, Ready) else set()

    @lazy
    def _sketched(self) -> np.ndarray:
        """Give the rows of the subset of cells that the frame, names and rings are placed by."""
        scene = self.scene
        return scene.need(drawn_rows(scene.data, scene.basis.packed_labels, SKETCHED))

    @lazy
    def _classes(self) -> np.ndarray:
        scene = self.scene
        return scene.need(class_codes(scene.data, scene.basis.packed_labels))

    @lazy
    def _sketched_classes(self) -> Groups:
        """Give the sketched cells the classes that colour the plot, or else their labels."""
        classes = class_groups(self.scene) if self.groups.span else self.groups
        return classes.at(self._sketched)

    @lazy
    def _view(self) -> View:
        return self.scene.view(self.card)

    @property
    def _flat(self) -> bool:
        return self.picture.coordinates.shape[1] == 2

    @property
    def _measured(self) -> bool:
        """Whether the axes are features, whose values mean something."""
        return self.card.method == "features"

    @lazy
    def _unit(self) -> float:
        """Measure the picture's spread. Drawn at a spread of 1, a zoom outlives a new scale."""
        if self._measured:
            return 1.0
        sketched = self.picture.coordinates[self._sketched]
        return float(np.sqrt(sum(axis.var(dtype=float) for axis in sketched.T))) or 1.0

    @property
    def _point_size(self) -> float:
        scale = self.style.size
        scale *= {"thumbnail": 0.55, "usual": 1, "roomy": 1.3}[self.showing.size]
        scale *= 1.3 if self.showing.presenting else 1
        return scatter.point_size(len(self.picture.coordinates), scale)

    @lazy
    def _facets(self) -> Groups | None:
        if self.style.split_by is None or not self._flat:
            return None
        classes = named_column(self.scene.results, self.scene.basis, self.style.split_by)
        return colours.by_labels(classes, self.scene.need(features(self.scene.data)).rows)

    @lazy
    def _facet_corners(self) -> np.ndarray:
        assert self._facets
        n_facets = len(self._facets.names) + bool(self._facets.codes.min() < 0)
        size = np.maximum(np.ptp(self.picture.coordinates, axis=0) / self._unit, 1e-6)
        return scatter.facet_corners(n_facets, size * (1.1, 1.25), 1.3)

    def _words(self) -> list[Note]:
        """Make the facets' titles, or arrows for the loadings, or the classes' names."""
        scene = self.scene
        if facets := self._facets:
            across, up = self.picture.coordinates.T / self._unit
            top = np.array([(across.min() + across.max()) / 2, up.max()])
            letters = max(
                self.showing.pixels[0] // 7 // len(np.unique(self._facet_corners[:, 0])), 6
            )
            return [
                Text(x, y, wrapped(facets.name(code), letters, 2), INK, 11, above=True)
                for code in sorted(facets.order())
                for x, y in [top + self._facet_corners[code]]
            ]
        points = self.points(self._sketched)
        if self._flat and self.card.arrows and self.card.entry.offers(Loadings):
            weights = self.picture.extra(Loadings).weights[:, list(self.card.axes)]
            names = scene.need(features(scene.data)).names
            return scatter.loading_arrows(points, weights, names)
        if not self.style.names or self.card.colouring == BY_DENSITY:
            return []
        font = (13 if self.showing.presenting else 11) + (self.showing.size == "roomy")
        font -= max(map(len, self._sketched_classes.names)) > _LONG_NAME
        classes = self._sketched_classes
        if self._flat:
            return [*scatter.class_names(points, classes, font)]
        return [] if self.showing.printed else [*scatter.names_in_space(points, classes, font)]

    def _feature_axis(self, name: str, values: np.ndarray) -> Axis:
        """Make an axis in the instrument's units, if the feature was transformed from them."""
        if self._facets:
            return Axis(name, ticks=())
        used = self.scene.need(features(self.scene.data))
        ticks = instrument_ticks(used, name, values.min(), values.max())
        return Axis(name, list(ticks) or None, list(ticks.values()))

    def _second_file(self) -> Cells:
        scene = self.scene
        source = scene.basis.second_file
        assert source and self.picture.second_file is not None
        other = scene.need(dataset(source))
        rows = scene.need(projected(scene.data, source)).rows
        groups = Groups("", np.zeros(len(rows), dtype=int), ("Second file",), (INK,))
        if theirs := second_labels(scene, scene.basis, INK):
            names = tuple(f"{name} (second file)" for name in theirs.classes)
            groups = Groups("", theirs.codes[rows], names, theirs.colours)
        points = self.picture.second_file / self._unit
        ids = other.adata.obs_names.to_numpy()[rows]
        return Cells(points, groups, 1.2 * self._point_size, 0.95, "diamond", ids)
