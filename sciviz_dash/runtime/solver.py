"""Working a query out on this thread, with all that it needs."""

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sciviz_dash.errors import FileGone
from sciviz_dash.memory import give_back_freed_memory, give_back_memory
from sciviz_dash.methods.on_disk.surroundings import Surroundings, within
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.blas import one_blas_thread
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Ready, Result, outcome
from sciviz_dash.queries.views import File, Input, Source
from sciviz_dash.records import records_in
from sciviz_dash.runtime.cache import CacheKey, Caches, new_caches

T = TypeVar("T")
_LONG_SECONDS = 2


@dataclass
class Solver:
    """Answers queries, and is given to their functions. It is the only way into the caches.

    Users may share the caches, since keys name content. But anyone can name a file, so a result is
    given only to an asker whose `locate` has found every file in its query. Those are `owned`.

    Given a folder for what is `computed` from them, large matrices stay on disk.
    """

    locate: Callable[[File], Path]
    caches: Caches = field(default_factory=new_caches)
    run: Run = field(default_factory=Run)
    dask_address: str | None = None
    owned: set[File] = field(default_factory=set)
    computed: Path | None = None
    # A result too large for the cache must still last from one step of a query to the next.
    _held: set[Ready[object]] = field(default_factory=set, init=False)

    def solve(self, query: Query[T]) -> Ready[T]:
        @one_blas_thread()
        def compute() -> T:
            start = time.monotonic()
            try:
                with within(Surroundings(self.run.progress, self.dask_address)):
                    return query.function(self, *query.arguments)
            except FileGone:
                self._forget(query.source)
                raise
            finally:
                if time.monotonic() - start > _LONG_SECONDS:
                    give_back_freed_memory()

        for file in self._unproven_files(query):
            self.locate(file)
            self.owned.add(file)
        if query.shelf is None:
            return Ready(compute())
        result = self.caches[query.shelf].get((query.source, query), compute, self._waiting)
        self._held.add(result)
        return result

    def peek(self, query: Query[T]) -> Ready[T] | None:
        """Give a cached result if that costs nothing. Proving a file can mean reading all of it."""
        if query.shelf is None or self._unproven_files(query):
            return None
        return self.caches[query.shelf].peek((query.source, query))

    def need(self, query: Query[T]) -> T:
        return self.solve(query).value

    def get(self, query: Query[T]) -> Result[T]:
        return outcome(lambda: self.need(query))

    def staged(self, source: Source, scope: Hashable) -> Run:
        def stage(source: Source, scope: Hashable, key: Hashable, compute: Callable[[], T]) -> T:
            return self.caches["stages"].get((source, (scope, key)), compute, self._waiting).value

        of_file = partial(stage, source.as_read, "file")
        return replace(self.run, stage=partial(stage, source, scope), file_stage=of_file)

    def make_room_for(self, data: Input) -> None:
        def inputs_in(key: CacheKey) -> Iterable[Input]:
            return records_in(key, Input) if key[0].files == data.source.files else ()

        # Corrected features are made from the plain ones, and shown beside them.
        self.caches["data"].forget(
            lambda key: any(_plain(own) != _plain(data) for own in inputs_in(key))
        )
        self.caches["stages"].forget(lambda key: any(own != data for own in inputs_in(key)))
        give_back_memory()

    def _forget(self, gone: Source) -> None:
        """Have a data set found and read afresh. It may have been read from another user's copy."""
        self.owned -= set(gone.files)
        for cache in self.caches.values():
            cache.forget(lambda key: key[0].files == gone.files, even_if_held=True)

    def _unproven_files(self, query: Query[T]) -> list[File]:
        return [file for file in records_in(query.arguments, File) if file not in self.owned]

    def _waiting(self) -> None:
        self.run.progress(0, "Working")


def _plain(data: Input) -> Input:
    return data.but(source=data.source.as_read, recipe=data.recipe.uncorrected)
