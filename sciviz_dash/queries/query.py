"""A query names a computation without running it, so it can be a cache key and a job."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar, TypeVarTuple

from sciviz_dash.methods.run import Run
from sciviz_dash.queries.results import Result
from sciviz_dash.queries.views import File, Input, Source, View

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Subject = TypeVar("Subject", bound=Source | Input | View)
Others = TypeVarTuple("Others")
# An "instant" query is answered on the spot. Each other lane has threads of its own.
Lane = Literal["instant", "frames", "data", "pictures", "scores", "slow", "sweeps", "chores"]
Shelf = Literal["data", "stages", "results"]


class Results(Protocol):
    def get(self, query: "Query[T]") -> Result[T]:
        """Give the query's answer so far: ready, pending or failed."""

    def need(self, query: "Query[T]") -> T:
        """Give the query's value. Without one, this stops the function that asked."""


class Solving(Results, Protocol):
    """The solver, as a query's function sees it. Here `get` and `need` wait for the answer."""

    run: Run
    dask_address: str | None
    computed: Path | None

    def locate(self, file: File) -> Path: ...

    def staged(self, source: Source, scope: Hashable) -> Run:
        """A run that remembers an estimator's stages for other fits within the same scope."""

    def make_room_for(self, data: Input) -> None:
        """Let go of the features and stages of the same files with other cells or steps."""


@dataclass(frozen=True)
class Query(Generic[T_co]):
    """A function with its arguments, and how it is to be run and cached.

    `after` must be ready before this takes a thread. With no `shelf`, it is not cached.
    """

    function: Callable[..., T_co]
    arguments: tuple[object, ...]
    source: Source = field(compare=False)
    lane: Lane = field(compare=False)
    shelf: Shelf | None = field(compare=False)
    after: "Query[object] | None" = field(compare=False)
    urgent: bool = field(compare=False)


@dataclass(frozen=True)
class query:
    """Declares `function(solver, subject, …) -> T`, so that `function(subject, …)` is a `Query[T]`.

    `after` gives, for the same subject, the query that must be ready first.
    `fits` means that the query runs the view's estimator, so a slow one moves it to the slow lane.
    """

    lane: Lane
    shelf: Shelf | None = "results"
    after: Callable[..., Query[object]] | None = None
    fits: bool = False
    urgent: bool = False

    def __call__(
        self, function: Callable[[Solving, Subject, *Others], T]
    ) -> Callable[[Subject, *Others], Query[T]]:
        def make_query(subject: Subject, *others: *Others) -> Query[T]:
            slow = self.fits and isinstance(subject, View) and subject.entry.slow
            return Query(
                function,
                (subject, *others),
                _source_of(subject),
                "slow" if slow else self.lane,
                self.shelf,
                self.after(subject) if self.after else None,
                self.urgent,
            )

        return make_query


def _source_of(subject: Source | Input | View) -> Source:
    if isinstance(subject, View):
        return subject.data.source
    return subject.source if isinstance(subject, Input) else subject
