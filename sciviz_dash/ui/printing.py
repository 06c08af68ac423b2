"""The app's figures redrawn by Matplotlib, as true vectors: WebGL would export a bitmap."""

import html
import re
import textwrap
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from sciviz_dash.ui.figures import style
from sciviz_dash.ui.figures.colouring import Groups

if TYPE_CHECKING:
    from sciviz_dash.ui.sheets import Exhibit

_POINTS_PER_PIXEL = 0.6
_KEY_INCHES = 1.25
# Editable text in both formats, and no reading of users' dollar signs as mathematics.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 7,
}
# Matplotlib's settings belong to the whole process.
_one_at_a_time = threading.Lock()


def save(exhibits: Sequence["Exhibit"], path: Path, kind: str) -> None:
    if kind not in ("svg", "pdf", "png"):
        raise ValueError("A figure can be SVG, PDF, PNG or HTML.")
    columns = min(len(exhibits), 2)
    rows = -(-len(exhibits) // columns)
    keyed = {e.groups.title: e.groups for e in exhibits if e.groups and e.groups.title}
    # A journal's two columns are 183 mm wide.
    width, height = (7.2, 3) if columns > 1 else (4.8, 3.6)
    captions = [
        [line for part in exhibit.caption.split("\n") for line in textwrap.wrap(part, 60)]
        for exhibit in exhibits
    ]
    depth = max(map(len, captions))
    with _one_at_a_time, matplotlib.rc_context(_SETTINGS):
        sheet = Figure(figsize=(width, (height + 0.1 * depth) * rows), layout="constrained")
        plots: Any = sheet
        keys = None
        if keyed:
            plots, keys = plots.subfigures(1, 2, width_ratios=[width - _KEY_INCHES, _KEY_INCHES])
        frames = np.ravel(plots.subfigures(rows, columns))
        for letter, exhibit, lines, frame in zip("abcd", exhibits, captions, frames, strict=False):
            title = f"{letter}  {exhibit.title}" if len(exhibits) > 1 else exhibit.title
            frame.suptitle(title, x=0.02, ha="left", fontsize=9, fontweight="bold")
            # Captions of one depth give plots of one size.
            caption = "\n".join(lines + [" "] * (depth - len(lines)))
            axes = _draw(frame, exhibit.figure)
            axes.set_title(caption, loc="left", fontsize=5.5, color=style.MUTED)
        if keys:
            for groups, frame in zip(
                keyed.values(), np.ravel(keys.subfigures(len(keyed))), strict=True
            ):
                _legend(frame, groups)
        sheet.savefig(path, format=kind, dpi=600, bbox_inches="tight")


def _draw(frame: Any, figure: style.Figure) -> Any:
    """Draw each pair of axes, one above the other, and return the first."""
    layout, traces = figure["layout"], figure["data"]
    if "scene" in layout:
        space = frame.add_subplot(projection="3d")
        for trace in traces:
            _scatter(space, trace)
        for name in "xyz":
            label = _plain(layout["scene"][f"{name}axis"]["title"]["text"] or "")
            space.set(**{f"{name}label": label, f"{name}ticklabels": []})
        space.set_aspect("equal")
        return space
    suffixes = ["", "2"] if "xaxis2" in layout else [""]
    pairs = np.ravel(frame.subplots(len(suffixes)))
    for suffix, axes in zip(suffixes, pairs, strict=True):
        for trace in traces:
            if trace.get("xaxis", "x") == f"x{suffix}":
                _DRAWERS[trace["type"]](axes, trace)
        _dress(axes, layout[f"xaxis{suffix}"], layout[f"yaxis{suffix}"])
    for box in layout.get("shapes", ()):
        size = (box["x1"] - box["x0"], box["y1"] - box["y0"])
        pairs[0].add_patch(
            Rectangle((box["x0"], box["y0"]), *size, color=box["fillcolor"], zorder=0)
        )
    for note in layout.get("annotations", ()):
        _annotate(pairs[0], note)
    if layout["showlegend"]:
        pairs[0].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return pairs[0]


def _scatter(axes: Any, trace: dict[str, Any]) -> None:
    points = [np.asarray(trace[name], dtype=float) for name in "xyz" if name in trace]
    marker, label = trace.get("marker", {}), _plain(trace.get("name", ""))
    if "lines" in trace["mode"]:
        line = trace["line"]
        dashes = ":" if line["dash"] == "dot" else "-"
        width = line["width"] * _POINTS_PER_PIXEL
        axes.plot(*points, dashes, color=line["color"], linewidth=width, label=label, zorder=1)
    if "markers" not in trace["mode"] or not len(points[0]):
        return
    alpha = marker.get("opacity", 1)
    if trace.get("selectedpoints") is not None:
        alpha = np.full(len(points[0]), trace["unselected"]["marker"]["opacity"])
        alpha[trace["selectedpoints"]] = 1
    hollow = marker.get("symbol") == "circle-open"
    axes.scatter(
        *points,
        s=(np.asarray(marker["size"]) * _POINTS_PER_PIXEL) ** 2,
        marker="D" if marker.get("symbol") == "diamond" else "o",
        facecolors="none" if hollow else marker["color"],
        edgecolors=marker["color"] if hollow else "none",
        alpha=alpha,
    )


def _bar(axes: Any, trace: dict[str, Any]) -> None:
    marker, label = trace["marker"], _plain(trace["name"])
    bars = axes.bar(trace["x"], trace["y"], trace["width"], color=marker["color"], label=label)
    for bar, shape in zip(bars, marker.get("pattern", {}).get("shape", ()), strict=False):
        bar.set(hatch=shape * 6, edgecolor="white", linewidth=0)


def _heatmap(axes: Any, trace: dict[str, Any]) -> None:
    z = trace["z"]
    colours = LinearSegmentedColormap.from_list("", trace["colorscale"])
    axes.pcolormesh(np.arange(z.shape[1]), np.arange(z.shape[0]), z, cmap=colours)
    for row, column in np.ndindex(z.shape) if trace["texttemplate"] else ():
        words = trace["text"][row][column] if "text" in trace else f"{z[row, column]:.2f}"
        axes.text(column, row, words, ha="center", va="center", fontsize=6)


def _violin(axes: Any, trace: dict[str, Any]) -> None:
    values, at, colour = trace["y"], trace["x0"], trace["line"]["color"]
    if np.ptp(values):
        [body] = axes.violinplot(values, [at], widths=trace["width"], showextrema=False)["bodies"]
        body.set(color=colour, alpha=0.6)
    axes.hlines(values.mean(), at - 0.2, at + 0.2, color=colour)


_DRAWERS = {
    "scatter": _scatter,
    "scattergl": _scatter,
    "bar": _bar,
    "heatmap": _heatmap,
    "violin": _violin,
}


def _dress(axes: Any, xaxis: dict[str, Any], yaxis: dict[str, Any]) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    for name, settings in (("x", xaxis), ("y", yaxis)):
        axis = getattr(axes, f"{name}axis")
        axis.set_label_text(_plain(settings.get("title", {}).get("text", "")))
        if not settings.get("showticklabels", True):
            axis.set_ticks([])
        elif "ticktext" in settings:
            slanted = {"rotation": 45, "ha": "right"} if name == "x" else {}
            axis.set_ticks(settings["tickvals"], list(map(_plain, settings["ticktext"])), **slanted)
        if "range" in settings:
            axes.set(**{f"{name}lim": settings["range"]})
    if yaxis.get("autorange") == "reversed":
        axes.invert_yaxis()
    if "scaleanchor" in yaxis:
        axes.set_aspect("equal", adjustable="datalim")


def _annotate(axes: Any, note: dict[str, Any]) -> None:
    at = (note["x"], note["y"])
    if note["showarrow"]:
        arrow = {"arrowstyle": "->", "color": style.INK, "linewidth": 0.7}
        axes.annotate("", at, (note["ax"], note["ay"]), arrowprops=arrow)
        return
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
    axes.annotate(
        _plain(note["text"]),
        at,
        tuple(note.get(shift, 0) * _POINTS_PER_PIXEL for shift in ("xshift", "yshift")),
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "center"),
        rotation=-note.get("textangle", 0),
        fontsize=6,
        color=note.get("font", {}).get("color", style.INK),
        bbox=backing if "bgcolor" in note else None,
    )


def _legend(frame: Any, groups: Groups) -> None:
    axes = frame.add_subplot()
    axes.set_axis_off()
    if groups.span:
        scale = ScalarMappable(Normalize(*groups.span), ListedColormap(groups.colours))
        bar = frame.colorbar(scale, cax=axes.inset_axes((0.1, 0.3, 0.1, 0.4)), label=groups.title)
        bar.solids.set_rasterized(False)
        return
    codes = np.unique(groups.codes)
    dots = [Line2D([], [], marker="o", ls="", ms=4, color=groups.colour(code)) for code in codes]
    names = [textwrap.fill(groups.name(code), 20) for code in codes]
    options = {"frameon": False, "loc": "center left", "alignment": "left", "handletextpad": 0.1}
    axes.legend(
        dots, names, title=groups.title, ncols=1 + len(codes) // 35, **options
    ).set_in_layout(True)


def _plain(marked_up: str) -> str:
    """Plotly's markup removed, and users' text as they wrote it."""
    return html.unescape(re.sub("<[^>]*>", "", marked_up)).replace("\u200b", "")
