"""The quality of each class's cells."""

import numpy as np

from sciviz_dash.basis import wording
from sciviz_dash.basis.class_quality import measures_by_class
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts.class_quality import Band, class_quality
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.paging import Paged
from sciviz_dash.steps.limits import TITLES

_CLASSES_ON_A_PAGE = 30
_QUANTILES = [0.1, 0.5, 0.9]


class ClassQuality(Paged):
    """The counts, genes and mitochondrial share of each class."""

    exhibit: str = "class_quality"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.required_labels()
        measures = measures_by_class(scene).dropna()
        if measures.empty:
            raise UserError("Quality is measured on raw counts of genes, which these cells lack.")
        quantiles = measures.groupby(level=0).quantile(np.array(_QUANTILES))
        codes = quantiles.index.unique(0)
        page = self.page_of(len(codes), _CLASSES_ON_A_PAGE)
        bands = []
        for title, own in quantiles.items():
            spans = own.to_numpy().reshape(len(codes), -1)
            usual = float(measures[title].median())
            is_count = title != TITLES["max_mito"]
            bands.append(Band(title, spans[page.rows], usual, (own.min(), own.max()), is_count))
        names = [labels.classes[code] for code in codes[page.rows]]
        colours = [labels.colours[code] for code in codes[page.rows]]
        caption = wording.sentences(
            f"Each {labels.noun}'s median, on a line over the middle 80% of its cells",
            "The dotted line is the median of all",
            "Counts and genes are on log scales",
        )
        chart = class_quality(bands, names, colours)
        return Exhibit(page.titled(f"Quality by {labels.noun}"), caption, chart, pages=page.titles)
