"""How a picture of the cells looks."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from sciviz_dash.records import Record


class Colouring(Record):
    """What the cells are coloured by.

    `name` is that of the column, the feature, or a measure of quality's limit.
    A score is of the `genes`, and `name` is its title.
    """

    kind: Literal[
        "labels", "column", "feature", "score", "pseudotime", "confidence", "quality", "density"
    ] = "labels"
    name: str = ""
    genes: tuple[str, ...] = ()

    def if_among(self, columns: Collection[str]) -> "Colouring | None":
        """Give this colouring, unless it is by a column that is not one of these."""
        return None if self.kind == "column" and self.name not in columns else self


BY_LABELS = Colouring()
BY_DENSITY = Colouring(kind="density")


class Style(Record):
    """How cells are drawn, and the column by which a picture is split into copies."""

    size: float = Field(default=1, ge=0.3, le=3)
    opacity: float = Field(default=0.8, ge=0.05, le=1)
    names: bool = True
    split_by: str | None = None

    def keeping_columns(self, columns: Collection[str]) -> "Style":
        """Stop splitting by a column that is not one of these."""
        return self if self.split_by in columns else self.but(split_by=None)
