"""Charts with a part for each class or feature: the RS plot, class map, violins and loadings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sciviz_dash.analysis.class_map import ClassMap
from sciviz_dash.analysis.scores import ResidueSimilarity
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.ui.figures import scatter, style
from sciviz_dash.ui.figures.colouring import Groups
from sciviz_dash.ui.figures.style import Figure

_FACET = np.array([1.12, 1.42])


def rs_points(rs: ResidueSimilarity, y: np.ndarray, shape: float) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell lies among the facets, and each facet's corner."""
    classes, facet = np.unique(y[rs.rows], return_inverse=True)
    corners = scatter.facet_corners(len(classes), _FACET, shape)
    scores = np.column_stack([rs.residue, rs.similarity])
    low = _rs_floor(rs)
    return (scores - low) / (1 - low) + corners[facet], corners


def rs_plot(
    rs: ResidueSimilarity, y: np.ndarray, labels: Labels, shape: float, width: int, **options: Any
) -> Figure:
    """A facet for each true class, coloured by the class that each cell's neighbours predict."""
    points, corners = rs_points(rs, y, shape)
    names = tuple(f"predicted {name}" for name in labels.classes)
    traces = scatter.point_traces(
        points, Groups("", rs.predicted, names, labels.colours), **options
    )
    frames = [
        {"type": "rect", "layer": "below", "fillcolor": "#f5f7fa", "line": {"width": 0}}
        | {"x0": x - 0.03, "x1": x + 1.03, "y0": top - 0.04, "y1": top + 1.04}
        for x, top in corners.tolist()
    ]
    room = int(np.clip(width // 5.7 // len(np.unique(corners[:, 0])), 6, 28))
    titles = [
        style.note(x + 0.5, top + 1.02, style.short(labels.classes[code], room), yanchor="bottom")
        | {"font": {"size": 10, "color": style.INK}, "borderpad": 0}
        for code, (x, top) in zip(np.unique(y[rs.rows]), corners.tolist(), strict=True)
    ]
    low = _rs_floor(rs)
    spans = [[corners[:, at].min() - 0.06, corners[:, at].max() + _FACET[at]] for at in (0, 1)]
    return style.figure(
        traces,
        xaxis=style.axis(f"Residue R, {low[0]:g} to 1", **style.HIDDEN_AXIS, range=spans[0]),
        yaxis=style.axis(
            f"S, {low[1]:g} to 1" if shape > 1 else f"Similarity S, {low[1]:g} to 1",
            **style.HIDDEN_AXIS,
            range=spans[1],
        ),
        font={"family": style.FONT, "size": 9, "color": style.MUTED},
        margin={"l": 18, "r": 2, "t": 2, "b": 18},
        shapes=frames,
        annotations=titles,
        dragmode="lasso",
        meta={"lasso": {"do": "lasso_rs"}},
    )


def class_map(found: ClassMap, labels: Labels, pixels: tuple[int, int]) -> Figure:
    """Each circle's area follows its class's variance."""
    widths = np.clip(0.13 * pixels[1], 18, 56) * np.sqrt(
        found.variances / max(found.variances.max(), 1e-12)
    )
    names = [style.text(labels.classes[code]) for code in found.classes]
    circles = {
        "type": "scatter",
        "mode": "markers",
        **scatter.xyz(found.positions),
        "marker": {
            "size": np.maximum(widths, 3).tolist(),
            "color": [labels.colours[code] for code in found.classes],
            "opacity": 0.75,
        },
        "hovertext": [
            f"{n}: variance {v:.3g}" for n, v in zip(names, found.variances, strict=True)
        ],
        "hoverinfo": "text",
    }
    groups = Groups(labels.name, found.classes, labels.classes, labels.colours)
    return scatter.plane(
        [circles], annotations=scatter.class_names(found.positions, groups, pixels)
    )


def violins(title: str, parts: Sequence[tuple[str, str, np.ndarray]]) -> Figure:
    """One violin for each (name, colour, values)."""
    traces = [
        {
            "type": "violin",
            "name": style.text(name),
            "x0": at,
            "y": values.astype(float),
            "line": {"color": colour, "width": 1},
            "meanline": {"visible": True},
            "points": False,
            "spanmode": "hard",
            "width": 0.85,
            "hoverinfo": "name",
        }
        for at, (name, colour, values) in enumerate(parts)
    ]
    ticks = style.named_ticks([style.short(name, 12) for name, _, _ in parts])
    return style.figure(
        traces,
        xaxis=style.axis(**ticks, tickfont={"size": 9}),
        yaxis=style.axis(style.text(title)),
    )


def loading_bars(
    loadings: np.ndarray, names: Sequence[str], axis_names: Sequence[str], top: int
) -> Figure:
    lengths = np.linalg.norm(loadings, axis=1)
    order = np.argsort(-lengths, kind="stable")[: min(top, np.count_nonzero(lengths))]
    width = 0.8 / len(axis_names)
    traces = [
        {
            "type": "bar",
            "name": style.text(name),
            "x": np.arange(len(order)) + (at - (len(axis_names) - 1) / 2) * width,
            "y": loadings[order, at].astype(float),
            "width": width,
            "marker": {"color": colour},
            "customdata": [f"feature:{names[feature]}" for feature in order],
            "hovertext": [style.text(names[feature]) for feature in order],
            "hovertemplate": "%{hovertext}: %{y:.3g}<br>Click to colour by it<extra></extra>",
        }
        for at, (name, colour) in enumerate(
            zip(axis_names, (style.ACCENT, "#9db7ea", style.MUTED), strict=False)
        )
    ]
    ticks = style.named_ticks([style.short(names[feature], 12) for feature in order])
    return style.figure(
        traces,
        xaxis=style.axis(**ticks, tickfont={"size": 10}),
        yaxis=style.axis("Loading", zeroline=True, zerolinecolor=style.FAINT),
        barmode="overlay",
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        meta={"click": {"do": "colour_by"}},
    )


def histogram(values: np.ndarray, cut: float | None, *, log: bool) -> Figure:
    """A small chart of a quality measure, with a line at the filter."""
    values = values[np.isfinite(values)]
    scaled = np.log10(values + 1) if log else values
    counts, edges = np.histogram(scaled, 40)
    bars = {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": np.sqrt(counts)}
    traces = [bars | {"marker": {"color": "#9db7ea"}, "hoverinfo": "skip"}]
    if cut is not None:
        at = float(np.log10(cut + 1) if log else cut)
        traces.append(style.line([at, at], [0, float(np.sqrt(counts.max()))], "#b3261e"))
    marks = np.outer(10 ** np.arange(8), [1] if np.ptp(scaled) > 2.5 else [1, 2, 5]).ravel()
    ticks = {"tickvals": np.log10(marks + 1).tolist(), "ticktext": [f"{m:,}" for m in marks]}
    return style.figure(
        traces,
        xaxis=style.axis(**(ticks if log else {}), tickfont={"size": 9}, showgrid=False),
        yaxis={"visible": False, "fixedrange": True},
        bargap=0.05,
        margin={"l": 4, "r": 4, "t": 2, "b": 16},
        height=64,
    )


def _rs_floor(rs: ResidueSimilarity) -> np.ndarray:
    """Both scores end at 1; all facets start at the same round value below the lowest."""
    return np.minimum(np.floor(10 * np.array([rs.residue.min(), rs.similarity.min()])) / 10, 0.9)
