"""Markers: those of the selection, and those of each class."""

from dataclasses import replace

import numpy as np

from sciviz_dash.analysis.markers import Profiles, between_extremes
from sciviz_dash.basis import wording
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.markers import selection_markers
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import features as feature_charts
from sciviz_dash.charts import profiles as charts
from sciviz_dash.charts.colours import INK, MUTED
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.colourings import class_groups
from sciviz_dash.exhibits.paging import Paged
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries import cell_types
from sciviz_dash.queries.data import feature_values, features, selected

MOST_PLOTTED = 60
# As many names as can be read side by side in a journal's column.
_USUALLY_PLOTTED = 32
_MOST_FOR_A_CLASS = 8
_MOST_VIOLINS = 16
_CLASSES_ON_A_PAGE = 30


class SelectionMarker(Subject):
    """One `feature` in the selected cells, and in the rest of each class.

    Without one, it is the selection's best marker against all others, or the class id `versus`.
    """

    exhibit: str = "selection_marker"
    feature: str | None = None
    versus: str | None = None

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        ranked = selection_markers(scene, self.versus).index
        name = self.feature if self.feature and self.feature in ranked else ranked[0]
        values = scene.need(feature_values(scene.data, name))
        chosen = scene.need(selected(scene.data, scene.basis.selection))
        assert chosen is not None
        others = values[~chosen]
        groups = class_groups(scene).at(np.flatnonzero(~chosen))
        layers = sorted(groups.layers(), key=lambda layer: layer[0])
        parts = [(groups.name(code), groups.colour(code), others[cells]) for code, cells in layers]
        if scene.basis.labels is None or len(parts) > _MOST_VIOLINS:
            parts = [("Others", MUTED, others)]
        chart = feature_charts.violins(name, [("Selected", INK, values[chosen]), *parts])
        return Exhibit("Markers", "", chart)


class ClassMarkers(Paged):
    """These `genes` in each class, or else each class's top markers: a dot plot, or a heatmap."""

    exhibit: str = "class_markers"
    genes: tuple[str, ...] = ()

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.required_labels()
        profiles = scene.need(cell_types.profiles(scene.data, labels.packed))
        listed = scene.need(cell_types.feature_columns(scene.data, self.genes))
        listed = listed[listed >= 0]
        page = self.page_of(len(profiles.codes), _CLASSES_ON_A_PAGE)
        title, columns = _plotted(listed, profiles, page.rows, labels.noun)
        if not len(columns):
            noun = scene.basis.recipe.noun
            raise UserError(f"No {noun} sets any {labels.noun} apart. Paste a list to plot it.")
        names = list(scene.need(features(scene.data)).expression.names[columns])
        classes = [labels.classes[code] for code in profiles.codes]
        # What a small laptop has room for.
        pitch = float(np.clip(min(800 / len(columns), 190 / (len(page.rows) + 1.5)), 11, 20))
        if is_dotted(scene.basis):
            mean = profiles.mean[:, columns]
            detected = profiles.detected[:, columns]
            chart = charts.dot_plot(classes, names, mean, detected, pitch, page.rows)
            caption = (
                "A larger dot means that more of the cells express the gene. "
                f"Colour is its mean level, relative to the {labels.noun} that has most."
            )
        else:
            wanted = tuple(columns.tolist())
            medians = scene.need(cell_types.medians(scene.data, labels.packed, wanted))
            shown = [classes[row] for row in page.rows]
            levels = between_extremes(medians)[page.rows]
            chart = charts.median_heatmap(shown, names, medians[page.rows], levels, pitch)
            caption = (
                f"Colour is the marker's median, from its lowest {labels.noun} to its highest."
            )
        cut = ""
        if len(listed) > MOST_PLOTTED:
            cut = f"The first {MOST_PLOTTED} of {len(listed):,} are plotted."
        exhibit = charts.for_paper(page.titled(title), wording.sentences(caption, cut), chart)
        return replace(exhibit, advice=cut, on_screen=chart, pages=page.titles)


def is_dotted(basis: Basis) -> bool:
    """Say whether features are often not detected at all, so that a dot plot suits them."""
    return basis.recipe.of_genes or basis.recipe.kind == "peaks"


def _plotted(
    listed: np.ndarray, profiles: Profiles, rows: np.ndarray, noun: str
) -> tuple[str, np.ndarray]:
    """Give a title, and the columns to plot: those `listed`, or else the best for these `rows`."""
    if len(listed):
        return f"Markers by {noun}", listed[:MOST_PLOTTED]
    if profiles.mean.shape[1] <= MOST_PLOTTED:
        # A whole panel, in the order of the classes that have most of each marker.
        order = np.lexsort((-profiles.effect.max(axis=0), profiles.mean.argmax(axis=0)))
        return f"Markers by {noun}", order
    each = int(np.clip(_USUALLY_PLOTTED // len(rows), 1, _MOST_FOR_A_CLASS))
    chosen: list[int] = []
    for row in rows:
        ranked = profiles.ranked[row]
        # A marker that several classes share goes with the one that has most of it.
        own = ranked[profiles.mean[:, ranked].argmax(axis=0) == row]
        chosen += own[:each].tolist()
    return f"Top markers of each {noun}", np.array(chosen, dtype=int)
