"""Making a view's picture. Cards, held-out fits, shuffled twins and chains all come this way."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from sciviz_dash.analysis.facing import common_turn
from sciviz_dash.analysis.replicates import donors_to_hold_out
from sciviz_dash.analysis.workers import in_process
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.methods.base import Embedder
from sciviz_dash.methods.extras import Extra, Graphs, PhaseOne
from sciviz_dash.methods.run import Run
from sciviz_dash.queries.data import (
    class_codes,
    column,
    dataset,
    features,
    projected,
    similarity,
)
from sciviz_dash.queries.large import lasting
from sciviz_dash.queries.query import Query, Solving, query
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.views import Input, Link, View
from sciviz_dash.records import unpack_mask
from sciviz_dash.steps.features import Features

E = TypeVar("E", bound=Extra)
_MOST_CELLS_QUICK_TO_FIT = 150_000


@dataclass(frozen=True)
class Picture:
    """The cells' coordinates, and what the estimator reported.

    There is a row for each row of the features, with NaN for a cell that was not placed.
    """

    coordinates: np.ndarray
    fitted: np.ndarray
    axis_names: list[str]
    notes: list[str] = field(default_factory=list)
    second_file: np.ndarray | None = None
    extras: tuple[Extra, ...] = ()

    def extra(self, kind: type[E]) -> E:
        """Give the estimator's extra of one kind, which must be one that the method offers."""
        return next(extra for extra in self.extras if isinstance(extra, kind))


@dataclass(frozen=True)
class FitInput:
    """An estimator, with its input for every row and for the second file.

    `groups` are the rows' donors, for a method that is to learn nothing from a cell's own.
    """

    estimator: Embedder
    X: Matrix
    second_file: Matrix | None = None
    groups: np.ndarray | None = None


def its_features(view: View) -> Query[Features]:
    return features(view.data)


@query("pictures", after=its_features, fits=True, urgent=True)
def picture(solver: Solving, view: View) -> Picture:
    if not view.turned:
        fit = partial(_picture, solver, view, rough=False)
        # A picture of some cells only serves a verdict, which lasts in its place.
        return fit() if view.placed else lasting(solver, view.data.source, view, fit)
    return _turned(solver, view, solver.need(picture(view.but(turned=False))))


@query("frames", shelf=None, after=its_features)
def draft(solver: Solving, view: View) -> Picture:
    """A quick frame for the middle of a drag."""
    return _turned(solver, view, _picture(solver, view, rough=True))


@query("pictures", after=picture)
def _common_turn(solver: Solving, view: View) -> np.ndarray:
    space = solver.need(features(view.data)).spaces.reduced
    return common_turn(solver.need(picture(view)).coordinates, space)


def _turn_of(solver: Solving, view: View) -> np.ndarray | None:
    # A fit that leaves some cells without a place is only scored, and no score depends on a turn.
    return solver.need(_common_turn(view.at_rest)) if view.turned and not view.placed else None


def _turned(solver: Solving, view: View, plain: Picture) -> Picture:
    turn = _turn_of(solver, view)
    if turn is None:
        return plain
    second_file = None if plain.second_file is None else plain.second_file @ turn
    return replace(plain, coordinates=plain.coordinates @ turn, second_file=second_file)


@query("scores", after=picture)
def drags_prepared(solver: Solving, view: View) -> None:
    entry = view.entry
    # A refit is not free, so it is spared the methods that have nothing to prepare.
    if entry.estimator and entry.estimator_class.prepare_drags is not Embedder.prepare_drags:
        model, _, run = fitted_model(solver, view)
        model.prepare_drags(run)


@query("scores", shelf=None, after=picture)
def stages_restored(solver: Solving, view: View) -> None:
    """Make one frame of a drag, so that any stage that the cache has dropped is there again.

    With very many cells, such a stage takes longer than a slider waits for a frame.
    """
    is_large = len(solver.need(features(view.data)).rows) > _MOST_CELLS_QUICK_TO_FIT
    if is_large and not view.entry.slow:
        _picture(solver, view, rough=True)


@query("scores", after=picture)
def phase_one(solver: Solving, view: View) -> PhaseOne:
    plain = fitted_model(solver, view)[0].extra(PhaseOne)
    turn = _turn_of(solver, view)
    return plain if turn is None else PhaseOne(plain.coordinates @ turn)


