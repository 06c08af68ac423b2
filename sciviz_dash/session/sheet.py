"""The sheet that a figure is printed on, and which chart each of its panels shows."""

from typing import Literal

from pydantic import Field

from sciviz_dash.records import Record

MAX_SUBFIGURES = 16


class Subject(Record):
    """One chart on the screen: of Explore, or a `tile`'s plot of that `number`.

    For a card and its elbow, the `number` is the card's id. A panel's chart of one class, or
    of one feature in it, also holds that class's id and that feature's name.
    """

    kind: Literal["card", "elbow", "scores", "details", "tile"]
    number: int = Field(default=0, ge=0)
    tile: str = ""
    class_id: str | None = None
    feature: str | None = None

    @property
    def is_of_a_class(self) -> bool:
        return self.tile in ("changes", "levels")

    @property
    def is_of_a_feature(self) -> bool:
        return self.tile == "levels"
