"""A card's picture, as Explore shows it and as Cell types does."""

from dataclasses import replace

from sciviz_dash.basis import wording
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import UNLISTED
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.looks import BY_LABELS, Colouring, Style
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Box, Cells, Chart
from sciviz_dash.exhibits.card_plot import CardPlot, Showing
from sciviz_dash.exhibits.cells import SKETCHED, axis_titles
from sciviz_dash.exhibits.colourings import class_groups, groups_for
from sciviz_dash.exhibits.loadings import chosen_markers
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries.data import drawn_rows, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import View


class CardPicture(OfCard):
    """The cells as a card draws them.

    `zoom` is the left, right, bottom and top of what is seen; or in 3-D, the place of the eye.
    """

    exhibit: str = "picture"
    colouring: Colouring = BY_LABELS
    style: Style = Style()
    zoom: tuple[float, float, float, float] | tuple[float, float, float] | None = None

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        view = scene.view(self.card)
        fitted = scene.need(picture(view))
        showing = Showing(pixels, printed=True)
        plot = CardPlot(scene, self.card, fitted, self.colouring, self.style, showing)
        lines = [f"{len(scene.need(features(scene.data)).rows):,} cells"]
        lines.append(wording.parameters(wording.as_fitted(view, fitted)))
        if self.card.entry.offers(Elbow):
            lines.append(f"Markers: {', '.join(chosen_markers(scene, self.card))}")
        if any(step.extends_paper for step in (self.card, *self.card.links)):
            lines.append("Extends the published method")
        if isinstance(judged := outcome(lambda: judgement(scene, self.card)), Ready):
            lines.append(judged.value.summary)
        caption = wording.sentences(*lines, *plot.notes())
        return Exhibit(view.title, caption, self._zoomed(plot.chart()), plot.groups)

    def _zoomed(self, chart: Chart) -> Chart:
        match self.zoom:
            case (x, y, z):
                return replace(chart, eye=(x, y, z))
            case (left, right, bottom, top):
                return scatter.cropped(chart, Box(left, bottom, right, top))
        return chart


class ClassPicture(OfCard):
    """A plain picture of the classes, in which the one with the id `marked` stands out."""

    exhibit: str = "class_picture"
    colouring: Colouring = BY_LABELS
    style: Style = Style()
    marked: str | None = None

    def view(self, basis: Basis) -> View:
        """Give the picture's view. No second file is shown, so none is placed for its sake."""
        view = basis.view(self.card)
        return view.but(second_file=None) if self.card.id == UNLISTED else view

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.labels
        view = self.view(scene.basis)
        fitted = scene.need(picture(view))
        points = fitted.coordinates[:, :2]
        groups = groups_for(scene, self.colouring, view)
        classes = class_groups(scene) if groups.span else groups
        marked = None
        if labels and self.marked in labels.ids and not groups.span:
            marked = class_groups(scene).codes == labels.code_of(self.marked)
        sketched = scene.need(drawn_rows(scene.data, scene.basis.packed_labels, SKETCHED))
        bulk = scatter.bulk(points, sketched, classes.at(sketched))
        size = scatter.point_size(len(points), self.style.size)
        opacity = scatter.point_opacity(len(points), self.style.opacity)
        marks = [Cells(points, groups, size, opacity, selected=marked, bulk=bulk)]
        names = (
            scatter.class_names(points[sketched], classes.at(sketched)) if self.style.names else []
        )
        origin = "Drawn with the labels" if view.sees_labels else "Drawn without the labels"
        origin = origin if view.entry.refittable else "From the file"
        caption = wording.sentences(f"{len(points):,} cells", origin, *fitted.notes)
        titled = scatter.plane(marks, names, axis_titles(view, fitted, always=True)[:2])
        bare = scatter.plane(marks, names)
        advice = " ".join(fitted.notes)
        return Exhibit(view.title, caption, titled, groups, advice=advice, on_screen=bare)
