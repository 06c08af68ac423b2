"""A view is a value: all that decides a picture. It is the cache key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sciviz_dash.dataset.study import DesignEdits
from sciviz_dash.io.marker_columns import Role
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.parameters import Slider, Value
from sciviz_dash.records import Record
from sciviz_dash.steps.recipe import Recipe

MAX_COMPONENTS = 100
# The digest of a file that is read once, where it lies.
UNCHECKED = "0" * 64
DIGEST = "[0-9a-f]{64}|[0-9]{1,15}-[0-9a-f]{16}-[0-9a-f]{32}"
Components = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=MAX_COMPONENTS)], ...],
    Field(min_length=1, max_length=MAX_COMPONENTS),
]


class File(Record):
    """A file by its name and the SHA-256 of its content; never by a path.

    `folder` is where it lay within a folder that was dropped. A file that is too large to hash is
    stamped instead, as `session/identity.py` describes.
    """

    name: str
    folder: tuple[str, ...] = ()
    digest: str = Field(default=UNCHECKED, pattern=f"^({DIGEST})$")

    @property
    def is_stamped(self) -> bool:
        return "-" in self.digest

    @property
    def likeness(self) -> str:
        """The part of the digest that a moved or copied file keeps."""
        return self.digest.rsplit("-", 1)[0]

    @property
    def size(self) -> int | None:
        """The bytes of a stamped file."""
        return int(self.digest.split("-")[0]) if self.is_stamped else None

    @property
    def plain(self) -> "File":
        """The file without what the user chose about it, such as how to join it."""
        return File(name=self.name, folder=self.folder, digest=self.digest)


class Companion(File):
    """A file about the cells of another. `join` is the user's yes to matching them by position."""

    join: str | None = None


class MarkerFile(File):
    """A file of markers, with the user's choices: columns' `roles`, and `only` some of its rows."""

    sheet: str | None = None
    roles: tuple[tuple[int, Role], ...] = ()
    only: tuple[tuple[Role, str], ...] = ()


class StarterList(Record):
    """Stands for the list of markers that comes with the app, where a `MarkerFile` would."""


class ReadOptions(Record):
    features_in: str | None = None
    genome: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    join: str | None = None
    conventions: str | None = None
    object: str | None = None
    label: str | None = None
    annotations: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


class Source(Record):
    """Where the data comes from, and how it is read.

    That is `files`, or else a bundled example. Saved work holds the example's key as `sample`.
    """

    sample: str | None = None
    files: tuple[File, ...] = ()
    options: ReadOptions = ReadOptions()
    label_table: Companion | None = None
    sample_sheet: File | None = None
    design: DesignEdits = DesignEdits()

    @property
    def as_read(self) -> "Source":
        return self.but(design=DesignEdits())

    def read_with(self, option: str, value: object) -> "Source":
        return self.but(options=self.options.with_entry(option, value))

    @property
    def all_files(self) -> list[File]:
        return [file for file in (*self.files, self.label_table, self.sample_sheet) if file]


# What the names of classes can be suggested from.
Origin = MarkerFile | Source | StarterList


class Input(Record):
    """What makes the features.

    `cells` is a packed mask over the file, or None for all. Masks and labels go by position, so
    `cell_ids` is a digest of the ids that they were made for. `labels` are for steps that use them.
    """

    source: Source
    recipe: Recipe
    cells: bytes | None = None
    cell_ids: str | None = None
    labels: bytes | None = None


class Check(Record):
    """What is held out: whole `groups` of a column, random `cells`, or by default donors."""

    groups: str | None = None
    cells: bool = False
    n_folds: int | None = Field(default=None, ge=2, le=10)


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
    def values(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def extends_paper(self) -> bool:
        return self.entry.extends_paper(self.values)

    @property
    def extension(self) -> str:
        return self.entry.extension_for(self.values)

    @property
    def places_blind(self) -> bool:
        return self.entry.places_blind(self.values)

    def with_values(self, values: Mapping[str, object]) -> Self:
        return self.with_entry("settings", {**self.values, **values})


class Link(Configured):
    """A linear method whose components feed another, fitted to the labels or to a `column`."""

    components: int = Field(default=10, ge=1, le=MAX_COMPONENTS)
    column: str | None = None


class View(Configured):
    """All that decides a picture: its input, method, settings and seed.

    `labels` holds packed class codes; `fitted` and `placed` are packed masks over the file.

    A supervised method is fitted to labelled cells only. Every other placed cell, and every cell
    of the `second_file`, gets its coordinates from its features alone. A `turned` picture faces the
    same way as the others.
    """

    data: Input
    labels: bytes | None = None
    axes: Components = (0, 1)
    fitted: bytes | None = None
    placed: bytes | None = None
    links: tuple[Link, ...] = ()
    links_as: Literal["input", "start"] = "input"
    similarity: Companion | None = None
    second_file: Source | None = None
    shuffled: bool = False
    seed: int = 0
    turned: bool = False

    @property
    def sees_labels(self) -> bool:
        return any(step.entry.uses_labels for step in (self, *self.links))

    @property
    def at_rest(self) -> "View":
        """The view that decides how this one is turned: itself, before any slider was dragged.

        If each setting had a turn of its own, a drag could flip the picture halfway.
        """
        entry = self.entry
        sliders = [] if entry.slow else [p for p in entry.parameters if isinstance(p, Slider)]
        first = {own.name: entry.sharper.get(own.name, own.default) for own in sliders}
        return self.with_values(first).but(turned=False)

    @property
    def title(self) -> str:
        if not self.entry.refittable:
            return str(self.values["name"])
        links = " + ".join(link.entry.name for link in self.links)
        joint = "on" if self.links_as == "input" else "from"
        return f"{self.entry.name} {joint} {links}" if links else self.entry.name

    @property
    def column_name(self) -> str:
        """Name the picture in exports, by every method in its chain: any may have seen labels."""
        return "_".join(dict.fromkeys(step.method for step in (self, *self.links)))
