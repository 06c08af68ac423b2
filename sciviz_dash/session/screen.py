"""Where one browser tab is in the work. None of this is undone, or shared with other tabs."""

from typing import Literal

from pydantic import Field

from sciviz_dash.basis.sweep import Sweep
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.exhibits.cycle import CycleChart
from sciviz_dash.records import Record
from sciviz_dash.session.share_wish import ShareWish

Task = Literal["samples", "explore", "types", "compare", "figure"]
Combine = Literal["new", "add", "subtract"]
MarkerOrder = Literal["effect", "difference", "detected", "adjusted_p", "feature"]
Drawer = Literal[
    "review",
    "files",
    "library",
    "clusters",
    "classes",
    "appearance",
    "card",
    "lessons",
    "export",
    "share",
    "save",
    "markers",
]


class Zoom(Record):
    """How a card's plot is seen, for as long as it keeps this `frame`.

    `seen` is left, right, bottom and top; or in 3-D, the three coordinates of the eye.
    """

    card: int
    frame: str
    seen: tuple[float, float, float, float] | tuple[float, float, float]


class OpenedResponse(Record):
    """The class that was taken from Response to Explore, and the `finding` that it had there.

    It holds while the cells and labels are those of the digest `shown`. If they were `narrowed` to
    that class, they no longer make the comparison that it came from.
    """

    name: str
    finding: str
    shown: int
    narrowed: bool


class Browsing(Record):
    """Where a tab is in the library: its `folder`, or else a `search`, and what is `ticked`."""

    folder: str = ""
    search: str = ""
    ticked: tuple[str, ...] = ()


class Screen(Record):
    """What one tab shows of the work: its view, the card in focus, and its other choices.

    `focus` and `cluster_on` are ids of cards; `versus` is the class that markers are against.
    `detail` is the key of a tile among Explore's details; an unknown one shows the RS plot.

    The card in focus may be `enlarged`, beside its details, or `large`, with all the room.
    """

    task: Task = "explore"
    focus: int = 0
    enlarged: bool = False
    large: bool = False
    detail: str = "rs"
    combine: Combine = "new"
    presenting: bool = False
    lesson: str | None = None
    step: int = Field(default=0, ge=0)
    clustering: Clustering = Clustering()
    cluster_on: int | None = None
    versus: str | None = None
    marker_order: MarkerOrder = "effect"
    marker_reversed: bool = False
    graph_scale: int = Field(default=0, ge=0, le=7)
    cycle_chart: CycleChart = "trends"
    varied: tuple[str, ...] = ()
    target: str = "recall"
    zooms: tuple[Zoom, ...] = ()
    has_compared: bool = False
    compared_class: str | None = None
    compared_feature: str | None = None
    compared_pathway: str | None = None
    opened_response: OpenedResponse | None = None
    doublets_wanted: bool = False
    # In Cell types: a class's id, and a method or the id of a card.
    marked_class: str | None = None
    types_picture: int | str = "quick_umap"
    # The keys of the tiles that were brought to the front, the latest first.
    opened_tabs: tuple[str, ...] = ()

    # The rest is not saved with the work.
    drawer: Drawer | None = Field(default=None, exclude=True)
    sidebar: bool = Field(default=False, exclude=True)
    dark: bool = Field(default=False, exclude=True)
    # The page that each exhibit of many classes is turned to, by its id.
    pages: tuple[tuple[str, int], ...] = Field(default=(), exclude=True)
    search: str = Field(default="", exclude=True)
    library: Browsing = Field(default=Browsing(), exclude=True)
    # The column that colours the first look at a file that is being opened.
    first_look_column: str | None = Field(default=None, exclude=True)
    share: ShareWish = Field(default=ShareWish(), exclude=True)
    sweep: Sweep | None = Field(default=None, exclude=True)
    # The page is told only how its plots start, or a late reply would undo the user's next move.
    first_zooms: tuple[Zoom, ...] = Field(default=(), exclude=True)
    plot_sizes: tuple[tuple[str, tuple[int, int]], ...] = Field(default=(), exclude=True)

    @property
    def singled_out(self) -> bool:
        """Whether the other cards are thumbnails."""
        return self.enlarged or self.large

    def with_tab(self, key: str) -> "Screen":
        """Bring a tile in front of those that share its place."""
        return self.but(opened_tabs=tuple(dict.fromkeys([key, *self.opened_tabs])))

    def as_saved(self) -> "Screen":
        return Screen(**self.model_dump())
