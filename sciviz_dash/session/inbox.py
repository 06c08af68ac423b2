"""Carrying out a browser's orders: each exactly once and in order, or reported as not done.

A page resends an order until it is answered, and its number tells a repeat from a new one.
"""

import json
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sciviz_dash.errors import UserError
from sciviz_dash.queries.results import Failed, Pending, Ready, Result, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.runtime.jobs import Round
from sciviz_dash.runtime.scheduler import CANCELLED
from sciviz_dash.session.command import Command, Order
from sciviz_dash.session.document import Receipt
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.session.tab import Notice, NoticeTone, Tab
from sciviz_dash.session.turn import Turn, handler_of
from sciviz_dash.session.workspace import Workspace


@dataclass(frozen=True)
class _Queued:
    tab: Tab
    order: Order
    screen: Screen


@dataclass(frozen=True)
class Holdup:
    """The command that waits for a job, how many wait behind it, and what it opens, if any."""

    title: str
    job: str
    behind: int
    opening: Source | None = None
    arriving: State | None = None


class Inbox:
    """The queue of a browser's orders.

    Its `greetings` are done for the first tab, before its own.
    """

    def __init__(self, workspace: Workspace, greetings: Iterable[Command] = ()) -> None:
        self.workspace = workspace
        self.holdup: Holdup | None = None
        self._greetings = list(greetings)
        self._queue: deque[_Queued] = deque()

    def tab(self, tab_id: str, seen_at: float) -> Tab:
        """The tab of a page that was last drawn at that time, perhaps before a restart."""
        known = tab_id in self.workspace.tabs
        tab = self.workspace.tab(tab_id)
        receipt = Receipt() if known else self.workspace.receipts.get(tab_id, Receipt())
        tab.owed.update(receipt.undelivered)
        if receipt.failed_at > seen_at:
            tab.notify(Notice("An action just before the server stopped was not done."))
        if receipt.in_lesson:
            words = (
                "The server stopped, which ended the lesson. Any labels made in it are under Save."
            )
            tab.notify(Notice(words, "question"))
        return tab

    def receive(self, tab: Tab, orders: Iterable[Order]) -> None:
        while self._greetings:
            greeting = Order(number=0, command=json.loads(self._greetings.pop(0).json))
            self._queue.append(_Queued(tab, greeting, tab.screen))
        self.advance()
        for order in orders:
            if order.number > tab.received:
                tab.received = order.number
                tab.notices = [notice for notice in tab.notices if notice.at > order.seen_at]
                self._accept(_Queued(tab, order, tab.screen))
                self.advance()
            elif order.number in tab.owed:
                self._export_again(_Queued(tab, order, tab.screen))

    def advance(self) -> None:
        """Carry out queued orders until one has to wait."""
        self.holdup = None
        jobs = self.workspace.command_jobs
        while self._queue:
            queued = self._queue[0]
            asked = Round(jobs)
            before = self.workspace.history.state
            turn = self._turn(queued, asked)
            result = self._carry_out(queued, turn)
            if isinstance(result, Pending):
                title = handler_of(queued.order.command).title
                behind = len(self._queue) - 1
                self.holdup = Holdup(title, result.job, behind, turn.opening, turn.arriving)
                jobs.keep_only(asked.answers)
                return
            self._queue.popleft()
            follow_up = result.value if isinstance(result, Ready) else None
            if follow_up:
                self._queue.appendleft(_replaced_by(follow_up, queued))
            failed = isinstance(result, Failed)
            self._write_receipt(queued, before, failed=failed, finished=not follow_up)
            self.workspace.save(queued.tab)
            # The tab takes over the data, which may be too large for the cache to keep.
            for query, answer in asked.answers.items():
                if query.shelf == "data" and isinstance(answer, Ready):
                    queued.tab.jobs.job(query)
            jobs.keep_only(())

    def waiting(self, tab: Tab) -> tuple[int, ...]:
        """The numbers of this tab's orders that have arrived, but are not yet done or refused."""
        return tuple(queued.order.number for queued in self._queue if queued.tab is tab)

    def _accept(self, queued: _Queued) -> None:
        handler = outcome(lambda: handler_of(queued.order.command))
        if not (isinstance(handler, Ready) and handler.value.relies_on == "screen"):
            self._queue.append(queued)
            return
        result = self._carry_out(queued, self._turn(queued, Round(queued.tab.jobs)))
        if isinstance(result, Ready) and result.value:
            self._queue.append(_replaced_by(result.value, queued))
        self.workspace.save(queued.tab)

    def _export_again(self, queued: _Queued) -> None:
        """The page still asks for an export that was made before a restart, so it never came."""
        tab = queued.tab
        tab.owed.remove(queued.order.number)
        if self.workspace.receipts[tab.id].done > queued.order.number:
            words = "The server stopped, so your export is made again, from the work as it is now."
            tab.notify(Notice(words, "info"))
        self._queue.append(queued)
        self.advance()

    def _turn(self, queued: _Queued, asked: Round) -> Turn:
        state = self.workspace.history_of(queued.tab).state
        return Turn(state, queued.screen, asked, self.workspace, queued.tab, queued.order)

    def _carry_out(self, queued: _Queued, turn: Turn) -> Result[Command | None]:
        """Run an order's command. It may give another, which is to take its place."""
        tab = queued.tab

        def perform() -> Command | None:
            self._require_as_seen(turn)
            effect = handler_of(turn.order.command)(turn)
            if isinstance(effect, State):
                turn.commit(effect)
                return None
            return effect

        result = outcome(perform)
        if result is CANCELLED:
            turn.tell("Cancelled. Nothing was changed.")
        elif isinstance(result, Failed):
            tone: NoticeTone = "question" if turn.answers else "error"
            tab.notify(Notice(result.message, tone, tuple(turn.answers), queued.order.number))
        return result

    def _require_as_seen(self, turn: Turn) -> None:
        """Refuse an order that would now mean something else than it did to the user."""
        order = turn.order
        relies_on = handler_of(order.command).relies_on
        if relies_on not in ("work", "selection"):
            return
        meant = [order.work]
        if order.for_latest:
            own = self.workspace.receipts.get(turn.tab.id, Receipt())
            meant.append(own.opened)
            if own.failed_at > order.seen_at:
                turn.answers = [
                    (f"Add it to {turn.state.title}", Command(json.dumps(order.command)))
                ]
                raise UserError(
                    "Your last file was not added, because the action before it was not done."
                )
        if turn.state.id not in meant:
            raise UserError("Other data was opened meanwhile, so your last action was not done.")
        if relies_on != "selection":
            return
        for tab_id, receipt in self.workspace.receipts.items():
            if tab_id == turn.tab.id and receipt.failed_at > order.seen_at:
                raise UserError("That was not done, because the action before it was not.")
            if tab_id != turn.tab.id and receipt.changed_at > order.seen_at and not turn.tab.lesson:
                raise UserError(
                    "Another tab changed the selection or the labels, so that was not done."
                )

    def _write_receipt(
        self, queued: _Queued, before: State, *, failed: bool, finished: bool
    ) -> None:
        """Record in its tab's receipt what an order did.

        An order is not `finished` while another waits in its place. A greeting has no number.
        """
        tab = queued.tab
        number = queued.order.number
        receipts = self.workspace.receipts
        receipt = receipts.pop(tab.id, Receipt())
        after = self.workspace.history.state
        if after.id != before.id:
            receipt = receipt.but(opened=after.id)
        if number and finished:
            still_to_make = [later for later in receipt.undelivered if later > number]
            receipt = receipt.but(
                done=max(number, receipt.done),
                in_lesson=tab.lesson is not None,
                undelivered=[delivery.order for delivery in tab.deliveries] + still_to_make,
            )
        if number and (after.labels, after.selection) != (before.labels, before.selection):
            receipt = receipt.but(changed_at=time.time())
        if number and failed:
            receipt = receipt.but(failed_at=time.time())
        # A visit that changes nothing must leave the saved work as it is.
        if receipt != Receipt():
            receipts[tab.id] = receipt


def _replaced_by(command: Command, queued: _Queued) -> _Queued:
    """The same order with another command. One that suited any work now means the latest."""
    order = queued.order
    for_latest = order.for_latest or handler_of(order.command).relies_on == "nothing"
    return replace(queued, order=order.but(command=json.loads(command.json), for_latest=for_latest))
