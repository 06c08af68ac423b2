"""One piece of work on its way into a shared file: which of its cells go, and in what words."""

from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.basis.columns import named_column
from sciviz_dash.charts import raster, scatter
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Chart
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.exports.share.arrays import PackedArrays
from sciviz_dash.exports.share.holdings import Holdings, names_of_samples, without_names
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.landmarks import capped_subset, stratified_subset
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.session.context import Context

MOST_CELLS = 100_000
# Of more cells than that, this part of the room goes to the rare groups first.
_FOR_THE_RARE = 0.2


@dataclass
class Parcel:
    """A context whose results wait, with what may be taken from it and where its arrays go."""

    context: Context
    holdings: Holdings
    arrays: PackedArrays

    @lazy
    def n_cells(self) -> int:
        return len(self.context.need(features(self.context.data)).rows)

    @lazy
    def rows(self) -> np.ndarray:
        """Choose the cells that are drawn: all, or the rare groups and a random part of others."""
        if self.n_cells <= MOST_CELLS:
            return np.arange(self.n_cells)
        context = self.context
        columns = filter(None, map(self.labels_named, self.holdings.columns))
        packed = [context.state.packed_labels, *(labels.packed for labels in columns)]
        groupings = [context.need(class_codes(context.data, own)) for own in packed]
        room = int(_FOR_THE_RARE * MOST_CELLS) // len(groupings)
        rare = np.unique(np.concatenate([capped_subset(codes, room) for codes in groupings]))
        others = np.setdiff1d(np.arange(self.n_cells), rare, assume_unique=True)
        drawn = stratified_subset(groupings[0][others], max(MOST_CELLS - len(rare), 0))
        return np.union1d(rare, others[drawn])

    @property
    def opacity(self) -> float:
        return scatter.point_opacity(len(self.rows), self.context.state.style.opacity)

    def labels_named(self, name: str) -> Labels | None:
        """Give a column or a set of the user's own as labels, or None if it is of numbers."""
        state = self.context.state
        if own := next((own for own in state.own_labels if own.name == name), None):
            return own
        is_of_classes = name in self.context.need(dataset(state.source)).label_columns
        return named_column(self.context.results, state, name) if is_of_classes else None

    def said(self, sentence: str) -> str:
        """Give one of the product's sentences, less any name that is to be left out."""
        return without_names(sentence, self._withheld)

    def figure(self, chart: Chart, pixels: Pixels) -> Json:
        return raster.figure(chart, pixels, self.arrays)

    def of(self, context: Context) -> "Parcel":
        """Go on with other settings of the same cells."""
        return replace(self, context=context)

    @lazy
    def _withheld(self) -> list[str]:
        if self.holdings.sample_names:
            return []
        # A sample may be named after its condition, which Compare shows in any case.
        contrast = self.holdings.contrast
        shown = set(contrast.replicates["condition"]) if contrast else set()
        return [name for name in names_of_samples(self.context) if name not in shown]


def about_subset(n_cells: int) -> str:
    """Say how a file shows more cells than it has room for, or nothing if all fit."""
    if n_cells <= MOST_CELLS:
        return ""
    return (
        f"The plots show {MOST_CELLS:,} of the {n_cells:,} cells, chosen at random. Rare groups "
        "keep more of theirs, so they look commoner than they are. The legend's counts, the "
        "verdicts and the tables are of all the cells."
    )
