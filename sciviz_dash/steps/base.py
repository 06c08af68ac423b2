"""What a step is: the settings that it declares, and the data that it is handed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar, overload

import numpy as np
from anndata import AnnData
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.kinds import KINDS, Kind
from sciviz_dash.typed_numbers import parse_number

T = TypeVar("T")


class Stage(IntEnum):
    """When a step runs, and what it may change."""

    CELLS = auto()  # sees the whole file, and narrows `keep`
    LINEAR = auto()  # changes the values of the cells that remain
    CHOOSE = auto()  # narrows `chosen`; a second file is given the same features
    LOG = auto()  # changes the values again, into those of colours and markers
    WEIGH = auto()  # changes the chosen features, which are now all that `block` holds
    REDUCE = auto()  # sets or changes `reduced`
    CORRECT = auto()  # changes `reduced` of all modalities together, once they are finished


@dataclass(frozen=True)
class StepData:
    """One modality of a file, on its way through the steps."""

    adata: AnnData
    matrix: str
    block: Block
    keep: np.ndarray  # a mask of the file's cells
    chosen: np.ndarray  # a mask of the block's features
    expression: Block | None = None  # every feature, as the LOG stage left it
    depth: np.ndarray | None = None  # each row's total counts, before they were normalised
    reduced: np.ndarray | None = None  # the space for distances, unless that is the block
    axis_name: str = "features"
    faint: np.ndarray | None = None  # the components that `reduced` leaves out
    wide: np.ndarray | None = None  # both as one array, as they were first made
    labels: np.ndarray | None = None  # a class code for each row, in a step that sees labels
    conditions: np.ndarray | None = None  # a code for each row, in a step that corrects
    left_out: tuple[str, ...] = ()
    run: Run = field(default_factory=Run)

    @classmethod
    def of(cls, adata: AnnData, matrix: str, modality: str) -> "StepData":
        block = matrices.block(adata, matrix, modality)
        everything = np.ones(len(block.names), dtype=bool)
        return cls(adata, matrix, block, keep=np.ones(adata.n_obs, dtype=bool), chosen=everything)

    @property
    def detectors(self) -> list[str]:
        """A cytometer's own name for each feature of the block."""
        return matrices.detectors(self.adata, self.matrix, self.block)

    def with_values(self, values: Matrix) -> "StepData":
        return replace(self, block=replace(self.block, values=values))

    def noting(self, *left_out: str) -> "StepData":
        return replace(self, left_out=(*self.left_out, *left_out))

    def without_cells(self, cells: np.ndarray, reason: str) -> "StepData":
        lost = (self.keep & cells).sum()
        if not lost:
            return self
        fewer = replace(self, keep=self.keep & ~cells)
        return fewer.noting(f"Left out {counted(lost, 'cell')} {reason}")


@dataclass
class Setting(Generic[T]):
    """A value in the recipe, named after the step's attribute that holds it.

    The default gives its type, and must leave the step off: it is what older work gets. Numbers
    run from 0 to `most`. Ticking a box unticks the one that it `excludes`.
    """

    label: str
    default: T
    help: str = ""
    most: float | None = None
    excludes: str | None = None

    def __set_name__(self, owner: type["Step"], name: str) -> None:
        self.name = name
        owner.settings = {**owner.settings, name: self}

    @overload
    def __get__(self, holder: None, owner: type) -> Self: ...

    @overload
    def __get__(self, holder: "Holder", owner: type) -> T: ...

    def __get__(self, holder: "Holder | None", owner: type) -> Self | T:
        """Give a step's value, or on the step's class, the setting itself."""
        return self if holder is None else holder.value_of(self)

    def checked(self, value: object) -> T:
        """The value in its proper type, also from the text of a command line."""
        parser, wanted = self._rule
        number = None
        if isinstance(value, str) and type(self.default) in (int, float):
            whole = isinstance(self.default, int)
            number = parse_number(value, whole=whole, least=0, most=self.most or np.inf)
        try:
            return parser.validate_python(value if number is None else number)
        except ValidationError:
            raise UserError(
                f"“{self.label}” ({self.name}) must be {wanted}, not “{str(value)[:60]}”."
            ) from None

    @lazy
    def _rule(self) -> tuple[TypeAdapter[Any], str]:
        if isinstance(self.default, bool):
            return TypeAdapter(bool), "true or false"
        if isinstance(self.default, str):
            return TypeAdapter(Annotated[str, BeforeValidator(lambda name: name or "")]), "a name"
        if isinstance(self.default, tuple):
            return TypeAdapter(tuple[str, ...]), "a list of names"
        span = "from 0 up" if self.most is None else f"from 0 to {self.most:g}"
        limits = Field(ge=0, le=self.most, allow_inf_nan=False)
        if isinstance(self.default, int):
            return TypeAdapter(Annotated[int, limits]), f"a whole number {span}"
        return TypeAdapter(Annotated[float, limits]), f"a number {span}"


class Holder(Protocol):
    """What has a value for every setting: a recipe, or one of its steps."""

    def value_of(self, setting: Setting[T]) -> T: ...


@dataclass(frozen=True, eq=False)
class Measure:
    """The histogram beside a filter: a value for each of the file's cells, and the cut if any."""

    values: np.ndarray
    cut: float | None
    log: bool


@dataclass(frozen=True)
class Control:
    """A setting as the page shows it: a tick box for a bool, and otherwise a number box."""

    name: str
    label: str
    help: str
    value: bool | float
    section: Literal["cells", "steps"]
    measure: Measure | None = None


class Step:
    """One step of preprocessing. Each fit makes a new one, which keeps what it learns."""

    stage: ClassVar[Stage]
    kinds: ClassVar[tuple[Kind, ...]] = tuple(KINDS)
    sees_labels: ClassVar[bool] = False
    places_new_cells: ClassVar[bool] = True
    settings: ClassVar[dict[str, Setting[Any]]] = {}

    def __init__(self, kind: Kind, values: Mapping[str, Any]) -> None:
        self.kind = kind
        self._values = values  # of every setting in the recipe

    def value_of(self, setting: Setting[T]) -> T:
        """Give the recipe's value for a setting, such as `Log.log`, which may be another step's."""
        return self._values[setting.name]

    def is_on(self) -> bool:
        """Whether the step runs: once a setting leaves its default, and always if it has none."""
        changed = [self.value_of(own) != own.default for own in self.settings.values()]
        return any(changed) or not changed

    def suggest(self, data: StepData) -> dict[str, Any]:
        """The settings that a newly opened file should start with."""
        return {}

    def controls(self, data: StepData) -> list[Control]:
        section: Literal["cells", "steps"] = "cells" if self.stage is Stage.CELLS else "steps"
        return [
            Control(name, setting.label, setting.help, self.value_of(setting), section)
            for name, setting in self.settings.items()
            if not isinstance(setting.default, tuple | str)
        ]

    def fit(self, data: StepData) -> StepData:
        """Learn from the first file, and return it with the step applied."""
        return self.apply(data)

    def apply(self, data: StepData) -> StepData:
        """Repeat the fitted step. The arrays that come in may be the user's: make new ones."""
        raise NotImplementedError(f"{type(self).__name__} needs an apply method")

    def describe(self) -> list[str]:
        """What the fitted step did, for the list of steps and the methods paragraph."""
        return []
