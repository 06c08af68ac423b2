"""A card's plot: which cells are drawn, where, and in what colours."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sciviz_dash.analysis.islands import denied_classes
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.columns import named_column
from sciviz_dash.basis.looks import BY_DENSITY
from sciviz_dash.basis.second_file import second_labels
from sciviz_dash.basis.wording import about_batches
from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.spec import Axis, Box, Cells, Chart, Mark, Note, Text, wrapped
from sciviz_dash.dataset import gates as gating
from sciviz_dash.dataset.gates import within_outline
from sciviz_dash.errors import UserError
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.queries.data import (
    class_codes,
    dataset,
    drawn_rows,
    features,
    projected,
    selected,
)
from sciviz_dash.queries.findings import islands
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Input, View
from sciviz_dash.session import edits
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.navigation import zoom
from sciviz_dash.session.commands.selecting import select
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Zoom
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.steps.units import instrument_ticks
from sciviz_dash.web.display import pixels_of
from sciviz_dash.web.explore import gates
from sciviz_dash.web.explore.colourings import groups_for

Outline = tuple[tuple[float, float], ...]
# Enough cells to place the frame, the names and the rings by.
SKETCHED = 4000
_LONG_NAME = 18
MAX_FACETS = 16


@command("work")
def lasso(turn: Turn, card_id: int, drawn_on: str, outline: Outline) -> None:
    card = turn.state.card(card_id)
    require_same_picture(drawn_on, _picture_key(turn, card))
    plot = CardPlot(turn, card, turn.need(picture(turn.views[card_id])))
    inside = within_outline(plot.points(), outline)
    select(turn, edits.over_file(turn, turn.state, inside), plot.as_gate(outline, inside))


def require_same_picture(drawn_on: str, now: str) -> None:
    if drawn_on != now:
        raise UserError("The picture changed under that lasso, so please draw it again.")


@dataclass
class CardPlot:
    """A `passing` picture is a slider's frame or a preview, which nothing judges."""

    context: Context
    card: Card
    picture: Picture
    printed: bool = False
    passing: bool = False

    def chart(self) -> Chart:
        context = self.context
        points = self.points()
        chosen = context.need(selected(context.data, context.state.selection))
        with_second = self.picture.second_file is not None
        opacity = scatter.point_opacity(len(points), context.state.style.opacity)
        bulk = None
        if self._flat and not self._facets:
            bulk = scatter.bulk(points, self._sample, self._sampled_classes)
        cells = Cells(
            points,
            self.groups,
            self._point_size,
            opacity * (0.35 if with_second else 1),
            names=None if self.passing else context.need(cell_names(context.data)),
            selected=chosen,
            bulk=bulk,
        )
        marks: list[Mark] = [cells]
        if with_second and not self._facets:
            marks.append(self._second_file())
        if self.card.path and bulk and self._classes.max() >= 0 and not self.passing:
            marks.append(scatter.centre_path(points, self._classes))
        titles = axis_titles(self._view, self.picture, always=self.printed)
        if self._thumbnail and self._flat:
            chart = scatter.plane(marks)
        elif self._measured:
            offsets = self._facet_corners if self._facets else np.zeros((1, 2))
            lines, names = gates.outlines(
                context, self.picture.axis_names, offsets, handles=not self.printed
            )
            x, y = (self._feature_axis(name, points[:, at]) for at, name in enumerate(titles))
            chart = Chart([*marks, *lines], x, y, notes=[*self._words(), *names])
        else:
            chart = scatter.plane(marks, self._words(), titles)
        key = _picture_key(context, self.card)
        sample = self._sample
        chart = replace(
            chart,
            boxes=scatter.rings(self.points(sample), self._classes[sample], self.denied_islands),
            frame=self._frame,
            on_lasso=with_blank(partial(lasso, self.card.id, key)),
            on_zoom=with_blank(partial(zoom, self.card.id, self._frame)),
        )
        return self._as_on_screen(chart) if self.printed else self._as_opened(chart)

    def as_gate(self, corners: Outline, inside: np.ndarray) -> gating.Outline | None:
        """A lasso in the values of two features, whichever copy of a split plot it was drawn on."""
        if not (self._measured and inside.any() and len(corners) > 2):
            return None
        offset = np.zeros(2)
        if self._facets:
            offset = self._facet_corners[np.bincount(self._facets.codes[inside] + 1).argmax() - 1]
        across, up = self.picture.axis_names
        return gating.Outline(features=(across, up), corners=(corners - offset).tolist())

    def notes(self) -> list[str]:
        notes = [scatter.RINGS] if self.denied_islands else []
        if self.picture.second_file is not None:
            hidden = "The second file is hidden while the plot is split."
            notes.append(hidden if self._facets else "◆ marks the cells of the second file.")
        notes += filter(None, [about_batches(self.context, self.context.state, self._view)])
        return [*notes, *self.picture.notes]

    def points(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Where these cells lie on screen."""
        points = self.picture.coordinates[rows] / np.float32(self._unit)
        return points + self._facet_corners[self._facets.codes[rows]] if self._facets else points

    @lazy
    def groups(self) -> Groups:
        return groups_for(
            self.context,
            self.card.colouring or self.context.state.colouring,
            self.context.views[self.card.id],
        )

    @lazy
    def denied_islands(self) -> set[int]:
        """Classes that look separate here but fail the test, once that is known."""
        labels = self.context.state.labels
        if labels is None or self.passing or self._facets or not self._flat:
            return set()
        evidence = self.context.get(self.context.state.evidence_on(self.card))
        if not isinstance(evidence, Ready) or not (denied := denied_classes(evidence.value)):
            return set()
        found = self.context.get(islands(self._view, labels.packed))
        drawn = set(self._sampled_classes.order())
        return denied & found.value & drawn if isinstance(found, Ready) else set()

    @lazy
    def _sample(self) -> np.ndarray:
        context = self.context
        return context.need(drawn_rows(context.data, context.state.packed_labels, SKETCHED))

    @lazy
    def _classes(self) -> np.ndarray:
        context = self.context
        return context.need(class_codes(context.data, context.state.packed_labels))

    @lazy
    def _sampled_classes(self) -> Groups:
        """The classes that colour the plot, or else the labels."""
        classes = groups_for(self.context) if self.groups.span else self.groups
        return classes.at(self._sample)

    @property
    def _view(self) -> View:
        return self.context.views[self.card.id]

    @property
    def _flat(self) -> bool:
        return self.picture.coordinates.shape[1] == 2

    @property
    def _measured(self) -> bool:
        """Whether the axes are features, whose values mean something."""
        return self.card.method == "features"

    @property
    def _thumbnail(self) -> bool:
        return not self.printed and is_thumbnail(self.context, self.card)

    @lazy
    def _pixels(self) -> scatter.Pixels:
        position = self.context.state.cards.index(self.card)
        return pixels_of(self.context, f"plot-{position}")

    @property
    def _roomy(self) -> bool:
        large = self.context.screen.singled_out or len(self.context.state.cards) <= 2
        return large and not self.printed

    @lazy
    def _frame(self) -> str:
        return self.context.frame_of(self.card.id)

    @lazy
    def _unit(self) -> float:
        """Embeddings are drawn at unit spread, so that a zoom outlives a change of scale."""
        if self._measured:
            return 1.0
        sample = self.picture.coordinates[self._sample]
        return float(np.sqrt(sum(axis.var(dtype=float) for axis in sample.T))) or 1.0

    @property
    def _point_size(self) -> float:
        scale = self.context.state.style.size
        scale *= 0.55 if self._thumbnail else 1.3 if self._roomy else 1
        scale *= 1.3 if self.context.screen.presenting else 1
        return scatter.point_size(len(self.picture.coordinates), scale)

    @lazy
    def _facets(self) -> Groups | None:
        state = self.context.state
        if state.style.split_by is None or not self._flat:
            return None
        classes = named_column(self.context.results, state, state.style.split_by)
        return colours.by_labels(classes, self.context.need(features(self.context.data)).rows)

    @lazy
    def _facet_corners(self) -> np.ndarray:
        assert self._facets
        n_facets = len(self._facets.names) + bool(self._facets.codes.min() < 0)
        size = np.maximum(np.ptp(self.picture.coordinates, axis=0) / self._unit, 1e-6)
        return scatter.facet_corners(n_facets, size * (1.1, 1.25), 1.3)

    def _words(self) -> list[Note]:
        """The facets' titles, or arrows for the loadings, or the classes' names."""
        context = self.context
        if facets := self._facets:
            across, up = self.picture.coordinates.T / self._unit
            top = np.array([(across.min() + across.max()) / 2, up.max()])
            letters = max(self._pixels[0] // 7 // len(np.unique(self._facet_corners[:, 0])), 6)
            return [
                Text(x, y, wrapped(facets.name(code), letters, 2), INK, 11, above=True)
                for code in sorted(facets.order())
                for x, y in [top + self._facet_corners[code]]
            ]
        points = self.points(self._sample)
        if self._flat and self.card.arrows and self.card.entry.offers(Loadings):
            weights = self.picture.extra(Loadings).weights[:, list(self.card.axes)]
            names = context.need(features(context.data)).names
            return scatter.loading_arrows(points, weights, names)
        if not context.state.style.names or self.card.colouring == BY_DENSITY:
            return []
        font = (13 if context.screen.presenting else 11) + int(self._roomy)
        font -= max(map(len, self._sampled_classes.names)) > _LONG_NAME
        classes = self._sampled_classes
        if self._flat:
            return [*scatter.class_names(points, classes, font)]
        return [] if self.printed else [*scatter.names_in_space(points, classes, font)]

    def _feature_axis(self, name: str, values: np.ndarray) -> Axis:
        """In the instrument's units, if the feature has been transformed from them."""
        if self._facets:
            return Axis(name, ticks=())
        found = self.context.need(features(self.context.data))
        ticks = instrument_ticks(found, name, values.min(), values.max())
        return Axis(name, list(ticks) or None, list(ticks.values()))

    def _seen(self, zooms: tuple[Zoom, ...]) -> tuple[float, ...]:
        here = (self.card.id, self._frame)
        return next((zoom.seen for zoom in zooms if (zoom.card, zoom.frame) == here), ())

    def _as_opened(self, chart: Chart) -> Chart:
        """With the zoom or turn of the link or the saved work that the page opened."""
        match self._seen(self.context.screen.first_zooms):
            case (x, y, z):
                return replace(chart, eye=(x, y, z))
            case (left, right, bottom, top):
                across = replace(chart.x, span=(left, right))
                return replace(chart, x=across, y=replace(chart.y, span=(bottom, top)))
        return chart

    def _as_on_screen(self, chart: Chart) -> Chart:
        """With the user's zoom or turn."""
        seen = self._seen(self.context.screen.zooms)
        if len(seen) == 3:
            return replace(chart, eye=seen)
        if seen:
            return scatter.cropped(chart, Box(seen[0], seen[2], seen[1], seen[3]))
        return chart

    def _second_file(self) -> Cells:
        context = self.context
        source = context.state.second_file
        assert source and self.picture.second_file is not None
        other = context.need(dataset(source))
        rows = context.need(projected(context.data, source)).rows
        groups = Groups("", np.zeros(len(rows), dtype=int), ("Second file",), (INK,))
        if theirs := second_labels(context, context.state, INK):
            names = tuple(f"{name} (second file)" for name in theirs.classes)
            groups = Groups("", theirs.codes[rows], names, theirs.colours)
        points = self.picture.second_file / self._unit
        ids = other.adata.obs_names.to_numpy()[rows]
        return Cells(points, groups, 1.2 * self._point_size, 0.95, "diamond", ids)


@query("instant", after=features)
def cell_names(work: Work, data: Input) -> np.ndarray:
    ids = work.need(dataset(data.source)).adata.obs_names.to_numpy()
    return ids[work.need(features(data)).rows]


def is_thumbnail(context: Context, card: Card) -> bool:
    return context.screen.singled_out and card.id != context.focus.id


def axis_titles(view: View, found: Picture, *, always: bool = False) -> list[str]:
    """Only axes that have a meaning are named, with their share of the variance between classes."""
    if not view.entry.offers(Loadings):
        meaningful = view.method == "features" or len(found.axis_names) == 3
        return found.axis_names if always or meaningful else []
    shares = found.extra(Loadings).shares
    return [
        f"{name} ({shares[axis]:.0%})"
        if shares is not None and axis < len(shares) and shares[axis] > 0
        else name
        for name, axis in zip(found.axis_names, view.axes, strict=True)
    ]


def _picture_key(context: Context, card: Card) -> str:
    """Equal for as long as every cell stays where it is drawn."""
    return str(hash((context.views[card.id], context.state.style.split_by)))
