"""A card's plot: which cells are drawn, where, and in what colours."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sciviz_dash.analysis.islands import denied_classes
from sciviz_dash.charts import colours, scatter
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.spec import Arrow, Axis, Cells, Chart, Mark, Text, short
from sciviz_dash.errors import UserError
from sciviz_dash.exports.reports import about_batches
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.extras import Loadings
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.queries.data import (
    class_codes,
    column,
    dataset,
    drawn_rows,
    features,
    projected,
    selected,
)
from sciviz_dash.queries.findings import islands
from sciviz_dash.queries.pictures import Picture, picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import View
from sciviz_dash.session import edits
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands.navigation import zoom
from sciviz_dash.session.commands.selecting import select
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Card
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.web.explore.colourings import groups_for

Outline = tuple[tuple[float, float], ...]
DRAWN_AT_REST = 30_000
DRAWN_IN_A_DRAG = 10_000
MAX_FACETS = 16
RINGS = "Ringed classes look separate, but fail the test."
_PRINTED = (290, 270)


@command("work")
def lasso(turn: Turn, card_id: int, drawn_on: str, outline: Outline) -> None:
    """Every cell inside, whether or not it is drawn."""
    card = turn.state.card(card_id)
    require_same_picture(drawn_on, _picture_key(turn, card))
    plot = CardPlot(turn, card, turn.need(picture(turn.views[card_id])))
    select(turn, edits.over_file(turn, turn.state, scatter.inside(plot.points(), outline)))


def require_same_picture(drawn_on: str, now: str) -> None:
    if drawn_on != now:
        raise UserError("The picture changed under that lasso, so please draw it again.")


@dataclass
class CardPlot:
    """`limit` is the most cells to draw; an export has none."""

    context: Context
    card: Card
    picture: Picture
    limit: int | None = DRAWN_AT_REST
    dragged: bool = False

    def chart(self) -> Chart:
        context = self.context
        points = self.points(self.rows)
        groups = self.groups.at(self.rows)
        chosen = context.need(selected(context.data, context.state.selection))
        with_second = self.picture.second_file is not None
        cells = Cells(
            points,
            groups,
            self._point_size,
            context.state.style.opacity * (0.35 if with_second else 1),
            names=None if self.dragged and self._partial else cell_names(context, self.rows),
            selected=None if chosen is None else chosen[self.rows],
        )
        marks: list[Mark] = [cells]
        if with_second and not self._facets:
            marks.append(self._second_file())
        if self.card.path and self._flat and not self._facets:
            marks += (
                [scatter.centre_path(points, self._classes)] if self._classes.max() >= 0 else []
            )
        titles = axis_titles(self._view, self.picture, always=self.limit is None)
        chart = scatter.plane(marks, self._words(points, groups), titles)
        if self._measured:
            chart = replace(chart, x=Axis(titles[0]), y=Axis(titles[1]), equal_scales=False)
        key = _picture_key(context, self.card)
        zooming = with_blank(partial(zoom, self.card.id, self._frame))
        return replace(
            chart,
            boxes=scatter.rings(points, self._classes, self.denied_islands),
            frame=self._frame,
            on_lasso=with_blank(partial(lasso, self.card.id, key)),
            on_zoom=zooming if self._partial else None,
        )

    def notes(self) -> list[str]:
        notes = [RINGS] if self.denied_islands else []
        if (second := self.picture.second_file) is not None:
            if self._facets:
                notes.append("The second file is hidden while the plot is split.")
            elif self.limit and len(second) > self.limit:
                notes.append(f"◆ second file, {self.limit:,} of {len(second):,} drawn.")
            else:
                notes.append("◆ second file.")
        if self.card.colouring:
            span = self.groups.span
            scale = f" ({span[0]:.3g} light to {span[1]:.3g} dark)" if span else ""
            notes.append(f"Coloured by {self.groups.title}{scale}.")
        if self._partial:
            count = f"{len(self.rows):,} of {len(self.picture.coordinates):,}"
            notes.append(f"Drawing {count} cells; zoom in for more.")
        notes += filter(None, [about_batches(self.context, self.context.state, self._view)])
        return [*notes, *self.picture.notes]

    def points(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Where these cells lie on screen."""
        points = self.picture.coordinates[rows] / np.float32(self._unit)
        return points + self._facet_corners[self._facets.codes[rows]] if self._facets else points

    @lazy
    def groups(self) -> Groups:
        return groups_for(self.context, self.card.colouring or self.context.state.colouring)

    @lazy
    def rows(self) -> np.ndarray:
        """All the cells, or a stratified overview that is filled in where the user has zoomed."""
        if self.limit is None or not self._partial:
            return np.arange(len(self.picture.coordinates))
        here = (self.card.id, self._frame)
        boxes = [z.box for z in self.context.screen.zooms if (z.card, z.frame) == here]
        if not boxes or self.dragged or not self._flat:
            return self._overview(self.limit)
        [(left, right, bottom, top)] = boxes
        x, y = self.points().T
        within = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        codes = self.context.need(class_codes(self.context.data, self.context.state.packed_labels))
        within = within[stratified_sample(codes[within], self.limit)]
        return np.union1d(within, self._overview(2000))

    @lazy
    def denied_islands(self) -> set[int]:
        """Classes that look separate here but fail the test, once that is known."""
        labels = self.context.state.labels
        if labels is None or self.dragged or self._facets or not self._flat:
            return set()
        evidence = self.context.get(self.context.state.evidence_on(self.card))
        if not isinstance(evidence, Ready) or not (denied := denied_classes(evidence.value)):
            return set()
        found = self.context.get(islands(self._view, labels.packed))
        drawn = set(np.unique(self._classes).tolist())
        return denied & found.value & drawn if isinstance(found, Ready) else set()

    @lazy
    def _classes(self) -> np.ndarray:
        """Of the cells that are drawn."""
        context = self.context
        return context.need(class_codes(context.data, context.state.packed_labels))[self.rows]

    @property
    def _view(self) -> View:
        return self.context.views[self.card.id]

    @property
    def _flat(self) -> bool:
        return self.picture.coordinates.shape[1] == 2

    @property
    def _partial(self) -> bool:
        return self.limit is not None and len(self.picture.coordinates) > self.limit

    @property
    def _measured(self) -> bool:
        """Whether the axes are features, whose values mean something."""
        return self.card.method == "features"

    @property
    def _roomy(self) -> bool:
        return self.context.screen.enlarged or len(self.context.state.cards) <= 2

    @lazy
    def _frame(self) -> str:
        view = self._view
        return str(hash((view.data, view.method, view.axes, self.context.state.style.split_by)))

    def _overview(self, limit: int) -> np.ndarray:
        context = self.context
        return context.need(drawn_rows(context.data, context.state.packed_labels, limit))

    @lazy
    def _unit(self) -> float:
        """Embeddings are drawn at unit spread, so that a zoom outlives a change of scale."""
        if self._measured:
            return 1.0
        sample = self.picture.coordinates[self._overview(DRAWN_IN_A_DRAG)]
        return float(np.sqrt(sample.var(axis=0, dtype=float).sum())) or 1.0

    @property
    def _point_size(self) -> float:
        scale = self.context.state.style.size * (1.2 if self._roomy else 0.9)
        scale *= 1.4 if self.context.screen.presenting else 1
        scale *= 1 if self._flat else 0.6
        return scatter.point_size(len(self.picture.coordinates), scale)

    @lazy
    def _facets(self) -> Groups | None:
        state = self.context.state
        if state.style.split_by is None or not self._flat:
            return None
        classes = self.context.need(column(state.source, state.style.split_by))
        return colours.by_labels(classes, self.context.need(features(self.context.data)).rows)

    @lazy
    def _facet_corners(self) -> np.ndarray:
        assert self._facets
        n_facets = len(self._facets.names) + bool(self._facets.codes.min() < 0)
        size = np.maximum(np.ptp(self.picture.coordinates, axis=0) / self._unit, 1e-6)
        return scatter.facet_corners(n_facets, size * (1.1, 1.25))

    def _words(self, points: np.ndarray, groups: Groups) -> list[Text | Arrow]:
        """The facets' titles, or arrows for the loadings, or the classes' names."""
        context = self.context
        if facets := self._facets:
            across, up = self.picture.coordinates.T / self._unit
            top = np.array([(across.min() + across.max()) / 2, up.max()])
            return [
                Text(x, y, short(facets.name(code)), INK, 11, above=True)
                for code in np.unique(facets.codes[self.rows])
                for x, y in [top + self._facet_corners[code]]
            ]
        if not self._flat:
            return []
        if self.card.arrows and self.card.entry.offers(Loadings):
            weights = self.picture.extra(Loadings).weights[:, list(self.card.axes)]
            names = context.need(features(context.data)).names
            return scatter.loading_arrows(points, weights, names)
        if not context.state.style.names:
            return []
        position = context.state.cards.index(self.card)
        pixels = _PRINTED if self.limit is None else pixels_of(context, f"plot-{position}")
        font = (13 if context.screen.presenting else 10) + int(self._roomy)
        return [*scatter.class_names(points, groups, pixels, font)]

    def _second_file(self) -> Cells:
        """In the first file's colours, where it has a class of the same name."""
        context = self.context
        source = context.state.second_file
        labels = context.state.labels
        assert source and self.picture.second_file is not None
        other = context.need(dataset(source))
        rows = context.need(projected(context.data, source)).rows
        groups = Groups("", np.zeros(len(rows), dtype=int), ("Second file",), (INK,))
        if labels and labels.column in other.label_columns:
            theirs = context.need(column(source, labels.column))
            known = dict(zip(labels.classes, labels.colours, strict=True))
            names = tuple(f"{name} (second file)" for name in theirs.classes)
            matched = tuple(known.get(name, INK) for name in theirs.classes)
            groups = Groups("", theirs.codes[rows], names, matched)
        drawn = stratified_sample(groups.codes, self.limit or len(rows))
        points = self.picture.second_file[drawn] / self._unit
        ids = other.adata.obs_names.to_numpy()[rows[drawn]]
        return Cells(points, groups.at(drawn), 1.2 * self._point_size, 0.95, "diamond", ids)


def cell_names(context: Context, rows: np.ndarray) -> np.ndarray:
    ids = context.need(dataset(context.state.source)).adata.obs_names.to_numpy()
    return ids[context.need(features(context.data)).rows[rows]]


def pixels_of(context: Context, graph: str) -> scatter.Pixels:
    """About how much of a graph on the page its points cover, for spacing names."""
    width, height = dict(context.screen.plot_sizes).get(graph, (400, 200))
    return max(int(0.88 * width) - 20, 50), max(int(0.88 * height) - 20, 50)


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
