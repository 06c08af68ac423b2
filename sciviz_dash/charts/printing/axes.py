"""A chart in its place on the page: its axes, and the names along them."""

from typing import Any

import numpy as np

from sciviz_dash.charts import spec
from sciviz_dash.charts.printing import lettering
from sciviz_dash.charts.printing.marks import Pen
from sciviz_dash.charts.printing.page import SMALLEST_TYPE, Page, Place, Type

# A name on an axis is cut once it is this many times longer than its type is high.
_LONGEST_EMS = 26
_EYE_DISTANCE = float(np.linalg.norm(spec.EYE))


def draw(page: Page, chart: spec.Chart, place: Place, room: float) -> Any:
    """Draw a chart at a place on the page, and return its Matplotlib axes.

    `room` is the most that names to the left may take. Those of points are left for later.
    """
    axes = _solid(page, chart, place) if chart.z else page.axes(place)
    Pen(axes, chart, place, page.font).draw()
    if chart.z:
        # Any nearer, and cells would be cut off.
        zoom = np.clip(_EYE_DISTANCE / np.linalg.norm(chart.eye), 0.5, 1)
        lengths = [np.ptp(ends) for ends in (axes.get_xlim(), axes.get_ylim(), axes.get_zlim())]
        axes.set_box_aspect(lengths, zoom=0.95 * zoom)
        return axes
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_zorder(5)
    for drawn, axis, length in (
        (axes.xaxis, chart.x, place.width),
        (axes.yaxis, chart.y, place.height),
    ):
        drawn.set_label_text(lettering.wrap(axis.title, page.font.size, max(length, 60)))
        # Ticks beyond the data must not stretch the axis.
        ends = axis.span or getattr(axes, f"get_{drawn.axis_name}lim")()
        if axis.named:
            _name_ticks(drawn, axis, ends, place, page.font, room)
        elif axis.ticks is not None:
            drawn.set_ticks(axis.ticks)
            if drawn is axes.yaxis and axis.ticks and axis.span:
                # Room above the last tick is for names, and no part of the scale.
                axes.spines["left"].set_bounds(axis.span[0], min(max(axis.ticks), axis.span[1]))
        else:
            most = int(np.clip(length / (4 * page.font.size), 4, 7))
            steps = [1, 2, 5, 10]
            drawn.get_major_locator().set_params(min_n_ticks=3)
            drawn.get_major_locator().set_params(
                nbins=most, steps=steps, integer=axis.whole_numbers
            )
        if axis.span or axis.named:
            axes.set(**{f"{drawn.axis_name}lim": ends})
    if chart.equal_scales:
        axes.set_aspect("equal", adjustable="box" if chart.x.span else "datalim", anchor="NW")
    return axes


def room_for_names(axis: spec.Axis, font: Type) -> float:
    """The least length at which none of a list's names touches the next."""
    return 1.15 * font.small * len(axis.named) if axis.is_list else 0


def least_room(axis: spec.Axis) -> float:
    """The least length at which all of a list's names can be printed, in the smallest type."""
    return room_for_names(axis, Type(SMALLEST_TYPE))


def name_step(axis: spec.Axis, length: float) -> int:
    """Say how far apart the printed names of a list are: 1 if all fit, 2 if every second does."""
    return int(SMALLEST_TYPE * (len(axis.named) + 0.1) // length) + 1 if axis.is_list else 1


def name_length(axis: spec.Axis, font: Type) -> float:
    longest = max((lettering.width(lettering.whole(n), font.small) for n in axis.named), default=0)
    return min(longest, _LONGEST_EMS * font.small)


def _solid(page: Page, chart: spec.Chart, place: Place) -> Any:
    axes = page.axes(place, projection="3d", computed_zorder=False)
    x, y, z = chart.eye
    axes.view_init(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))
    for drawn, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y), (axes.zaxis, chart.z)):
        drawn.set_ticks([])
        drawn.set_label_text(axis.title if axis else "")
        drawn.labelpad = -14
    return axes


def _name_ticks(
    drawn: Any, axis: spec.Axis, ends: tuple[float, float], place: Place, font: Type, room: float
) -> None:
    """Write the names along an axis.

    They are level if they fit, or else slanted, or else upright; and smaller rather than
    overlapping.
    """
    across = drawn.axis_name == "x"
    length = place.width if across else place.height
    step = name_step(axis, length)
    ticks = np.asarray(axis.ticks, dtype=float)[::step]
    names = [lettering.whole(name) for name in axis.named[::step]]
    gap = np.abs(np.diff(ticks)).min(initial=abs(ends[1] - ends[0]))
    pitch = gap / abs(ends[1] - ends[0]) * length
    size = font.small
    words = [word for name in names for word in name.split()]
    level = [lettering.wrap(name, size, 0.92 * pitch) for name in names] if across else []
    options: dict[str, Any] = {}
    if not any(sign.isalpha() for word in words for sign in word) and not axis.is_list:
        names = _uncrowded(names, ticks * pitch / gap, size, across=across)
    elif (
        across
        and all(lettering.width(word, size) <= 0.92 * pitch for word in words)
        and all(name.count("\n") < 3 for name in level)
    ):
        names = level
    else:
        slanted = across and pitch > 1.45 * size
        between = pitch * (0.7 if slanted else 1)
        if axis.is_list:
            size = max(min(size, between), SMALLEST_TYPE)
        lines = int(between / (lettering.LEADING * size))
        longest = _LONGEST_EMS * size if across else min(_LONGEST_EMS * size, room)
        names = [_fitted(name, size, longest, max(lines, 1)) for name in names]
        if across:
            options = {"rotation": 45 if slanted else 90, "rotation_mode": "anchor", "ha": "right"}
            options["va"] = "center_baseline"
    drawn.set_ticks(ticks, names, fontsize=size, **options)
    if not any(names):
        drawn.set_ticks([])


def _uncrowded(numbers: list[str], places: np.ndarray, size: float, *, across: bool) -> list[str]:
    """Blank the numbers of a scale that would overlap.

    The shortest, such as 0, have first claim.
    """
    lengths = np.array([lettering.width(at, size) + 2 if across else size for at in numbers])
    kept: list[int] = []
    for at in sorted(range(len(numbers)), key=lambda at: len(numbers[at])):
        if (np.abs(places[kept] - places[at]) >= (lengths[kept] + lengths[at]) / 2).all():
            kept.append(at)
    return [number if at in kept else "" for at, number in enumerate(numbers)]


def _fitted(name: str, size: float, longest: float, most_lines: int) -> str:
    """Fit a name to its room: wrapped where it can be, and cut only if it is very long."""
    if name.count("\n") >= most_lines:
        name = name.replace("\n", " ")
    wrapped = lettering.wrap(name, size, min(0.6 * _LONGEST_EMS * size, longest))
    if wrapped.count("\n") < most_lines:
        return wrapped
    cuts = (spec.short(name, length) for length in range(min(len(name), 120), 6, -1))
    return next((cut for cut in cuts if lettering.width(cut, size) <= longest), spec.short(name, 6))
