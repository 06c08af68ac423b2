"""Held-out accuracy against the number of features, with the search redone for every fold."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...errors import UserError
from ..base import LinearEmbedder
from ..checks import EncodedLabels, Matrix, loaded
from ..extras import PanelAccuracy
from ..folds import make_folds
from ..landmarks import stratified_subset
from ..run import Run
from ..votes import neighbour_votes

_MOST_CELLS = 6000
_FOLDS = 4
_SIZES = 10


@dataclass(frozen=True)
class KeptCells:
    """The `rows` of the fitted cells that a model keeps for this test, out of `n_fitted`."""

    X: Matrix
    codes: np.ndarray
    classes: np.ndarray
    rows: np.ndarray
    n_fitted: int

    @classmethod
    def of(cls, X: Matrix, labels: EncodedLabels, seed: int) -> Self:
        rows = stratified_subset(labels.codes, _MOST_CELLS, seed)
        return cls(loaded(X[rows]), labels.codes[rows], labels.classes, rows, X.shape[0])


def sizes_to_try(smallest: int, largest: int, default: int) -> list[int]:
    """Choose panel sizes, closer together at the small end, where one feature matters most."""
    spread = np.geomspace(smallest, largest, _SIZES).round().astype(int)
    return sorted({*spread.tolist(), default})


def cross_validate(
    model: LinearEmbedder,
    cells: KeptCells,
    sizes: list[int],
    groups: ArrayLike | None,
    progress: Callable[[float, str], None],
) -> PanelAccuracy:
    """Refit `model` at each size without each fold, and classify that fold in the picture."""
    n_classes = len(cells.classes)
    n_hidden = np.zeros(n_classes)
    n_right = np.zeros((len(sizes), n_classes))
    for number, fold in enumerate(make_folds(cells.codes, _groups_of(cells, groups), _FOLDS)):
        seen_cells = cells.X[fold.seen]
        seen_codes = cells.codes[fold.seen]
        hidden_cells = cells.X[fold.hidden]
        truth = cells.codes[fold.hidden]
        n_hidden += np.bincount(truth, minlength=n_classes)
        run = _remembering()
        for step, size in enumerate(sizes):
            progress((number + step / len(sizes)) / _FOLDS, "Testing panels on hidden cells")
            model.set_params(size=size).fit(seen_cells, cells.classes[seen_codes], run=run)
            placed = np.asarray(model.transform(hidden_cells))
            votes = neighbour_votes(model.embedding_, seen_codes, placed, n_classes)
            right = votes.argmax(axis=1) == truth
            n_right[step] += np.bincount(truth[right], minlength=n_classes)
    tested = n_hidden > 0
    accuracy = (n_right[:, tested] / n_hidden[tested]).mean(axis=1)
    notes = []
    if len(cells.rows) < cells.n_fitted:
        notes.append(f"Panels were found and tested on a subset of {len(cells.rows):,} cells.")
    return PanelAccuracy(dict(zip(sizes, accuracy.tolist(), strict=True)), tuple(notes))


def _groups_of(cells: KeptCells, groups: ArrayLike | None) -> np.ndarray | None:
    if groups is None:
        return None
    if np.shape(groups) != (cells.n_fitted,):
        raise UserError(f"There are {cells.n_fitted:,} fitted cells: give a group for each.")
    return np.unique(np.asarray(groups).astype(str)[cells.rows], return_inverse=True)[1]


def _remembering() -> Run:
    """Make a run that remembers its stages, so that a fold searches once for all sizes."""
    memory: dict[Hashable, Any] = {}

    def stage(key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in memory:
            memory[key] = compute()
        return memory[key]

    return Run(stage)
