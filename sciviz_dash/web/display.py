"""The page that figures are being made for. Any tile can make one, so this is not passed along."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from sciviz_dash.charts.colours import on_dark
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.buffers import Buffers, offer


@dataclass(frozen=True)
class Display:
    context: Context
    buffers: Buffers = field(default_factory=Buffers)

    def themed(self, part: Any, *, is_colour: bool = False, as_text: bool = False) -> Any:
        """Part of a figure, with whatever stands under a key for colours made to suit the paper."""
        if not self.context.screen.dark:
            return part
        if isinstance(part, dict):
            return {
                key: self.themed(
                    value,
                    is_colour="color" in key or "colour" in key,
                    as_text=as_text or key.endswith("font") or key == "notes",
                )
                for key, value in part.items()
            }
        if isinstance(part, list | tuple):
            return [self.themed(item, is_colour=is_colour, as_text=as_text) for item in part]
        if is_colour and isinstance(part, str) and part.startswith("#") and len(part) >= 7:
            return on_dark(part[:7], as_text=as_text) + part[7:]
        return part


DISPLAY: ContextVar[Display | None] = ContextVar("display", default=None)


def pixels_of(context: Context, graph: str) -> Pixels:
    """About how much of a graph on the page its points cover, for spacing names."""
    width, height = dict(context.screen.plot_sizes).get(graph, (320, 320))
    return max(int(0.88 * (width - 20)), 50), max(int(0.88 * (height - 20)), 50)


@contextmanager
def drawing_for(context: TabContext, kind_of_reply: str) -> Iterator[None]:
    """Make the figures drawn within suit a tab's theme, and offer it their arrays."""
    display = Display(context)
    token = DISPLAY.set(display)
    try:
        yield
    finally:
        DISPLAY.reset(token)
    offer(context.workspace, context.tab.id, kind_of_reply, display.buffers)
