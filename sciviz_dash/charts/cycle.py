"""Charts along the cell cycle: trends, genes, and how the phases' scores agree."""

from collections.abc import Mapping
from colorsys import hls_to_rgb

import numpy as np
import pandas as pd

from sciviz_dash.charts.colours import as_hex
from sciviz_dash.charts.spec import Axis, Chart, Heatmap, Line, categories, short

_PSEUDOTIME = "Pseudotime, degrees"


def phase_colours(n_phases: int) -> tuple[str, ...]:
    """Deep hues round the wheel, so that they read as a cycle and not as the classes."""
    hues = (0.75 + np.arange(n_phases) / n_phases) % 1
    # Neighbours also differ in lightness, for those who cannot tell their hues apart.
    shades = [hls_to_rgb(hue, 0.28 + 0.2 * (at % 2), 0.42) for at, hue in enumerate(hues)]
    return tuple(map(as_hex, shades))


def trends(curves: Mapping[str, pd.Series], colours: tuple[str, ...], title: str) -> Chart:
    lines = [
        Line(np.column_stack([curve.index, curve]), colour, 2, name)
        for (name, curve), colour in zip(curves.items(), colours, strict=True)
    ]
    degrees = Axis(_PSEUDOTIME, _round_degrees(lines[0].positions[-1, 0]))
    return Chart(lines, degrees, Axis(title), legend=len(lines) > 1)


def genes(heatmap: pd.DataFrame) -> Chart:
    degrees = heatmap.columns.to_numpy(dtype=float)
    hovers = [[f"{gene} at {angle:.0f}°" for angle in degrees] for gene in heatmap.index]
    ticks = _round_degrees(degrees[-1])
    places = np.interp(ticks, degrees, np.arange(len(degrees))).tolist()
    return Chart(
        [Heatmap(heatmap.to_numpy(), None, np.array(hovers), gaps=False)],
        Axis(_PSEUDOTIME, places, [str(tick) for tick in ticks]),
        categories([short(gene, 12) for gene in heatmap.index], downwards=True),
        small=True,
    )


def correlations(table: pd.DataFrame) -> Chart:
    hovers = [[f"{a} and {b}: r = {table.loc[a, b]:.2f}" for b in table] for a in table]
    squares = Heatmap(table.to_numpy(), np.char.mod("%.2f", table.to_numpy()), np.array(hovers))
    return Chart([squares], categories(list(table)), categories(list(table), downwards=True))


def _round_degrees(last: float) -> range:
    return range(0, round(last) + 10, 90 if last < 800 else 360)
