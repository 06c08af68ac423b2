"""The one request loop: carry out the page's orders, then send what has changed.

The page keeps a single request in flight. While jobs run it asks again after each paint, so
nothing is pushed and nothing backs up. Frames of a slider are asked for beside that, and change
nothing.
"""

import time
from dataclasses import replace
from typing import TypedDict

from pydantic import BaseModel, Field

from sciviz_dash.queries.pictures import draft, drags_prepared, picture, stages_restored
from sciviz_dash.queries.results import Pending, Ready, outcome, value_of
from sciviz_dash.runtime.jobs import Round
from sciviz_dash.runtime.scheduler import Job
from sciviz_dash.session.command import Order
from sciviz_dash.session.context import Context
from sciviz_dash.session.excerpts import Excerpt, excerpt_of
from sciviz_dash.session.first_look import FirstLook, look_at
from sciviz_dash.session.inbox import Holdup, Inbox
from sciviz_dash.session.preview import Preview, preview_of
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.tab import Tab
from sciviz_dash.session.turn import TabContext, Turn, handler_of
from sciviz_dash.web import refresh
from sciviz_dash.web.display import drawing_for
from sciviz_dash.web.updates import Change, Key, Updates

_FRAME_SECONDS = 5
# Awaited like a job, though it is the page that does it.
_UPLOAD = "upload"


class Frame(BaseModel):
    """The order that a slider would give if it were let go there, and the card that it moves."""

    order: Order
    card: int


class Request(BaseModel):
    """What the page sends.

    `orders` are all that the page has no answer to. `shown` and `revision` say what it shows.
    """

    tab: str = Field(pattern="^[0-9a-z]{1,32}$")
    orders: list[Order] = []
    frame: Frame | None = None
    shown: dict[str, Key] = {}
    revision: str | None = None
    seen_at: float = 0
    plot_sizes: dict[str, tuple[int, int]] = {}
    dark: bool = False
    excerpt: Excerpt | None = None
    uploading: bool = False


class Reply(TypedDict):
    """What the server answers. Orders up to `received` are answered, but for those `waiting`.

    `whole` says that every region was compared. A frame has no `revision`, unless the page has
    fallen behind and must ask for the rest.
    """

    work: str
    at: float
    received: int
    waiting: tuple[int, ...]
    refused: list[int]
    revision: str | None
    whole: bool
    busy: bool
    changes: list[Change]
    progress: dict[str, tuple[float, str]]
    deliveries: list[tuple[str, str]]


def exchange(inbox: Inbox, request: Request) -> Reply:
    workspace = inbox.workspace
    updates = Updates(request.shown)
    with workspace.lock:
        tab = inbox.tab(request.tab, request.seen_at)
        if request.frame is None:
            _hear(inbox, tab, request)
    dragging = request.frame is not None and _draw_frame(inbox, tab, request.frame, updates)

    with workspace.lock:
        still_awaited = tab.awaited & {_UPLOAD, *(job.id for job in _running(inbox, tab))}
        whole = request.frame is None and request.revision != _revision(inbox, tab, still_awaited)
        if whole:
            _refresh(inbox, tab, updates)
        return Reply(
            work=workspace.history_of(tab).state.id,
            at=time.time(),
            received=tab.received,
            waiting=inbox.waiting(tab),
            refused=[notice.refused_order for notice in tab.notices if notice.refused_order],
            revision=None if dragging else _revision(inbox, tab, tab.awaited),
            whole=whole,
            busy=bool(tab.awaited or inbox.holdup),
            changes=updates.changes,
            progress={job.id: (job.fraction, job.message) for job in _running(inbox, tab)},
            deliveries=[(delivery.kind, delivery.text) for delivery in tab.deliveries],
        )


def _hear(inbox: Inbox, tab: Tab, request: Request) -> None:
    tab.screen = tab.screen.but(plot_sizes=tuple(request.plot_sizes.items()), dark=request.dark)
    if not request.shown:
        tab.screen = tab.screen.but(first_zooms=tab.screen.zooms)
    inbox.receive(tab, request.orders)
    # In Cell types, a dropped file may be only a reference.
    tab.excerpt = None if tab.screen.task == "types" else request.excerpt
    tab.uploading = request.uploading
    if not inbox.holdup:
        _forget_lapsed_zooms(inbox, tab)
    unanswered = {order.number for order in request.orders}
    tab.deliveries = [delivery for delivery in tab.deliveries if delivery.order in unanswered]