@query("pictures", after=its_features)
def graphs(solver: Solving, view: View) -> Graphs:
    return fitted_model(solver, view)[0].extra(Graphs)


def fitted_model(solver: Solving, view: View) -> tuple[Embedder, np.ndarray, Run]:
    """Refit the estimator from its stages, for costly extras. Its rows and its run come with it."""
    y, fitted, placed = _roles(solver, view)
    task, _, run = _prepared(solver, view, fitted, placed)
    return task.estimator.fit(task.X, y[fitted], groups=task.groups, run=run), fitted, run


def problem(solver: Solving, view: View) -> FitInput:
    used = solver.need(features(view.data))
    arguments = view.entry.arguments(view.values, used.names)
    estimator = view.entry.estimator_class(
        n_components=max(view.axes) + 1, random_state=view.seed, **arguments
    )
    if estimator.takes_similarity:
        if view.similarity is None:
            raise UserError("Add a similarity matrix first: More files, in the side panel.")
        X = solver.need(similarity(view.data.source, view.similarity))
        some = len(used.rows) < len(X)
        return FitInput(estimator, X[np.ix_(used.rows, used.rows)] if some else X)
    if view.links and view.links_as == "input":
        linked = [_linked(solver, view, link, link.components) for link in view.links]
        others = [link.second_file for link in linked if link.second_file is not None]
        X = np.hstack([link.coordinates for link in linked])
        return FitInput(estimator, X, np.hstack(others) if others else None)
    if view.places_blind:
        estimator.set_params(n_leading=used.spaces.reduced.shape[1])
    X = getattr(used.spaces, _space(view))
    if view.second_file is None:
        return FitInput(estimator, X)
    spaces = solver.need(projected(view.data, view.second_file)).spaces
    return FitInput(estimator, X, getattr(spaces, _space(view)))


def _space(view: View) -> str:
    """Name the view's input among the `Spaces`. Blind placing finds subtypes in the faint PCs."""
    return "wide" if view.places_blind else view.entry.space


@query("pictures", after=features)
def _donors(solver: Solving, data: Input, labels: bytes | None) -> np.ndarray | None:
    """Give each row's donor, if the classes can be learnt without whole donors."""
    return donors_to_hold_out(solver.need(study(data)), solver.need(class_codes(data, labels)))


