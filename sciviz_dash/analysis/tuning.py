"""Search a method's parameters, and score the winner on cells that the search never saw."""

import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike
from scipy import sparse

from sciviz_dash.analysis.scores import SCORES, Scored, score_all
from sciviz_dash.analysis.validation import Fold, fit_and_place, make_folds, neighbour_votes
from sciviz_dash.dataset.matrices import dense
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.methods.run import Run
from sciviz_dash.metrics.classes import as_codes

MAX_CELLS = 6000
# Recall over held-out cells is held-out accuracy.
TARGETS = {"recall": "Held-out accuracy"} | {
    key: score.name for key, score in SCORES.items() if key != "recall"
}
Settings = dict[str, Any]
Results = dict[str, float | str]


@dataclass(frozen=True)
class Tuning:
    """`results` holds each candidate's scores in the search, and `final` the winner's after it."""

    candidates: Sequence[Settings]
    results: list[Results]
    best: int
    final: Results
    searched: np.ndarray
    unseen: np.ndarray


def tune(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    candidates: Sequence[Settings],
    *,
    target: str = "recall",
    reference: np.ndarray | None = None,
    scheduler: str | None = None,
    run: Run | None = None,
) -> Tuning:
    """Try each candidate's settings. `reference` is the space to score in, if not X."""
    from joblib import Parallel, delayed

    X, y = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X), as_codes(y)
    run, reference = run or Run(), X if reference is None else reference
    rows = np.flatnonzero(y >= 0)
    rows = rows[stratified_sample(y[rows], MAX_CELLS)]
    outer = _first_fold(y, rows)
    inner = _first_fold(y, outer.seen)
    folds = [inner, outer]
    # Only the sampled cells travel to the workers, unless X may be a similarity matrix.
    if X.shape[0] != X.shape[1]:
        X, y, reference = X[rows], y[rows], reference[rows]
        folds = [Fold(rows.searchsorted(f.seen), rows.searchsorted(f.hidden)) for f in folds]

    # Neighbouring candidates share stages, so they go to a worker together.
    batches = np.array_split(np.arange(len(candidates)), min(len(candidates), 8))
    evaluate = delayed(_evaluate)
    results: list[Results] = []
    run.progress(0, "Starting the workers")
    with _workers(scheduler):
        parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1)
        tasks = (
            evaluate(estimator, [candidates[at] for at in batch], X, y, reference, folds[0])
            for batch in batches
        )
        # Closing the generator early is how a sweep is cancelled; joblib need not warn of it.
        warnings.filterwarnings("ignore", ".*tasks which were still being processed|.*but not used")
        with closing(parallel(tasks)) as finished:
            for scores in finished:
                results += scores
                run.progress(len(results) / len(candidates), f"{len(results)} of {len(candidates)}")
        values = [result[target] for result in results]
        lengths = [-np.inf if isinstance(v, str) else SCORES[target].bar(v) for v in values]
        best = int(np.argmax(lengths))
        if isinstance(values[best], str):
            raise ValueError(f"{TARGETS[target]} is not defined for any setting: {values[best]}")
        [[final]] = parallel([evaluate(estimator, [candidates[best]], X, y, reference, folds[1])])
    return Tuning(candidates, results, best, final, outer.seen, outer.hidden)


def _first_fold(y: np.ndarray, rows: np.ndarray) -> Fold:
    fold = make_folds(y[rows])[0]
    return Fold(rows[fold.seen], rows[fold.hidden])


def _yield_to_sliders() -> None:
    """A sweep takes every core, so its workers run at a lower priority."""
    if hasattr(os, "nice"):
        os.nice(5)


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    from joblib import parallel_config

    if scheduler is None:
        with parallel_config("loky", initializer=_yield_to_sliders):
            yield
        return
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except OSError as error:
        raise ValueError(f"The Dask scheduler at {scheduler} does not answer.") from error
    with client, parallel_config("dask", client=client):
        yield


def _evaluate(
    estimator: Any,
    candidates: list[Settings],
    X: Any,
    y: np.ndarray,
    reference: np.ndarray,
    fold: Fold,
) -> list[Results]:
    """Every score of each candidate, on the fold's hidden cells only."""
    from sklearn.base import clone

    stages: LRUCache[Hashable, Any] = LRUCache(24)

    def stage(key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in stages:
            stages[key] = compute()
        return stages[key]

    results: list[Results] = []
    for settings in candidates:
        model = clone(estimator).set_params(**settings)
        try:
            seen, hidden = fit_and_place(model, X, y, fold, run=Run(stage))
        except ValueError as impossible:
            results.append(dict.fromkeys(SCORES, str(impossible)))
            continue
        predicted = neighbour_votes(seen, y[fold.seen], hidden, y.max() + 1).argmax(axis=1)
        results.append(
            score_all(Scored(dense(reference[fold.hidden]), hidden, y[fold.hidden], predicted))
        )
    return results
