"""A chart as a value: marks on axes. All text is plain, and sizes are in screen pixels."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from sciviz_dash.charts.colours import INK, MUTED, Groups

EYE = (1.5, 1.5, 1.5)
# A name may be broken at a space, or after an underscore or a hyphen between two words.
_BREAKS = re.compile(r"(\s+|(?<=[^\W\d]{2}[_-])(?=[^\W\d]{2}))")


class Action(Protocol):
    """What a gesture on a chart sets off. A chart only carries it to the page."""

    @property
    def json(self) -> str: ...


@dataclass(frozen=True)
class Cells:
    """A dot for each cell. `positions` has two or three columns, and `names` are shown on hover.

    The plot is framed on the `bulk`, if there is one, and points to the cells beyond it.
    """

    positions: np.ndarray
    groups: Groups
    size: float
    opacity: float = 0.8
    symbol: Literal["circle", "diamond"] = "circle"
    names: np.ndarray | None = None
    selected: np.ndarray | None = None
    bulk: "Box | None" = None


@dataclass(frozen=True)
class Line:
    """A line through points, which a row of NaN breaks. With a `width` of 0 only dots are drawn.

    In this and the other marks, `values` fill the blank in the chart's `on_click`.
    The blank in `on_drag` is for how far the line was moved, across and up.
    One that is `on_top` stays whole where it passes under a name.
    """

    positions: np.ndarray
    colour: str
    width: float = 1.5
    name: str = ""
    dotted: bool = False
    dots: float = 0
    hollow: bool = False
    hovers: Sequence[str] = ()
    values: Sequence[int | str] = ()
    on_top: bool = False
    on_drag: Action | None = None


@dataclass(frozen=True)
class Discs:
    positions: np.ndarray
    diameters: np.ndarray
    colours: Sequence[str]
    hovers: Sequence[str]
    values: Sequence[str | tuple[str, str]] = ()


@dataclass(frozen=True)
class Bars:
    """A series of bars. `sideways` ones lie along the x axis, at the heights that `x` gives."""

    x: np.ndarray
    heights: np.ndarray
    width: float
    colour: str
    name: str = ""
    hatched: Sequence[bool] = ()
    hovers: Sequence[str] = ()
    values: Sequence[str] = ()
    bases: np.ndarray | None = None
    sideways: bool = False


@dataclass(frozen=True)
class Heatmap:
    """A grid of shaded squares.

    Every array is rows × columns. `texts` are written in the squares, if there is room.
    """

    shades: np.ndarray
    texts: np.ndarray | None
    hovers: np.ndarray
    values: np.ndarray | None = None
    gaps: bool = True


@dataclass(frozen=True)
class Violin:
    """The distribution of some `heights`, drawn at `x`."""

    x: int
    heights: np.ndarray
    colour: str
    name: str


@dataclass(frozen=True)
class Box:
    """A pale rectangle beneath the other marks."""

    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True)
class Ring(Box):
    """A dotted ellipse within that rectangle, over the other marks."""


@dataclass(frozen=True)
class Text:
    """Words at a fixed point.

    `shift` moves it right and up. A `leader` is a line back to the point that it names.
    """

    x: float
    y: float
    words: str
    colour: str = MUTED
    size: int = 10
    across: Literal["left", "center", "right"] = "center"
    above: bool = False
    shift: tuple[int, int] = (0, 0)
    upright: bool = False
    backed: bool = False
    leader: bool = False
    z: float | None = None


@dataclass(frozen=True)
class Name:
    """Words for some points, which `charts/placing.py` puts by them once the plot's size is known.

    `points` are a subset of a class's cells, or the one middle of a dot or disc of that `radius`.
    Without words, it only keeps other names off its points.
    """

    points: np.ndarray
    words: str
    colour: str = MUTED
    size: int = 10
    radius: float = 0


@dataclass(frozen=True)
class Arrow:
    tail: tuple[float, float]
    head: tuple[float, float]
    colour: str = INK


@dataclass(frozen=True)
class Axis:
    """One axis of a chart.

    `ticks` are automatic if None. `named` ones stand for categories, and get no grid.
    """

    title: str = ""
    ticks: Sequence[float] | None = None
    named: Sequence[str] = ()
    span: tuple[float, float] | None = None
    whole_numbers: bool = False

    @property
    def is_list(self) -> bool:
        """Whether the axis names things, a step or so apart, rather than places on a scale."""
        steps = np.diff(np.asarray(self.ticks if self.named else [], dtype=float))
        return bool(len(steps) and np.isclose(np.median(steps), 1) and steps.min() > 0.99)


def categories(names: Sequence[str], title: str = "", *, downwards: bool = False) -> Axis:
    ends = (-0.55, len(names) - 0.45)
    return Axis(title, range(len(names)), names, ends[::-1] if downwards else ends)


Mark = Cells | Line | Discs | Bars | Heatmap | Violin
Note = Text | Name | Arrow


@dataclass(frozen=True)
class Chart:
    """Marks and notes on axes. `below` is a second chart beneath, and `small` ones get small type.

    A user's zoom lasts while `frame` stays the same. `eye` is where a 3-D chart is seen from.
    The actions have a blank: for a mark's value, the outline of a lasso, or the zoomed box.
    """

    marks: Sequence[Mark]
    x: Axis = Axis()
    y: Axis = Axis()
    z: Axis | None = None
    notes: Sequence[Note] = ()
    boxes: Sequence[Box] = ()
    equal_scales: bool = False
    legend: bool = False
    footnote: str = ""
    small: bool = False
    hover_by_column: bool = False
    below: "Chart | None" = None
    frame: str | None = None
    eye: tuple[float, float, float] = EYE
    on_click: Action | None = None
    on_lasso: Action | None = None
    on_zoom: Action | None = None


BLANK = Chart([], Axis(ticks=()), Axis(ticks=()))


class Cut(str):
    """A name that was cut to fit the screen. Print makes room for the `whole` of it."""

    whole: str


def short(name: str, length: int = 18) -> str:
    """Shorten a name in its middle, because long class names often differ only at their ends."""
    if len(name) <= length:
        return name
    half = length // 2
    cut = Cut(f"{name[: half - 1]}…{name[-half:]}")
    cut.whole = name
    return cut


def wrapped(name: str, width: int = 18, most_lines: int = 3) -> str:
    """Wrap a name onto several lines, and cut it only if even those cannot hold it."""
    wrapper = textwrap.TextWrapper(width)
    wrapper.wordsep_re = _BREAKS
    lines = wrapper.wrap(name) or [name]
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [short(" ".join(lines[most_lines - 1 :]), width)]
    return "\n".join(lines)
