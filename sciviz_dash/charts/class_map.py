"""The class map: a named disc for each class."""

import numpy as np
from scipy.spatial.distance import pdist

from sciviz_dash.analysis.class_map import ClassMap
from sciviz_dash.charts import scatter
from sciviz_dash.charts.colours import darker
from sciviz_dash.charts.spec import Axis, Chart, Discs, Text, wrapped
from sciviz_dash.dataset.labels import Labels

_FONT = 10
# Room around the discs for their names, in pixels.
_MARGIN = np.array([45, 16])
_ANGLES = np.deg2rad([90, 270, 0, 180, 45, 135, 225, 315, 20, 160, 200, 340, 70, 110, 250, 290])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def class_map(found: ClassMap, labels: Labels, pixels: scatter.Pixels) -> Chart:
    """Each disc's area follows its class's variance."""
    inner = np.maximum(np.array(pixels) - 2 * _MARGIN, 20)
    scale = scatter.units_per_pixel(found.positions, (inner[0], inner[1]))
    middle = (found.positions.min(axis=0) + found.positions.max(axis=0)) / 2
    centres = (found.positions - middle) / scale
    diameters = _diameters(centres, found.variances, pixels)
    names = [labels.classes[code] for code in found.classes]
    colours = [labels.colours[code] for code in found.classes]
    hovers = [f"{name}: variance {v:.3g}" for name, v in zip(names, found.variances, strict=True)]

    reach = np.array(pixels) / 2
    taken = np.column_stack([centres, diameters / 2, diameters / 2])
    notes = []
    for at, name in enumerate(map(wrapped, names)):
        size = scatter.half_size(name, _FONT)
        if place := _free_place(centres[at], diameters[at] / 2, size, taken, reach):
            shift, far = place
            taken = np.vstack([taken, [*(centres[at] + shift), *size]])
            x, y = found.positions[at]
            notes.append(Text(x, y, name, darker(colours[at]), _FONT, shift=shift, leader=far))
    low = middle - reach * scale
    high = middle + reach * scale
    return Chart(
        [Discs(found.positions, diameters, colours, hovers)],
        Axis(ticks=(), span=(low[0], high[0])),
        Axis(ticks=(), span=(low[1], high[1])),
        notes=notes,
        equal_scales=True,
    )


def _diameters(centres: np.ndarray, variances: np.ndarray, pixels: scatter.Pixels) -> np.ndarray:
    """As large as they can be without one disc covering another, within reason."""
    relative = np.sqrt(variances / max(variances.max(), 1e-12))
    first, second = np.triu_indices(len(centres), 1)
    touching = 2 * pdist(centres) / np.maximum(relative[first] + relative[second], 1e-9)
    largest = np.clip(touching.min(), 14, np.clip(0.13 * pixels[1], 18, 56))
    return np.maximum(largest * relative, 3)


def _free_place(
    centre: np.ndarray, radius: float, size: np.ndarray, taken: np.ndarray, reach: np.ndarray
) -> tuple[tuple[int, int], bool] | None:
    """The nearest shift at which a name covers nothing, and whether that is far from its disc.

    `taken` has a box in each row: its centre and half its size.
    """
    for gap in range(2, int(reach.max()), 10):
        shifts = np.round(_DIRECTIONS * (size + radius + gap))
        places = centre + shifts
        apart = np.abs(places[:, None] - taken[:, :2]) >= size + taken[:, 2:]
        free = apart.any(axis=2).all(axis=1) & (np.abs(places) + size <= reach).all(axis=1)
        if free.any():
            x, y = shifts[free.argmax()]
            return (int(x), int(y)), gap > 2
    return None
