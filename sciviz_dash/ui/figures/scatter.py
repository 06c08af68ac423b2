"""The picture itself: cells as points, with class names and optional overlays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sciviz_dash.ui.figures import style
from sciviz_dash.ui.figures.colouring import Groups
from sciviz_dash.ui.figures.style import Figure

Trace = dict[str, Any]
_MOST_NAMED = 30
_DIMMED = 0.1


def point_size(n: int, scale: float = 1) -> float:
    return round(scale * float(np.clip(11 - 2.2 * np.log10(max(n, 1)), 1.8, 7)), 1)


def xyz(points: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", np.asarray(points, dtype=np.float32).T, strict=False))


def point_traces(
    points: np.ndarray,
    groups: Groups,
    *,
    kind: str = "scatter",
    cell_names: np.ndarray | None = None,
    selected: np.ndarray | None = None,
    **marker: Any,
) -> list[Trace]:
    """A trace for each colour. 3-D traces cannot mark points, so a selection splits them."""
    marker = {"size": point_size(len(points)), "opacity": 0.8} | marker
    # Overlapping points add up to full strength, so classes also lose their colour.
    unselected = {"opacity": _DIMMED} if groups.span else {"opacity": 0.35, "color": "#ccd1da"}
    traces = []
    for code, cells in groups.layers():
        name = style.text(groups.name(code))
        parts = [(cells, marker)]
        if selected is not None and kind == "scatter3d":
            dimmed = marker | {"opacity": _DIMMED}
            parts = [(cells[~selected[cells]], dimmed), (cells[selected[cells]], marker)]
        for part, look in parts:
            trace: Trace = {"type": kind, "mode": "markers", "name": name, **xyz(points[part])}
            trace["marker"] = {"color": groups.colour(code)} | look
            trace["hovertemplate"] = f"{name}<extra></extra>"
            if cell_names is not None:
                trace["text"] = cell_names[part]
                trace["hovertemplate"] = f"<b>%{{text}}</b><br>{name}<extra></extra>"
            if kind != "scatter3d":
                trace["selectedpoints"] = None if selected is None else selected[part].nonzero()[0]
                trace["unselected"] = {"marker": unselected}
            traces.append(trace)
    return traces


def plane(
    traces: list[Trace], axis_names: Sequence[str] = (), *, ticks: bool = False, **layout: Any
) -> Figure:
    """Equal scales and no ticks, since distances are the point; or ticks, for two features."""
    titles = [{"text": style.text(name), "standoff": 2} for name in axis_names] or [{}] * 3
    if any(trace["type"] == "scatter3d" for trace in traces):
        axes = {
            f"{name}axis": {"title": {"text": title.get("text")}, "showticklabels": False}
            for name, title in zip("xyz", titles, strict=True)
        }
        scene = {
            "camera": {"eye": dict.fromkeys("xyz", 1.5)},
            "aspectmode": "data",
            "dragmode": "orbit",
            **axes,
        }
        return style.figure(traces, **layout | {"scene": scene, "dragmode": "orbit"})
    look = (style.axis(fixedrange=False) if ticks else style.HIDDEN_AXIS) | {"type": "linear"}
    xaxis, yaxis = ({**look, "title": title | {"font": {"size": 10}}} for title in titles[:2])
    if not ticks:
        yaxis["scaleanchor"] = "x"
    edge = 18 if axis_names else 4
    margin = {"l": edge, "r": 4, "t": 4, "b": edge}
    return style.figure(traces, xaxis=xaxis, yaxis=yaxis, margin=margin, **layout)


def class_names(
    points: np.ndarray, groups: Groups, pixels: tuple[int, int], font: int = 10
) -> list[dict[str, Any]]:
    """A name on each class, or beside one so tight that its name would hide it.

    A name that finds no free place stays away; the legend still has it.
    """
    if groups.span or not groups.title:
        return []
    per_pixel = max(np.maximum(np.ptp(points[:, :2], axis=0), 1e-9) / pixels)
    # Boxes as centre and half-size, in pixels. Tight classes are obstacles to every name.
    classes, taken = [], []
    for code, cells in [layer for layer in groups.layers() if layer[0] >= 0][:_MOST_NAMED]:
        low, centre, high = np.quantile(points[cells, :2] / per_pixel, [0.1, 0.5, 0.9], axis=0)
        half = (high - low) / 2 + 3
        classes.append((code, centre, half))
        taken += [(centre, half)] * bool(half.max() < 1.4 * font)
    notes = []
    backing = {"bgcolor": "rgba(255,255,255,0.78)", "borderpad": 0}
    for code, centre, half in classes:
        size = np.array([0.3 * font * min(len(groups.names[code]), 18) + 1, 0.65 * font])
        step = size + np.minimum(half, 1.4 * font) + 1
        for shift in step * np.array([(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]):
            if all((np.abs(centre + shift - at) > size + reach).any() for at, reach in taken):
                taken.append((centre + shift, size))
                x, y = centre * per_pixel
                moved = {"xshift": round(shift[0]), "yshift": round(shift[1])}
                look = {"size": font, "color": style.darker(groups.colour(code))}
                words = style.short(groups.names[code])
                notes.append(style.note(x, y, words, font=look, **moved, **backing))
                break
    return notes


def centroid_path(points: np.ndarray, groups: Groups) -> Trace:
    """The class means joined in the classes' order."""
    means = [
        points[groups.codes == code].mean(axis=0)
        for code in np.unique(groups.codes[groups.codes >= 0])
    ]
    marker = {"size": 8, "color": style.INK}
    x, y = np.array(means).T[:2]
    path = style.line(x, y, style.INK, 2, mode="lines+markers", marker=marker)
    return path | {"name": "Class centres"}


