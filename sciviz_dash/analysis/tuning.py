"""Search a method's parameters, and score the winner on cells that the search never saw."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike

from sciviz_dash.analysis.scores import SCORES, Scored, score_all
from sciviz_dash.analysis.sensitivity import N_PARTS, Settings, distance, makes_a_difference
from sciviz_dash.analysis.validation import fit_and_place
from sciviz_dash.analysis.workers import in_background
from sciviz_dash.dataset.matrices import dense
from sciviz_dash.errors import UserError
from sciviz_dash.methods.checks import as_array
from sciviz_dash.methods.folds import Fold, deal_cells, labelled_rows, nested_folds
from sciviz_dash.methods.run import Run
from sciviz_dash.methods.votes import neighbour_votes
from sciviz_dash.metrics.classes import Undefined, as_codes

MAX_CELLS = 6000
_MOST_BATCHES = 8
# Recall over held-out cells is held-out accuracy.
TARGETS = {"recall": "Test accuracy"} | {
    key: score.name for key, score in SCORES.items() if key != "recall"
}
Results = dict[str, float | str]


@dataclass(frozen=True)
class Tuning:
    """The outcome of a search of a method's parameters.

    `results` holds each candidate's scores in the search, and `final` the winner's after it.
    `matters` says for each parameter whether it changes the target beyond sampling noise. In the
    `best` candidate, one that does not has the value nearest the estimator's own.
    """

    candidates: Sequence[Settings]
    results: list[Results]
    best: int
    final: Results
    searched: np.ndarray
    unseen: np.ndarray
    matters: dict[str, bool]


@dataclass(frozen=True)
class _Trial:
    """One candidate's scores, and its target score on each part of the hidden cells."""

    results: Results
    by_part: np.ndarray


def tune(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    candidates: Sequence[Settings],
    *,
    target: str = "recall",
    groups: ArrayLike | None = None,
    reference: np.ndarray | None = None,
    scheduler: str | None = None,
    run: Run | None = None,
) -> Tuning:
    """Search a method's parameters, and score the winner on cells that the search never saw.

    Parameters
    ----------
    estimator
        One of the methods.
    X
        Cells × features.
    y
        Each cell's class.
    candidates
        The parameters of each try.
    target
        The score to raise. "recall" is the held-out accuracy.
    groups
        Each cell's group, such as its donor. Groups are hidden whole, in the search and after it.
    reference
        The space to score in, if not X.
    scheduler
        The address of a Dask cluster to run on.
    run
        Takes the progress, and can cancel.

    Returns
    -------
    The `results` of the `candidates`, the number of the `best`, its `final` scores, and whether
    each parameter `matters`.
    """
    from sklearn.utils import get_tags

    if target not in TARGETS:
        raise UserError(f"The target must be one of: {', '.join(TARGETS)}.")
    if not candidates:
        raise UserError("Tuning needs at least one setting to try.")
    run = run or Run()
    X = as_array(X)
    y = as_codes(y)
    groups = None if groups is None else as_codes(groups)
    # Only the folds' cells travel to the workers.
    rows = labelled_rows(y, groups, MAX_CELLS)
    reference = (X if reference is None else reference)[rows]
    X = X[rows][:, rows] if get_tags(estimator).input_tags.pairwise else X[rows]
    search, final = nested_folds(y[rows], None if groups is None else groups[rows])
    evaluate = partial(_evaluate, estimator, X, y[rows], reference, target)

    # Neighbouring candidates share stages, so they go to a worker together.
    batches = np.array_split(np.arange(len(candidates)), min(len(candidates), _MOST_BATCHES))

    def report(finished: int) -> None:
        tried = sum(len(batch) for batch in batches[:finished])
        run.progress(tried / len(candidates), f"{tried} of {len(candidates)}")

    tasks = [partial(evaluate, search, [candidates[at] for at in batch]) for batch in batches]
    trials = [trial for batch in in_background(tasks, report, scheduler) for trial in batch]
    best, matters = _choose(candidates, trials, target, estimator.get_params())
    [[winner]] = in_background(
        [partial(evaluate, final, [candidates[best]])], lambda _: report(len(batches)), scheduler
    )
    results = [trial.results for trial in trials]
    searched = rows[final.seen]
    return Tuning(candidates, results, best, winner.results, searched, rows[final.hidden], matters)


def _choose(
    candidates: Sequence[Settings], trials: list[_Trial], target: str, current: Settings
) -> tuple[int, dict[str, bool]]:
    """The best candidate that leaves alone what makes no difference, and what does make one."""
    values = [trial.results[target] for trial in trials]
    bars = {at: SCORES[target].bar(v) for at, v in enumerate(values) if not isinstance(v, str)}
    if not bars:
        raise UserError(f"{TARGETS[target]} is not defined for any setting: {values[0]}")
    names = list(dict.fromkeys(name for settings in candidates for name in settings))
    swept = {at: {name: candidates[at].get(name, current[name]) for name in names} for at in bars}
    by_part = np.array([trials[at].by_part for at in bars])
    matters = {name: makes_a_difference(name, list(swept.values()), by_part) for name in names}

    def preference(at: int) -> list[float]:
        moves = [distance(swept[at][name], current[name]) for name in names if not matters[name]]
        return [*moves, -bars[at]]

    return min(bars, key=preference), matters


def _evaluate(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    reference: np.ndarray,
    target: str,
    fold: Fold,
    candidates: list[Settings],
) -> list[_Trial]:
    """Every score of each candidate, on the fold's hidden cells only."""
    from sklearn.base import clone

    stages: LRUCache[Hashable, Any] = LRUCache(24)

    def stage(key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in stages:
            stages[key] = compute()
        return stages[key]

    space = dense(reference[fold.hidden])
    truth = y[fold.hidden]
    deal = deal_cells(truth, N_PARTS)
    trials = []
    for settings in candidates:
        model = clone(estimator).set_params(**settings)
        by_part = np.full(N_PARTS, np.nan)
        try:
            seen, hidden = fit_and_place(model, X, y, fold, run=Run(stage))
        except UserError as impossible:
            trials.append(_Trial(dict.fromkeys(SCORES, str(impossible)), by_part))
            continue
        predicted = neighbour_votes(seen, y[fold.seen], hidden, y.max() + 1).argmax(axis=1)
        for part in np.unique(deal):
            cells = deal == part
            scored = Scored(space[cells], hidden[cells], truth[cells], predicted[cells])
            with suppress(Undefined):
                by_part[part] = SCORES[target].bar(SCORES[target].compute(scored))
        trials.append(_Trial(score_all(Scored(space, hidden, truth, predicted)), by_part))
    return trials
