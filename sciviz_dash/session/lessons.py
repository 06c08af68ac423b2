"""Guided lessons, read from TOML files so that a teacher can write one without code."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator, model_validator

from sciviz_dash.basis.cards import Card
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.errors import UserError
from sciviz_dash.methods import catalogue
from sciviz_dash.ordering import by_name
from sciviz_dash.queries.data import column
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import Check, Source
from sciviz_dash.records import Record, pack, refusal
from sciviz_dash.session import opening
from sciviz_dash.session.document import Document
from sciviz_dash.session.lesson_actions import Action, after
from sciviz_dash.session.screen import Screen, Task
from sciviz_dash.session.state import MAX_CARDS, State, numbered

BUILT_IN = Path(__file__).parent.parent / "lessons"
# The details that a step may open. They are listed so that a slip in a lesson's file is reported.
LessonTab = Literal[
    "rs",
    "scores",
    "loadings",
    "map",
    "tuning",
    "markers",
    "verdict",
    "shuffled",
    "held_out",
    "phases",
    "graphs",
    "curve",
    "cycle",
    "gates",
    "class_quality",
]


class Move(Record):
    """The one move that a step invites, in words.

    It may set a `card` (from 1) `to` some settings, or it `does` an action.
    """

    text: str
    card: int = Field(default=1, ge=1, le=MAX_CARDS)
    to: dict[str, object] = Field(default_factory=dict)
    does: Action | None = None

    @property
    def can_be_shown(self) -> bool:
        return bool(self.to or self.does)


class LessonStep(Record):
    """One step of a lesson: its text, and the work and screen that it shows.

    `sample` is the key of an example, as lesson files spell it. `done` are the actions that have
    been taken on it, in order. Without `cards`, it has the dashboard's own. `claims` restate the
    text as comparisons of scores, which the tests check.
    """

    text: str
    sample: str
    cards: tuple[Card, ...] = Field(default=(), max_length=MAX_CARDS)
    done: tuple[Action, ...] = ()
    only: str | None = None
    labels: str | None = None
    hold_out: Literal["donors", "cells"] = "donors"
    view: Task = "explore"
    move: Move | None = None
    tab: LessonTab = "rs"
    enlarged: bool = False
    clustered: bool = False
    claims: tuple[str, ...] = ()

    @field_validator("sample")
    @classmethod
    def _known(cls, example: str) -> str:
        if example not in EXAMPLES:
            raise UserError(f"the sample must be one of the examples: {', '.join(EXAMPLES)}")
        return example

    def moved(self, results: Results, state: State) -> State:
        """Give the work once the step's move has been made."""
        if self.move is None:
            return state
        if self.move.does:
            state = after(self.move.does, results, state)
        return state.with_card(state.card(self.move.card - 1).with_values(self.move.to))


class Lesson(Record):
    """A titled series of steps. If `sharper`, cards start as the dashboard's; else as published."""

    title: str
    sharper: bool = False
    steps: tuple[LessonStep, ...] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _as_new_cards(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for step in fields.get("steps", ()):
            for card in step.get("cards", ()):
                # An unknown method is left for the card to refuse, which says where it is.
                if (entry := catalogue.METHODS.get(card.get("method", ""))) is None:
                    continue
                card.setdefault("turned", entry.faces_any_way)
                start = entry.sharper if fields.get("sharper") else {}
                card["settings"] = {**start, **card.get("settings", {})}
        return fields

    def document(self, results: Results, key: str, number: int) -> Document:
        step = self.steps[number]
        state = opening.first_state(results, Source(sample=step.sample))
        cards = numbered(step.cards) or state.cards
        state = state.but(cards=cards, check=Check(cells=step.hold_out == "cells"))
        if step.only:
            types = state.required_labels()
            if step.only not in types.classes:
                raise UserError(
                    f"This lesson asks for “{step.only}”, which is not among its labels."
                )
            state = state.but(subset=pack(types.codes == types.classes.index(step.only)))
        if step.labels:
            state = state.but(labels=results.need(column(state.source, step.labels)))
        for action in step.done:
            state = after(action, results, state)
        if step.clustered:
            state = after("clusters", results, state)
        screen = Screen(
            lesson=key,
            step=number,
            task=step.view,
            detail=step.tab,
            opened_tabs=() if step.view == "explore" else (step.tab,),
            enlarged=step.enlarged,
            focus=step.move.card - 1 if step.move else 0,
        )
        return Document(state=state, screen=screen)


def load(*folders: Path) -> dict[str, Lesson]:
    """The built-in lessons and those in the folders, by file name."""
    lessons = {}
    listings = [by_name(folder.glob("*.toml"), str) for folder in (BUILT_IN, *folders)]
    for path in (path for listing in listings for path in listing):
        try:
            lessons[path.stem] = Lesson(**tomllib.loads(path.read_text("utf-8-sig")))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"The lesson {path.name} is not valid TOML: {error}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(str(at + 1 if isinstance(at, int) else at) for at in first["loc"])
            raise UserError(f"In the lesson {path.name}, {place}: {refusal(error)}") from error
    return lessons