def loading_arrows(
    points: np.ndarray, loadings: np.ndarray, names: Sequence[str], top: int = 8
) -> list[dict[str, Any]]:
    """The longest loadings as arrows from the middle, scaled to fit among the cells."""
    lengths = np.linalg.norm(loadings[:, :2], axis=1)
    middle = points[:, :2].mean(axis=0)
    reach = np.quantile(np.linalg.norm(points[:, :2] - middle, axis=1), 0.9)
    notes = []
    for feature in np.argsort(-lengths)[: min(top, np.sum(lengths > lengths.max() / 5))]:
        x, y = middle + reach * loadings[feature, :2] / lengths.max()
        tail = {"ax": float(middle[0]), "ay": float(middle[1]), "axref": "x", "ayref": "y"}
        arrow = {"showarrow": True, "arrowhead": 2, "arrowwidth": 1.2, "arrowcolor": style.INK}
        anchor = "left" if x > middle[0] else "right"
        notes.append(style.note(x, y, "", **arrow, **tail))
        notes.append(
            style.note(
                x,
                y,
                style.short(names[feature]),
                xanchor=anchor,
                font={"color": style.INK},
                bgcolor="rgba(255,255,255,0.78)",
            )
        )
    return notes


def facet_corners(n_facets: int, size: np.ndarray, shape: float = 2) -> np.ndarray:
    """Offsets that lay out copies of a plot in rows, in a grid about `shape` times wider than tall.

    One pair of axes for all facets draws far faster than subplots, and keeps a lasso simple.
    """
    columns = int(np.clip(np.ceil(np.sqrt(n_facets * shape * size[1] / size[0])), 1, n_facets))
    columns = int(np.ceil(n_facets / np.ceil(n_facets / columns)))
    rows, across = np.divmod(np.arange(n_facets), columns)
    return np.column_stack([across, -rows]) * size


def inside(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """A mask of the points within a polygon."""
    from matplotlib.path import Path

    near = ((points >= polygon.min(axis=0)) & (points <= polygon.max(axis=0))).all(axis=1)
    near[near] = Path(polygon).contains_points(points[near])
    return near