def shuffled(y: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(y)


def _prepared(
    solver: Solving, view: View, fitted: np.ndarray, placed: np.ndarray
) -> tuple[FitInput, Matrix | None, Run]:
    """The problem on the fitted rows, the input of the rows to place, and a run for its stages."""
    task = problem(solver, view)
    if view.links and view.links_as == "start":
        start = _linked(solver, view, view.links[0], max(view.axes) + 1).coordinates
        task.estimator.set_params(init=start[fitted])
    narrowing = (view.labels, view.fitted, view.placed, view.links, view.similarity)
    details = (*narrowing, view.shuffled, view.links_as, view.seed) if any(narrowing) else None
    run = solver.staged(view.data.source, (view.data, _space(view), details))
    donors = solver.need(_donors(view.data, view.labels)) if view.places_blind else None
    if donors is not None:
        task = replace(task, groups=donors if fitted.all() else donors[fitted])
    if fitted.all():
        return task, None, run
    X_fit, X_rest = run.stage(("split",), lambda: _split(task, fitted, placed))
    return replace(task, X=X_fit), X_rest, run


def _picture(solver: Solving, view: View, *, rough: bool) -> Picture:
    method = view.entry
    if not method.estimator:
        return _read_off(solver, view)
    y, fitted, placed = _roles(solver, view)
    task, X_rest, run = _prepared(solver, view, fitted, placed)
    arguments = (task, y[fitted], X_rest, list(view.axes))
    if method.slow:
        fit, rest = in_process(_fit, *arguments, run=run, message=f"Running {method.name}")
    else:
        fit, rest = _fit(*arguments, replace(run, draft=rough))

    if fitted.all():
        coordinates = np.ascontiguousarray(fit.coordinates, np.float32)
    else:
        coordinates = np.full((len(fitted), len(view.axes)), np.nan, dtype=np.float32)
        coordinates[fitted] = fit.coordinates
    if rest is not None:
        coordinates[placed] = rest
        fit.notes.append(f"Fitted on {fitted.sum():,} cells; {placed.sum():,} more were placed.")
    if view.second_file and fit.second_file is None:
        fit.notes.append("A second file cannot be placed by a similarity matrix.")
    return replace(fit, coordinates=coordinates, fitted=fitted)


def _fit(
    task: FitInput,
    y: np.ndarray,
    X_rest: Matrix | None,
    axes: list[int],
    run: Run | None = None,
) -> tuple[Picture, np.ndarray | None]:
    """The fitted cells' picture and the places of the rest. The estimator stays in its process."""
    model = task.estimator.fit(task.X, y, groups=task.groups, run=run)

    def place(X: Matrix | None) -> np.ndarray | None:
        return None if X is None else np.asarray(model.transform(X))[:, axes]

    fit = Picture(
        coordinates=model.embedding_[:, axes],
        fitted=np.ones(len(y), dtype=bool),
        axis_names=[model.axis_names_[axis] for axis in axes],
        notes=list(model.notes_),
        second_file=place(task.second_file),
        extras=tuple(model.extra(kind) for kind in model.extras if not kind.costly),
    )
    return fit, place(X_rest)


def _roles(solver: Solving, view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels to fit with, a mask of the rows fitted, and a mask of the other rows to place."""
    rows = solver.need(features(view.data)).rows
    everyone = np.ones(len(rows), dtype=bool)
    fitted = everyone if view.fitted is None else unpack_mask(view.fitted)[rows]
    placed = everyone if view.placed is None else unpack_mask(view.placed)[rows]
    y = np.zeros(len(rows), dtype=int)
    if view.entry.uses_labels:
        if view.labels is None:
            raise UserError(
                f"{view.entry.name} needs labels. Find clusters, or choose some under Labels."
            )
        y = solver.need(class_codes(view.data, view.labels)).copy()
        fitted = fitted & (y >= 0)
        if view.shuffled:
            y[fitted] = shuffled(y[fitted])
    if fitted.sum() < 3:
        raise UserError(f"Only {fitted.sum()} cells are left to fit on; at least 3 are needed.")
    return y, fitted, placed & ~fitted


def _split(task: FitInput, fitted: np.ndarray, placed: np.ndarray) -> tuple[Matrix, Matrix | None]:
    X = task.X[:, fitted] if task.estimator.takes_similarity else task.X
    return X[np.flatnonzero(fitted)], X[np.flatnonzero(placed)] if placed.any() else None


def _linked(solver: Solving, view: View, link: Link, components: int) -> Picture:
    """The link's components, fitted on the same cells so that hidden labels stay hidden."""
    labels = view.labels if link.entry.uses_labels else None
    if link.column:
        labels = solver.need(column(view.data.source, link.column)).packed
    components = min(components, len(solver.need(features(view.data)).names))
    if labels and view.links_as == "input":
        codes = solver.need(class_codes(view.data, labels))
        components = max(1, min(components, len(np.unique(codes[codes >= 0])) - 1))
    linked = view.but(
        method=link.method,
        settings=link.settings,
        labels=labels,
        axes=tuple(range(components)),
        similarity=None,
        links=(),
        links_as="input",
        turned=False,
    )
    return solver.need(picture(linked))


def _read_off(solver: Solving, view: View) -> Picture:
    """A picture that needs no fit: two features, or an embedding stored in the file."""
    used = solver.need(features(view.data))
    names = [str(name) for name in view.values.values()]
    if view.entry.refittable:
        coordinates = np.column_stack([used.values_of(name) for name in names])
    else:
        [name] = names
        adata = solver.need(dataset(view.data.source)).adata
        if name not in matrices.stored_pictures(adata):
            raise UserError("This file holds no such embedding.")
        coordinates = matrices.stored_picture(adata, name)[used.rows, : len(view.axes)]
        names = [f"{name} {axis + 1}" for axis in range(coordinates.shape[1])]
        if not np.isfinite(coordinates).all():
            raise UserError(f"{name} lacks coordinates for some of these cells.")
    notes = ["A second file cannot be placed in this picture."] if view.second_file else []
    return Picture(coordinates, np.ones(len(coordinates), dtype=bool), names, notes)
