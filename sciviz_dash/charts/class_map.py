"""The class map: a named disc for each class."""

import numpy as np
from scipy.spatial.distance import pdist

from sciviz_dash.analysis.class_map import ClassMap
from sciviz_dash.charts import placing, scatter
from sciviz_dash.charts.colours import INK, darker
from sciviz_dash.charts.spec import Axis, Chart, Discs, Name, wrapped
from sciviz_dash.dataset.labels import Labels

_FONT = 10
# How much wider than its disc a ring is, outside and inside, in pixels.
_RING = (11, 5)
# Room around the discs for their names, in pixels.
_MARGIN = np.array([45, 16])


def class_map(
    mapped: ClassMap, labels: Labels, pixels: scatter.Pixels, marked: str | None = None
) -> Chart:
    """Draw a named disc for each class, whose area follows the class's variance.

    The class with the id `marked` gets a ring.
    """
    inner = np.maximum(np.array(pixels) - 2 * _MARGIN, 20)
    scale = scatter.units_per_pixel(mapped.positions, (inner[0], inner[1]))
    middle = (mapped.positions.min(axis=0) + mapped.positions.max(axis=0)) / 2
    centres = (mapped.positions - middle) / scale
    diameters = _diameters(centres, mapped.variances, pixels)
    names = [labels.classes[code] for code in mapped.classes]
    colours = [labels.colours[code] for code in mapped.classes]
    hovers = [f"{name}: variance {v:.3g}" for name, v in zip(names, mapped.variances, strict=True)]

    ids = [labels.ids[code] for code in mapped.classes]
    marks = [Discs(mapped.positions, diameters, colours, hovers, ids)]
    if marked in ids:
        at = ids.index(marked)
        sizes = diameters[at] + np.array(_RING)
        marks.insert(0, Discs(mapped.positions[[at, at]], sizes, [INK, "#ffffff"], []))

    reach = np.array(pixels) / 2
    notes = [
        Name(position[None], wrapped(name), darker(colour), _FONT, diameter / 2)
        for position, name, colour, diameter in zip(
            mapped.positions, names, colours, diameters, strict=True
        )
    ]
    low = middle - reach * scale
    high = middle + reach * scale
    chart = Chart(
        marks,
        Axis(ticks=(), span=(low[0], high[0])),
        Axis(ticks=(), span=(low[1], high[1])),
        notes=notes,
        equal_scales=True,
    )
    # Its discs are sized for these pixels, and its caption counts the names that fit.
    return placing.for_screen(chart, pixels)


def _diameters(centres: np.ndarray, variances: np.ndarray, pixels: scatter.Pixels) -> np.ndarray:
    """Size the discs as large as they can be without one covering another, within reason."""
    relative = np.sqrt(variances / max(variances.max(), 1e-12))
    first, second = np.triu_indices(len(centres), 1)
    touching = 2 * pdist(centres) / np.maximum(relative[first] + relative[second], 1e-9)
    largest = np.clip(touching.min(), 14, np.clip(0.13 * pixels[1], 18, 56))
    return np.maximum(largest * relative, 3)
