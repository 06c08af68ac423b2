"""Charts of a panel of markers: its purity and yield, and its gate."""

from collections.abc import Sequence

import numpy as np

from sciviz_dash.analysis.marker_panel.design import Tally, TwoMarkerGate
from sciviz_dash.charts.colours import ACCENT, CARD_COLOURS, INK, Groups
from sciviz_dash.charts.scatter import point_opacity, point_size
from sciviz_dash.charts.spec import Axis, Bars, Box, Cells, Chart, Line, Mark, categories, short

_COLOURS = {"Purity": ACCENT, "Yield": CARD_COLOURS[1]}
_PERCENT = Axis("%", range(0, 101, 25), span=(0, 105))


def by_size(tally: Tally, panels: Sequence[Sequence[str]], size: int) -> Chart:
    """Draw purity and yield against the number of markers. Each point's value is that number."""
    sizes = np.arange(1, len(panels) + 1)
    marks: list[Mark] = []
    for name, shares in _percents(tally).items():
        heights = shares.mean(axis=1)
        hovers = [
            f"{name} {height:.0f}% with {short(', '.join(markers), 80)}"
            for height, markers in zip(heights, panels, strict=True)
        ]
        points = np.column_stack([sizes, heights])
        marks.append(
            Line(points, _COLOURS[name], 1.5, name, dots=6, hovers=hovers, values=sizes.tolist())
        )
    x = Axis("Number of markers", span=(0.5, len(sizes) + 0.5), whole_numbers=True)
    return Chart(marks, x, _PERCENT, boxes=[Box(size - 0.5, 0, size + 0.5, 105)], legend=True)


def by_type(tally: Tally, types: Sequence[str]) -> Chart:
    """Draw a bar for each type's purity, and one for its yield."""
    marks = [
        Bars(
            np.arange(len(types)) + offset,
            heights,
            0.38,
            _COLOURS[name],
            name,
            hovers=[
                f"{own}: {name.lower()} {h:.0f}%" for own, h in zip(types, heights, strict=True)
            ],
        )
        for offset, (name, heights) in zip((-0.2, 0.2), _percents(tally).items(), strict=True)
    ]
    return Chart(marks, categories([short(name) for name in types]), _PERCENT, legend=True)


def gate_plot(gate: TwoMarkerGate, groups: Groups) -> Chart:
    """Draw the cells on a gate's two markers, within and around its outline."""
    n_cells = len(gate.positions)
    cells = Cells(gate.positions, groups, point_size(n_cells), point_opacity(n_cells))
    corners = np.array(gate.outline.corners)
    outline = Line(np.vstack([corners, corners[:1]]), INK, 1.5, on_top=True)
    points = np.vstack([gate.positions.min(axis=0), gate.positions.max(axis=0), corners])
    margins = 0.03 * np.ptp(points, axis=0)
    ends = zip(points.min(axis=0) - margins, points.max(axis=0) + margins, strict=True)
    x, y = (Axis(short(name, 24), span=span) for name, span in zip(gate.markers, ends, strict=True))
    return Chart([cells, outline], x, y)


def _percents(tally: Tally) -> dict[str, np.ndarray]:
    return {"Purity": 100 * np.nan_to_num(tally.purity), "Yield": 100 * tally.yields}
