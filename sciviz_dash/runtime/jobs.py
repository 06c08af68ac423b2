"""Asking without waiting: one asker's jobs, and the answers of one round of asking."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Failed, Pending, Ready, Result, value_of
from sciviz_dash.queries.views import File, Source
from sciviz_dash.runtime.cache import Caches, new_caches
from sciviz_dash.runtime.scheduler import Job, Scheduler
from sciviz_dash.runtime.solver import Solver

T = TypeVar("T")
# A job in these lanes is often so quick that waiting spares the page a second visit.
_PATIENCE_SECONDS = {"data": 0.12, "pictures": 0.12}
_PREVIEW_LANES = ("instant", "data", "pictures")


@dataclass
class Runtime:
    """The caches and threads that all users share.

    Sweeps and passes over the disk go to a Dask cluster, if there is one. `computed` is the folder
    for what is computed from large files.
    """

    caches: Caches = field(default_factory=new_caches)
    scheduler: Scheduler = field(default_factory=Scheduler)
    dask_address: str | None = None
    computed: Path | None = None

    def solver(
        self, locate: Callable[[File], Path], kind: Callable[..., Solver] = Solver
    ) -> Solver:
        return kind(locate, self.caches, dask_address=self.dask_address, computed=self.computed)


class Jobs:
    """A job for each query that the asker wants. A finished one keeps its result in memory."""

    def __init__(self, runtime: Runtime, user: str, locate: Callable[[File], Path]) -> None:
        self._runtime = runtime
        self._user = user
        # Each job solves with a copy, which shares what is known of the asker's files.
        self._solver = runtime.solver(locate)
        self._jobs: dict[Query[object], Job[Any]] = {}

    def job(self, query: Query[T]) -> Job[T]:
        if query not in self._jobs:
            self._jobs[query] = self.start(query)
        return self._jobs[query]

    def start(self, query: Query[T]) -> Job[T]:
        """Start a job for a query. It is the caller's to keep, and to cancel."""
        job = Job(lambda run: replace(self._solver, run=run).solve(query))
        if cached := self._solver.peek(query):
            job.finish(cached)
        elif query.lane == "instant":
            job.execute()
        else:
            self._runtime.scheduler.submit(job, query.lane, self._user, urgent=query.urgent)
        return job

    @property
    def running(self) -> list[Job[object]]:
        return [job for job in self._jobs.values() if not job.done]

    @property
    def sources(self) -> set[Source]:
        """The data sets that the asker's jobs are about."""
        return {query.source for query in self._jobs}

    def keep_only(self, wanted: Collection[Query[object]]) -> None:
        """Cancel every other job, and let go of its result."""
        for query in [query for query in self._jobs if query not in wanted]:
            self._jobs.pop(query).cancel()

    def forget(self, unwanted: Callable[[Source], bool]) -> None:
        self.keep_only({query for query in self._jobs if not unwanted(query.source)})

    def retry(self) -> None:
        """Forget the failures, so that asking again tries again."""
        self.keep_only({q for q, job in self._jobs.items() if not isinstance(job.result, Failed)})


class Round:
    """`Results` that never wait long. Within a round, a query always gets the same answer.

    A round that is `previewing` a job starts only what a plot needs. All else awaits that job.
    """

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.previewing: str | None = None
        self.answers: dict[Query[object], Result[Any]] = {}

    def begin(self, query: Query[T]) -> Job[T] | Pending | Failed:
        """Start the query's job, unless what it comes after is not ready."""
        if self.previewing and query.lane not in _PREVIEW_LANES:
            return Pending(self.previewing)
        if query.after and not isinstance(before := self.get(query.after), Ready):
            return before
        return self._jobs.job(query)

    def get(self, query: Query[T]) -> Result[T]:
        answer = self.answers.get(query)
        if answer is None:
            job = self.begin(query)
            if isinstance(job, Job):
                job.wait(job.created + _PATIENCE_SECONDS.get(query.lane, 0) - time.monotonic())
            answer = self.answers[query] = job.result if isinstance(job, Job) else job
        return answer

    def need(self, query: Query[T]) -> T:
        return value_of(self.get(query))

    @property
    def awaited(self) -> set[str]:
        return {answer.job for answer in self.answers.values() if isinstance(answer, Pending)}
