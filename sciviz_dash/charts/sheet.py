"""The sheet that a figure is printed on."""

from typing import Literal

from pydantic import Field

from sciviz_dash.records import Record

# A panel's width, in sixths of the sheet's.
Sixths = Literal[2, 3, 4, 6]


class Sheet(Record):
    """The settings that all of a figure's panels share.

    `width` is in millimetres, and `font` in points. `rings` mark unsupported classes.
    """

    width: float = Field(default=183, ge=50, le=300)
    font: float = Field(default=7, ge=5, le=14)
    letters: Literal["lower", "upper", "none"] = "lower"
    titles: bool = True
    captions: bool = False
    shared_legends: bool = True
    rings: bool = True

    def letter(self, position: int) -> str:
        return chr(ord("A" if self.letters == "upper" else "a") + position)
