"""Carrying out the page's commands for Python, which waits for each and is told the messages."""

import copy
import json
import shutil
import sys
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from sciviz_dash.api.files import LocalFiles, OneOrMore
from sciviz_dash.errors import UserError
from sciviz_dash.methods.on_disk.folder import forget_lost_files
from sciviz_dash.methods.run import Run
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.results import Failed, Ready, Unavailable
from sciviz_dash.queries.views import File, Source
from sciviz_dash.runtime.jobs import Runtime
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session import questions
from sciviz_dash.session.command import Command, Order
from sciviz_dash.session.context import Context
from sciviz_dash.session.document import Document, Receipt
from sciviz_dash.session.history import History
from sciviz_dash.session.launches import computed_folder
from sciviz_dash.session.state import State
from sciviz_dash.session.tab import Notice, Tab
from sciviz_dash.session.turn import Effect, Turn, handler_of
from sciviz_dash.session.workspace import ServerOptions, Workspace
from sciviz_dash.steps.recipe import Recipe

# A command, or a function that is written like one and may give one to carry out.
Step = Command | Callable[[Turn], Effect]
Progress = Callable[[float, str], None]
_NAME = "python"


class _PrivateWorkspace(Workspace):
    """It starts with nothing open, in a folder that lasts as long as it does."""

    uploads: LocalFiles
    uploads_class = LocalFiles
    # A program would wait for that work before it could end, so only a notebook gains by it.
    prepares_ahead = "ipykernel" in sys.modules

    def __init__(self, scheduler: str | None) -> None:
        folder = Path(mkdtemp(prefix="sciviz-"))
        computed = computed_folder(None)
        weakref.finalize(self, _clean_up, folder, computed)
        runtime = Runtime(dask_address=scheduler, computed=computed)
        super().__init__(_NAME, ServerOptions(folder, sys.maxsize, (), {}), runtime)

    def first_document(self) -> Document:
        return Document(state=State(source=Source(), recipe=Recipe(), scratch=True))


def _clean_up(folder: Path, computed: Path) -> None:
    """Delete a workspace's folder, and what was computed from the copies of data in it."""
    shutil.rmtree(folder, ignore_errors=True)
    forget_lost_files(computed)


class Driver:
    """One more tab of a workspace, without a page. A page may be showing the same workspace.

    `messages` has all that it was told, and `asked` the questions that it has not answered.
    """

    def __init__(
        self, *, quiet: bool = False, progress: Progress | None = None, scheduler: str | None = None
    ) -> None:
        self.workspace = _PrivateWorkspace(scheduler)
        self.tab = self.workspace.tab(_NAME)
        self.quiet = quiet
        self.messages: list[str] = []
        self.asked: list[Notice] = []
        self._run = Run(progress=progress) if progress else Run()
        self._owned: set[File] = set()
        self._standing: list[str] = []
        self._kept: list[Ready[object]] = []

    @property
    def state(self) -> State:
        return self.workspace.history.state

    @property
    def context(self) -> Context:
        """The work as it is now, with results that wait."""
        return Context(self.state, self.tab.screen, self.results())

    def results(self) -> Results:
        return self.solver(Solver)

    def solver(self, kind: Callable[..., Solver]) -> Solver:
        """Make a new one for each call, since a solver holds on to all that it has solved."""
        solver = self.workspace.runtime.solver(self.workspace.uploads.locate, kind)
        return replace(solver, run=self._run, owned=self._owned)

    def files(self, given: OneOrMore) -> tuple[File, ...]:
        return self.workspace.uploads.take(given, self.tell)

    def do(self, *steps: Step) -> None:
        """Carry out the steps as one undo step. If any fails, none leaves a trace."""
        results = self.results()
        while True:
            # On a copy and without the lock, so that a page on this work is not held up.
            before = self.state
            trial = copy.copy(self.workspace)
            trial.history = History(before)
            tab = replace(self.tab, notices=[])
            for step in steps:
                _carry_out(step, results, trial, tab)
            with self.workspace.lock:
                if self.state is before:
                    self.tab.screen = tab.screen
                    self._commit(trial.history.state)
                    break
        self._hear(tab.notices, results)

    def travel(self, command: Command) -> None:
        """Undo or redo, which need the real history."""
        results = self.results()
        with self.workspace.lock:
            before = self.state
            _carry_out(command, results, self.workspace, self.tab)
            self._let_pages_know(before)
        self._hear([], results)

    def tell(self, text: str) -> None:
        self.messages.append(text)
        if not self.quiet:
            print(text, file=sys.stderr)

    def questions(self) -> list[Notice]:
        return [*self.asked, *questions.standing(self.context)]

    def _commit(self, state: State) -> None:
        before = self.state
        history = self.workspace.history
        if state.id != before.id:
            history.state = state  # Nothing was open, so there is nothing to go back to.
        elif state != before:
            history.commit(state)
        self._let_pages_know(before)

    def _let_pages_know(self, before: State) -> None:
        """Note a change of the labels or the selection, which a page's next order may rely on."""
        if (self.state.labels, self.state.selection) != (before.labels, before.selection):
            self.workspace.receipts[self.tab.id] = Receipt(changed_at=time.time())
        if len(self.workspace.tabs) > 1:
            self.workspace.save(self.tab)  # A page lists the work under Save.

    def _hear(self, notices: list[Notice], results: Results) -> None:
        """Pass on the commands' messages, and whatever is new in what the page always shows."""
        self.asked += [notice for notice in notices if notice.tone == "question" and notice.answers]
        told = [_in_words(notice) for notice in notices]
        context = Context(self.state, self.tab.screen, results)
        wanted = (dataset(context.state.source), features(context.data))
        if isinstance(results, Solver):
            # Either may be too large for the cache to keep.
            self._kept = [results.solve(query) for query in wanted]
        standing = [*questions.notes(context), *map(_in_words, questions.standing(context))]
        said = " ".join(told)
        news = [text for text in standing if text not in self._standing and text not in said]
        self._standing = standing
        for text in (*told, *news):
            self.tell(text)


def _carry_out(step: Step | None, results: Results, workspace: Workspace, tab: Tab) -> None:
    while step:
        command = json.loads(step.json) if isinstance(step, Command) else []
        state = workspace.history.state
        turn = Turn(state, tab.screen, results, workspace, tab, Order(number=0, command=command))
        try:
            effect = handler_of(command)(turn) if isinstance(step, Command) else step(turn)
        except Unavailable as stopped:
            assert isinstance(stopped.reason, Failed), "These results wait, so none is pending."
            raise UserError(stopped.reason.message) from None
        if isinstance(effect, State):
            turn.commit(effect)
        step = effect if isinstance(effect, Command) else None


def _in_words(notice: Notice) -> str:
    if notice.tone != "question" or not notice.answers:
        return notice.text
    calls = " or ".join(f"work.answer({words!r})" for words, _ in notice.answers)
    return f"{notice.text} Reply with {calls}."
