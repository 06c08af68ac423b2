"""Guided lessons, read from TOML files so that a teacher can write one without code."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator

from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.methods.run import Run
from sciviz_dash.records import Record
from sciviz_dash.workspace import edits, opening
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.findings import Findings
from sciviz_dash.workspace.state import MAX_CARDS, Card, Screen, State
from sciviz_dash.workspace.views import Source

BUILT_IN = Path(__file__).parent.parent / "lessons"


class Move(Record):
    """The one move that a step invites: its words, and the settings of a card (from 1) it means."""

    text: str
    card: int = Field(default=1, ge=1, le=MAX_CARDS)
    to: dict[str, Any] = Field(default_factory=dict)


class Step(Record):
    """`claims` restate the text as comparisons of scores, which the tests check."""

    text: str
    sample: str
    cards: tuple[Card, ...] = Field(min_length=1, max_length=MAX_CARDS)
    move: Move | None = None
    tab: str = "rs"
    enlarged: bool = False
    clustered: bool = False
    claims: tuple[str, ...] = ()

    @field_validator("sample")
    @classmethod
    def _known(cls, sample: str) -> str:
        if sample not in SAMPLES:
            raise ValueError(f"the sample must be one of {', '.join(SAMPLES)}")
        return sample

    def state(self, findings: Findings, run: Run) -> State:
        state = opening.first_state(findings, Source(sample=self.sample), run).but(cards=self.cards)
        if self.clustered:
            state = edits.with_clusters(findings, state, Screen().clustering, None, run)
        return state

    def moved(self, state: State) -> State:
        if self.move is None or self.move.card > len(state.cards):
            return state
        index = self.move.card - 1
        return state.with_card(index, state.cards[index].with_values(self.move.to))


class Lesson(Record):
    title: str
    steps: tuple[Step, ...] = Field(min_length=1)

    def document(self, key: str, number: int, findings: Findings, run: Run) -> Document:
        step = self.steps[number]
        focus = min(step.move.card, len(step.cards)) - 1 if step.move else 0
        screen = Screen(lesson=key, step=number, tab=step.tab, enlarged=step.enlarged, focus=focus)
        return Document(state=step.state(findings, run), screen=screen)


def load(*folders: Path) -> dict[str, Lesson]:
    """The built-in lessons and those in the folders, by file name."""
    lessons = {}
    for path in (path for folder in (BUILT_IN, *folders) for path in sorted(folder.glob("*.toml"))):
        try:
            lessons[path.stem] = Lesson(**tomllib.loads(path.read_text("utf-8-sig")))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"The lesson {path.name} is not valid TOML: {error}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(str(at + 1 if isinstance(at, int) else at) for at in first["loc"])
            raise ValueError(f"In the lesson {path.name}, {place}: {first['msg']}") from error
    return lessons
