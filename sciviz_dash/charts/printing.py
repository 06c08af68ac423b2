"""Charts drawn by Matplotlib, as true vectors: WebGL would export a bitmap."""

import textwrap
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Rectangle

from sciviz_dash.charts import spec
from sciviz_dash.charts.colours import ALARM, HEAT, MUTED, WASH, Groups
from sciviz_dash.charts.exhibit import Exhibit

_POINTS_PER_PIXEL = 0.6
_KEY_INCHES = 1.25
_DIMMED = 0.15
# Editable text in both formats, and no reading of users' dollar signs as mathematics.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 7,
}
# Matplotlib's settings belong to the whole process.
_one_at_a_time = threading.Lock()


def save(exhibits: Sequence[Exhibit], path: Path, kind: str) -> None:
    columns = min(len(exhibits), 2)
    rows = -(-len(exhibits) // columns)
    keyed = {e.legend.title: e.legend for e in exhibits if e.legend and e.legend.title}
    # A journal's two columns are 183 mm wide.
    width = 7.2 if columns > 1 else 4.8
    height = 3 if columns > 1 else 3.6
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
            axes = _draw(frame, exhibit.chart)
            axes.set_title(caption, loc="left", fontsize=5.5, color=MUTED)
        if keys:
            for groups, frame in zip(
                keyed.values(), np.ravel(keys.subfigures(len(keyed))), strict=True
            ):
                _legend(frame, groups)
        sheet.savefig(path, format=kind, dpi=600, bbox_inches="tight")


def _draw(frame: Any, chart: spec.Chart) -> Any:
    """Draw the chart, and any beneath it. Returns the upper axes."""
    if chart.z:
        axes = frame.add_subplot(projection="3d")
        x, y, z = chart.eye
        axes.view_init(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))
    elif chart.below:
        axes, lower = frame.subplots(2)
        _fill(lower, chart.below)
    else:
        axes = frame.add_subplot()
    _fill(axes, chart)
    return axes


def _fill(axes: Any, chart: spec.Chart) -> None:
    for box in chart.boxes:
        size = (box.right - box.left, box.top - box.bottom)
        if isinstance(box, spec.Ring):
            centre = ((box.left + box.right) / 2, (box.bottom + box.top) / 2)
            axes.add_patch(Ellipse(centre, *size, fill=False, color=ALARM, ls=":", lw=0.7))
        else:
            axes.add_patch(Rectangle((box.left, box.bottom), *size, color=WASH, zorder=0))
    for mark in chart.marks:
        _mark(axes, mark)
    for note in chart.notes:
        _note(axes, note)
    axes.spines[["top", "right"]].set_visible(False)
    for name, axis in {"x": chart.x, "y": chart.y, "z": chart.z}.items():
        if axis is None:
            continue
        drawn = getattr(axes, f"{name}axis")
        drawn.set_label_text(axis.title)
        if axis.named:
            slanted = {"rotation": 45, "ha": "right"} if name == "x" else {}
            names = [words.replace("\n", " ") for words in axis.named]
            drawn.set_ticks(axis.ticks, names, **slanted)
        elif axis.ticks is not None:
            drawn.set_ticks(axis.ticks)
        elif axis.whole_numbers:
            drawn.get_major_locator().set_params(integer=True)
        if axis.span:
            axes.set(**{f"{name}lim": axis.span})
    if chart.equal_scales:
        axes.set_aspect("equal", adjustable="box" if chart.z or chart.x.span else "datalim")
    if chart.legend:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _mark(axes: Any, mark: spec.Mark) -> None:
    match mark:
        case spec.Cells():
            for code, cells in mark.groups.layers():
                selected = None if mark.selected is None else mark.selected[cells]
                axes.scatter(
                    *mark.positions[cells].T,
                    s=_area(mark.size),
                    marker="D" if mark.symbol == "diamond" else "o",
                    color=mark.groups.colour(code),
                    linewidths=0,
                    alpha=mark.opacity if selected is None else np.where(selected, 1, _DIMMED),
                )
        case spec.Line():
            axes.plot(
                *mark.positions.T,
                color=mark.colour,
                linestyle=":" if mark.dotted and mark.width else "-",
                linewidth=mark.width * _POINTS_PER_PIXEL,
                marker="o" if mark.dots else "",
                markersize=mark.dots * _POINTS_PER_PIXEL,
                fillstyle="none" if mark.hollow else "full",
                label=mark.name,
                zorder=1,
            )
        case spec.Discs():
            sizes = _area(mark.diameters)
            axes.scatter(*mark.positions.T, sizes, mark.colours, alpha=0.75, edgecolors="white")
        case spec.Bars():
            draw = axes.barh if mark.sideways else axes.bar
            bars = draw(
                mark.x, mark.heights, mark.width, mark.bases, color=mark.colour, label=mark.name
            )
            for bar, hatched in zip(bars, mark.hatched, strict=False):
                bar.set(hatch="//////" if hatched else "", edgecolor="white", linewidth=0)
        case spec.Heatmap():
            rows, columns = map(np.arange, mark.shades.shape)
            shades = LinearSegmentedColormap.from_list("", HEAT)
            axes.pcolormesh(columns, rows, mark.shades, cmap=shades)
            for (row, column), words in np.ndenumerate([] if mark.texts is None else mark.texts):
                axes.text(column, row, words, ha="center", va="center", fontsize=6)
        case spec.Violin():
            if np.ptp(mark.sample):
                drawn = axes.violinplot(mark.sample, [mark.x], widths=0.85, showextrema=False)
                drawn["bodies"][0].set(color=mark.colour, alpha=0.6)
            axes.hlines(mark.sample.mean(), mark.x - 0.2, mark.x + 0.2, color=mark.colour)


def _area(diameter: float | np.ndarray) -> float | np.ndarray:
    return (diameter * _POINTS_PER_PIXEL) ** 2


def _note(axes: Any, note: spec.Text | spec.Arrow) -> None:
    if isinstance(note, spec.Arrow):
        arrow = {"arrowstyle": "->", "color": note.colour, "linewidth": 0.7}
        axes.annotate("", note.head, note.tail, arrowprops=arrow)
        return
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
    leader = {"arrowstyle": "-", "color": note.colour, "linewidth": 0.4, "shrinkA": 0}
    axes.annotate(
        note.words,
        (note.x, note.y),
        np.multiply(note.shift, _POINTS_PER_PIXEL),
        textcoords="offset points",
        ha=note.across,
        va="bottom" if note.above else "center",
        rotation=90 if note.upright else 0,
        fontsize=6,
        color=note.colour,
        bbox=backing if note.backed else None,
        arrowprops=leader if note.leader else None,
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
