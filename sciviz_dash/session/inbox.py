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
    """The command that waits for a job, how many wait behind it, and any work that it opens."""

    title: str
    job: str
    behind: int
    arriving: State | None = None


class Inbox:
    """The `greetings` are carried out for the first tab, before its own orders."""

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
                self.holdup = Holdup(title, result.job, len(self._queue) - 1, turn.arriving)
                jobs.keep_only(asked.answers)
                return
            self._queue.popleft()
            self._write_receipt(queued, before, failed=isinstance(result, Failed))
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
        self._carry_out(queued, self._turn(queued, Round(queued.tab.jobs)))
        self.workspace.save(queued.tab)

    def _turn(self, queued: _Queued, asked: Round) -> Turn:
        state = self.workspace.history_of(queued.tab).state
        return Turn(state, queued.screen, asked, self.workspace, queued.tab, queued.order)

    def _carry_out(self, queued: _Queued, turn: Turn) -> Result[None]:
        tab = queued.tab

        def perform() -> None:
            self._require_as_seen(turn)
            effect = handler_of(turn.order.command)(turn)
            if isinstance(effect, State):
                turn.commit(effect)
            elif effect:
                order = queued.order.but(command=json.loads(effect.json))
                self._queue.append(replace(queued, order=order))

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
        if relies_on in ("work", "selection") and order.work != turn.state.id:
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

    def _write_receipt(self, queued: _Queued, before: State, *, failed: bool) -> None:
        if not queued.order.number:
            return
        receipts = self.workspace.receipts
        receipt = receipts.pop(queued.tab.id, Receipt())
        receipt = receipt.but(done=queued.order.number, in_lesson=queued.tab.lesson is not None)
        after = self.workspace.history.state
        if (after.labels, after.selection) != (before.labels, before.selection):
            receipt = receipt.but(changed_at=time.time())
        receipts[queued.tab.id] = receipt.but(failed_at=time.time()) if failed else receipt
