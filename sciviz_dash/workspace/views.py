"""A view is a value: all that decides a picture. It is the cache key and the exported script."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sciviz_dash.methods import catalogue
from sciviz_dash.methods.parameters import Value
from sciviz_dash.records import Record
from sciviz_dash.steps.recipe import Recipe

MAX_COMPONENTS = 100
Axes = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=MAX_COMPONENTS)], ...],
    Field(min_length=1, max_length=MAX_COMPONENTS),
]


class File(Record):
    """A file by its name and the SHA-256 of its content; never by a path."""

    name: str
    digest: str = Field(default="0" * 64, pattern="^[0-9a-f]{64}$")


class ReadOptions(Record):
    features_in: str | None = None
    genome: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    annotations: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


class Source(Record):
    sample: str | None = None
    files: tuple[File, ...] = ()
    options: ReadOptions = ReadOptions()
    label_table: File | None = None


class Input(Record):
    """The cells (a packed mask over the file; None for all) and steps that make the features."""

    source: Source
    recipe: Recipe
    cells: bytes | None = None


class Configured(Record):
    """A method with a checked value for each of its parameters."""

    method: str
    settings: tuple[tuple[str, Value], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "method" not in fields:
            return fields
        settings = catalogue.lookup(fields["method"]).settings(dict(fields.get("settings", ())))
        return {**fields, "settings": tuple(settings.items())}

    @property
    def entry(self) -> catalogue.Method:
        return catalogue.lookup(self.method)

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.settings)

    def with_values(self, values: dict[str, Any]) -> Self:
        return self.but(settings=self.values | values)


class Link(Configured):
    """A linear method whose components feed another, fitted to the labels or to a `column`."""

    components: int = Field(default=10, ge=1, le=MAX_COMPONENTS)
    column: str | None = None


class View(Configured):
    """`labels` holds packed class codes; `fitted` and `placed` are packed masks over the file.

    A supervised method is fitted to labelled cells only. Every other placed cell, and every cell
    of the `guest` file, gets its coordinates from its features alone.
    """

    data: Input
    labels: bytes | None = None
    axes: Axes = (0, 1)
    fitted: bytes | None = None
    placed: bytes | None = None
    links: tuple[Link, ...] = ()
    links_as: Literal["input", "start"] = "input"
    similarity: File | None = None
    guest: Source | None = None
    shuffled: bool = False
    seed: int = 0

    @property
    def sees_labels(self) -> bool:
        return any(step.entry.uses_labels for step in (self, *self.links))
