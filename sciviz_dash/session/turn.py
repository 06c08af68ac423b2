"""Declaring a command, and what its function is given to act with.

The function first asks for all that it `need`s, and only then changes anything. While something
is not ready it is stopped, and later run again from the start. So a command that fails leaves no
trace, and one that takes a minute is written like one that takes no time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple, cast, get_type_hints

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import to_json

from sciviz_dash.errors import UserError
from sciviz_dash.lazy import lazy
from sciviz_dash.queries.data import features, projected
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Failed
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command, Order, Reliance
from sciviz_dash.session.context import Context
from sciviz_dash.session.document import Document
from sciviz_dash.session.following import with_figure_following
from sciviz_dash.session.history import History
from sciviz_dash.session.regating import regated
from sciviz_dash.session.restoring import restored
from sciviz_dash.session.state import State
from sciviz_dash.session.tab import Notice, Tab
from sciviz_dash.session.workspace import Workspace

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_OUT_OF_DATE = "This page is out of date. Please reload it."


@dataclass
class TabContext(Context):
    """A context on the page, where there is also undo, saved work and lessons."""

    workspace: Workspace
    tab: Tab


@dataclass
class Turn(TabContext):
    """What a command's function is given: a context, with the means to change the work.

    `screen` is as it was when the order arrived. `answers` go with the message of a failure.

    `opening` is the data that the command will open, and `arriving` the work on it once that is
    known. The page can show them meanwhile.
    """

    order: Order
    answers: list[tuple[str, Command]] = field(default_factory=list)
    opening: Source | None = None
    arriving: State | None = None
    _consequences: list[str] = field(default_factory=list, init=False)

    def commit(self, state: State) -> None:
        """Make a state current, as one undo step, once it is known to have features to draw."""
        history = self.workspace.history_of(self.tab)
        before = history.state
        if state == before:
            return
        state, about_gates = regated(self, before, state)
        if (state.data, state.second_file) != (before.data, before.second_file):
            self._need_features(state)
            # The selection's outline would now enclose other cells than those that were selected.
            state = state.but(outline=None)
        # Playing with a lesson is not worth keeping, unless it makes something.
        if self.tab.lesson is None or state.handiwork != before.handiwork:
            state = state.but(scratch=False)
        history.commit(with_figure_following(before, state))
        for text in (*self._consequences, *about_gates):
            self.tell(text)

    def open(self, document: Document, *, checked: bool = True) -> None:
        """Turn to another piece of work, or to a step of a lesson.

        Work that has lost a file cannot be `checked`. It opens so that it can be given another.
        """
        state, changes = self.need_sound(document) if checked else (document.state, [])
        self.leave_lesson()
        if document.screen.lesson:
            self.tab.lesson = History(state)
        elif state != self.workspace.history.state:
            self.workspace.history.commit(state)
        presenting = self.screen.presenting or document.screen.presenting
        self.tab.screen = document.screen.but(
            presenting=presenting,
            first_zooms=document.screen.zooms,
            plot_sizes=self.tab.screen.plot_sizes,
            dark=self.tab.screen.dark,
        )
        self.tab.jobs.retry()
        self.workspace.uploads.prune()
        self.warn_of(changes)

    def need_sound(self, document: Document) -> tuple[State, list[str]]:
        """Give its state, once that fits its data and has features to draw, and what changed."""
        self.opening = document.state.source
        state, changes = restored(self, document, self.workspace.uploads)
        # New work gets another id each time that its command is run, but must stay equal to itself.
        self.arriving = state.but(id=self.state.id)
        self._need_features(state)
        return state, changes

    def leave_lesson(self) -> None:
        if self.tab.lesson and not self.tab.lesson.state.scratch:
            made = " and ".join(self.tab.lesson.state.handiwork) or "changes"
            self.tell(f"The {made} that you made in the lesson are kept under Save.")
        self.tab.lesson = None

    def show(self, **changes: object) -> None:
        self.tab.screen = self.tab.screen.but(**changes)

    def tell(self, text: str) -> None:
        self.tab.notify(Notice(text, "info"))

    def warn_of(self, changes: list[str]) -> None:
        """Say what differs from when the work was saved, in messages that stay until dismissed."""
        for words in changes:
            self.tab.notify(Notice(words, "question"))

    def tell_once_done(self, text: str) -> None:
        """Say what a change costs the user, if and when its state is committed."""
        self._consequences.append(text)

    def need_or_ask(self, reading: Query[T], answer: Callable[[str, str], Command]) -> T:
        """Give the result of reading a file, or ask how to read it.

        If the file is ambiguous, this offers `answer(option, value)` for each way to settle it.
        """
        if isinstance(result := self.get(reading), Failed):
            self.answers = [
                (f"{option.replace('_', ' ').capitalize()}: {value}", answer(option, value))
                for option, values in result.choices.items()
                for value in values[:12]
            ]
        return self.need(reading)

    def _need_features(self, state: State) -> None:
        self.need(features(state.data))
        if state.second_file:
            self.need(projected(state.data, state.second_file))


# A returned state is committed. A returned command is queued in the place of this one.
Effect = State | Command | None


@dataclass(frozen=True)
class Handler:
    function: Callable[..., Effect]
    relies_on: Reliance
    title: str

    def __call__(self, turn: Turn) -> Effect:
        try:
            arguments = self._arguments.validate_python(turn.order.command[1:])
        except ValidationError as error:
            raise UserError(_OUT_OF_DATE) from error
        return self.function(turn, *arguments)

    def preview(self, turn: Turn) -> State:
        """The state that a slider's command would make, without committing it."""
        if get_type_hints(self.function)["return"] is not State:
            raise UserError(_OUT_OF_DATE)
        return cast(State, self(turn))

    @lazy
    def _arguments(self) -> TypeAdapter[tuple[object, ...]]:
        _, *types, _ = get_type_hints(self.function).values()
        return TypeAdapter(tuple[*types])  # type: ignore[valid-type]


_HANDLERS: dict[str, Handler] = {}


def handler_of(command: Sequence[JsonValue]) -> Handler:
    if not command or str(command[0]) not in _HANDLERS:
        raise UserError(_OUT_OF_DATE)
    return _HANDLERS[str(command[0])]


@dataclass(frozen=True)
class command:
    """Declares `function(turn, …)`, so that `function(…)` is a `Command` for a control to carry.

    `title` is shown while it waits.
    """

    relies_on: Reliance
    title: str = "Preparing"

    def __call__(
        self, function: Callable[[Turn, *Arguments], Effect]
    ) -> Callable[[*Arguments], Command]:
        name = function.__name__
        assert name not in _HANDLERS, f"Two commands are called {name}."
        _HANDLERS[name] = Handler(function, self.relies_on, self.title)

        def name_the_command(*arguments: *Arguments) -> Command:
            return Command(to_json([name, *arguments]).decode())

        return name_the_command
