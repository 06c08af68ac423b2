"""Held-out accuracy against the number of features, with the search redone for every fold."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import KNeighborsClassifier

from ...errors import UserError
from ..base import LinearEmbedder
from ..checks import EncodedLabels, Matrix
from ..extras import PanelAccuracy
from ..landmarks import stratified_sample
from ..run import Run

_MOST_CELLS = 6000
_FOLDS = 4
_SIZES = 10
_MOST_NEIGHBOURS = 15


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
        rows = stratified_sample(labels.codes, _MOST_CELLS, seed)
        return cls(X[rows], labels.codes[rows], labels.classes, rows, X.shape[0])


def sizes_to_try(smallest: int, largest: int, default: int) -> list[int]:
    """Closer together at the small end, where one feature matters most."""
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
    for fold, hidden in enumerate(_hidden_cells(cells, groups)):
        seen_cells = cells.X[~hidden]
        seen_codes = cells.codes[~hidden]
        hidden_cells = cells.X[hidden]
        truth = cells.codes[hidden]
        n_hidden += np.bincount(truth, minlength=n_classes)
        run = _remembering()
        for step, size in enumerate(sizes):
            progress((fold + step / len(sizes)) / _FOLDS, "Testing panels on hidden cells")
            model.set_params(size=size).fit(seen_cells, cells.classes[seen_codes], run=run)
            placed = np.asarray(model.transform(hidden_cells))
            right = _vote(model.embedding_, seen_codes, placed) == truth
            n_right[step] += np.bincount(truth[right], minlength=n_classes)
    tested = n_hidden > 0
    if not tested.any():
        raise UserError("Each class lies in one group, so no group can be hidden and tested.")
    accuracy = (n_right[:, tested] / n_hidden[tested]).mean(axis=1)
    notes = []
    if len(cells.rows) < cells.n_fitted:
        notes.append(f"Panels were found and tested on a sample of {len(cells.rows):,} cells.")
    return PanelAccuracy(dict(zip(sizes, accuracy.tolist(), strict=True)), tuple(notes))


def _hidden_cells(cells: KeptCells, groups: ArrayLike | None) -> Iterator[np.ndarray]:
    """A mask for each fold. Groups, or else single cells, are dealt out class by class."""
    groups = np.arange(cells.n_fitted) if groups is None else np.asarray(groups).astype(str)
    if groups.shape != (cells.n_fitted,):
        raise UserError(f"There are {cells.n_fitted:,} fitted cells: give a group for each.")
    _, first_cells, group_of = np.unique(groups[cells.rows], return_index=True, return_inverse=True)
    shuffle = np.random.default_rng(0).random(len(first_cells))
    order = np.lexsort((shuffle, cells.codes[first_cells]))
    fold_of = (np.argsort(order) % _FOLDS)[group_of]
    for fold in range(_FOLDS):
        # A class with nothing left to learn from stays in view.
        hidden = (fold_of == fold) & np.isin(cells.codes, cells.codes[fold_of != fold])
        if hidden.any():
            yield hidden


def _vote(seen: np.ndarray, codes: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """The class that each placed cell's neighbours give it, with an equal say for rare classes."""
    n_neighbours = int(np.clip(np.sqrt(len(codes)) / 2, 1, _MOST_NEIGHBOURS))
    classes, counts = np.unique(codes, return_counts=True)
    shares = KNeighborsClassifier(n_neighbours).fit(seen, codes).predict_proba(placed)
    return classes[(shares / counts).argmax(axis=1)]


def _remembering() -> Run:
    """So that a fold searches once for all sizes."""
    memory: dict[Hashable, Any] = {}

    def stage(key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in memory:
            memory[key] = compute()
        return memory[key]

    return Run(stage)