def _forget_lapsed_zooms(inbox: Inbox, tab: Tab) -> None:
    """Drop the zooms whose frame has changed, as the page does.

    After an undo, an export would otherwise differ from the screen.
    """
    screen = tab.screen
    now = Context(inbox.workspace.history_of(tab).state, screen, Round(tab.jobs))
    zooms = now.lasting(screen.zooms)
    tab.screen = screen.but(zooms=zooms, first_zooms=now.lasting(screen.first_zooms))


def _refresh(inbox: Inbox, tab: Tab, updates: Updates) -> None:
    """Draw the page, and cancel the jobs that it no longer needs."""
    asked = Round(tab.jobs)
    state = inbox.workspace.history_of(tab).state
    screen = tab.screen
    holdup = inbox.holdup
    context = TabContext(state, screen, asked, inbox.workspace, tab)
    opening = holdup.opening if holdup else None
    look = look_at(asked, opening, screen.first_look_column) if opening else None
    preview = _preview(context, holdup, look)
    with drawing_for(context, "page"):
        is_covered = not preview and refresh.cover(context, holdup, look, updates)
    if is_covered:
        tab.awaited = asked.awaited
        tab.jobs.keep_only(asked.answers)
        return
    if preview:
        # Until the work has opened, the whole page shows a subset of its cells.
        asked.previewing = holdup.job if holdup else _UPLOAD
        state = preview.state
        screen = Screen(
            plot_sizes=screen.plot_sizes, presenting=screen.presenting, dark=screen.dark
        )
        holdup = holdup and replace(holdup, title=preview.note)
    context = TabContext(state, screen, asked, inbox.workspace, tab)
    views = context.views.values() if screen.task == "explore" else ()
    for view in views:
        # All are begun before any is waited for, so that they are fitted together.
        asked.begin(picture(view))
    with drawing_for(context, "page"):
        refresh.page(context, holdup, updates, preview.note if preview else None)
    tab.awaited = asked.awaited
    if not tab.awaited:
        # Jobs done ahead, which the page does not wait for, and which any other job cancels.
        for view in views:
            asked.get(drags_prepared(view))
            asked.get(stages_restored(view))
    tab.jobs.keep_only(asked.answers)


def _preview(context: TabContext, holdup: Holdup | None, look: FirstLook | None) -> Preview | None:
    """Give a preview of the data that is on its way, unless that has a picture of its own."""
    tab = context.tab
    if not (holdup or tab.uploading) or (look and look.picture):
        return None
    excerpt = tab.excerpt
    if look and holdup and holdup.opening and holdup.opening.files and not excerpt:
        own = context.get(excerpt_of(holdup.opening, context.workspace.excerpts))
        if isinstance(own, Pending):
            return None
        excerpt = own.value if isinstance(own, Ready) else None
    return preview_of(context.results, holdup.arriving if holdup else None, excerpt)


def _draw_frame(inbox: Inbox, tab: Tab, frame: Frame, updates: Updates) -> bool:
    """Draw one frame of a slider's drag, or return False if the page has fallen behind.

    Nothing is committed until the slider is let go.
    """
    workspace = inbox.workspace
    with workspace.lock:
        state = workspace.history_of(tab).state
        if frame.order.work != state.id:
            return False
        turn = Turn(state, tab.screen, Round(tab.jobs), workspace, tab, frame.order)
        moved = outcome(lambda: handler_of(frame.order.command).preview(turn))
        if not (isinstance(moved, Ready) and frame.card in turn.views):
            return False
        context = TabContext(moved.value, tab.screen, turn.results, workspace, tab)
        query = draft(context.views[frame.card])
        if query.after and not isinstance(context.get(query.after), Ready):
            return False
        job = tab.jobs.start(query)
    # The browser's other tabs need not wait for this.
    job.wait(_FRAME_SECONDS)
    job.cancel()
    with workspace.lock, drawing_for(context, "frame"):
        outcome(lambda: refresh.frame(context, frame.card, value_of(job.result), updates))
    return True


def _running(inbox: Inbox, tab: Tab) -> list[Job[object]]:
    return [*tab.jobs.running, *inbox.workspace.command_jobs.running]


def _revision(inbox: Inbox, tab: Tab, awaited: set[str]) -> str:
    """Give a key that changes when more than a progress bar would, so that waiting is cheap."""
    workspace = inbox.workspace
    history = workspace.history_of(tab)
    shared = (history.state, len(history.past), workspace.autosave.problem, inbox.holdup)
    own = (tab.screen, tab.received, inbox.waiting(tab), *tab.notices, frozenset(awaited))
    return str(hash((shared, own, tab.excerpt, tab.uploading, *workspace.lost_files(tab))))
