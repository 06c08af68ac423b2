"""Measures of quality by class: a band for each measure, and a row for each class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import INK
from sciviz_dash.charts.spec import Axis, Chart, Discs, Line, Mark, Text, categories, short

# Each band is one unit wide. The medians are written in the gap after it.
_BAND_PITCH = 1.8
_TITLE_ROW = -1.1


@dataclass(frozen=True)
class Band:
    """One measure. `spans` has a row for each class: its low end, its median and its high end.

    `usual` is the median of all cells, and `limits` are the values at the two ends of the band.
    """

    title: str
    spans: np.ndarray
    usual: float
    limits: tuple[float, float]
    is_count: bool

    def places(self, values: np.ndarray) -> np.ndarray:
        """Give places from 0 to 1 along the band. Counts are on a log scale."""
        scale = np.log1p if self.is_count else np.asarray
        low, high = scale(self.limits)
        return (scale(values) - low) / max(high - low, 1e-9)

    def text(self, value: float) -> str:
        return f"{value:,.0f}" if self.is_count else f"{value:.1f}"


def class_quality(bands: Sequence[Band], classes: Sequence[str], colours: Sequence[str]) -> Chart:
    """Draw a dot at each class's median, on a line over most of its cells."""
    rows = np.arange(len(classes))
    last = len(classes) - 0.5
    marks: list[Mark] = []
    notes = []
    for number, band in enumerate(bands):
        left = number * _BAND_PITCH
        low, middle, high = (np.column_stack([x, rows]) for x in left + band.places(band.spans).T)
        usual = left + float(band.places(np.array(band.usual)))
        medians = [band.text(median) for median in band.spans[:, 1]]
        hovers = [
            f"{name}\n{band.title}: median {band.text(median)}, "
            f"mostly {band.text(least)} to {band.text(most)}"
            for name, (least, median, most) in zip(classes, band.spans, strict=True)
        ]
        marks.append(Line(np.array([(usual, -0.5), (usual, last)]), INK, 0.7, dotted=True))
        marks.append(replace(scatter.edges(low, high), width=1.5))
        marks.append(Discs(middle, np.full(len(rows), 9.0), colours, hovers))
        notes.append(Text(left + 0.6, _TITLE_ROW, band.title, INK, 11))
        notes += [Text(left + 1.1, row, words, across="left") for row, words in enumerate(medians)]
    x = Axis(ticks=(), span=(-0.08, len(bands) * _BAND_PITCH - 0.08))
    y = replace(categories([short(name, 26) for name in classes]), span=(last, _TITLE_ROW - 0.7))
    return Chart(marks, x, y, notes=notes)
