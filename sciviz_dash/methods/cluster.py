"""Running tasks on a Dask cluster. Dask repeats the tasks of a worker that dies."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from ..errors import Interrupted, UserError

T = TypeVar("T")

STOPPED = "The work was stopped before it finished, perhaps for lack of memory."
_POLL_SECONDS = 0.1
# Results wait on the workers until their turn, so only so many tasks are sent ahead.
_TASKS_AHEAD_PER_THREAD = 4


def in_order_on_cluster(
    work: Callable[[Any], T],
    items: Sequence[Any],
    scheduler: str,
    items_in_a_task: int,
    report: Callable[[int], None],
) -> Generator[T, None, None]:
    """Yield `work(item)` for each item, in order.

    `report` is called often with the number that are done. It may raise, to cancel.
    """
    try:
        import cloudpickle
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UserError("Working on a cluster needs Dask: install sciviz-dash[dask].") from error
    try:
        # A default client would be shared with other people's work.
        client = Client(scheduler, timeout=10, set_as_default=False)
    except OSError as error:
        raise UserError(f"The Dask scheduler at {scheduler} does not answer.") from error
    try:
        # Sent once, as a task: unlike scattered data, that outlives the worker that holds it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            shared = client.submit(cloudpickle.loads, cloudpickle.dumps(work), pure=False)
        ahead = _TASKS_AHEAD_PER_THREAD * max(sum(client.nthreads().values()), 1)
        starts = deque(range(0, len(items), items_in_a_task))
        futures: deque[Any] = deque()
        n_done = 0
        while starts or futures:
            while starts and len(futures) < ahead:
                own = items[starts[0] : starts.popleft() + items_in_a_task]
                futures.append(client.submit(_each, shared, own, pure=False))
            report(n_done)
            try:
                results = futures[0].result(_POLL_SECONDS)
            except TimeoutError:
                if futures[0].status == "error":
                    raise
                continue
            futures.popleft()
            n_done += len(results)
            yield from results
    except (KilledWorker, CancelledError) as error:
        raise Interrupted(STOPPED) from error
    finally:
        client.close()


def _each(work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    return [work(item) for item in items]
