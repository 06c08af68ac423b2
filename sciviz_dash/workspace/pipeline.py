"""File → AnnData → features → picture. Each step is a cached function of values."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from anndata import AnnData

from sciviz_dash import io as readers
from sciviz_dash.dataset import labels as labelling
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.methods.run import Run
from sciviz_dash.records import unpack, unpack_mask
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import Projected, project
from sciviz_dash.workspace.cache import Caches
from sciviz_dash.workspace.processes import in_process
from sciviz_dash.workspace.views import File, Input, Link, Source, View

_FACTS = (
    *("axis_names_", "notes_", "loadings_", "explained_variance_ratio_", "raw_beta_", "raw_gamma_"),
    *("best_scores_", "best_subsets_", "elbow_", "peak_", "size_", "cap_"),
)


@dataclass(frozen=True)
class Picture:
    """A row for each row of the features (NaN if not placed), and what the estimator reported."""

    coordinates: np.ndarray
    fitted: np.ndarray
    axis_names: list[str]
    notes: list[str] = field(default_factory=list)
    guests: np.ndarray | None = None
    facts: dict[str, Any] = field(default_factory=dict)


class Pipeline:
    """`locate` finds a file on disk. The caches may be shared, since their keys name content."""

    def __init__(self, locate: Callable[[File], Path], caches: Caches | None = None) -> None:
        self.locate, self.caches = locate, caches or Caches()

    def adata(self, source: Source, run: Run) -> AnnData:
        return self.caches.data.get(source, lambda: self._read(source, run))

    def features(self, data: Input, run: Run) -> Features:
        def compute() -> Features:
            cells = None if data.cells is None else unpack_mask(data.cells)
            adata = self.adata(data.source, run)
            staged = self._staged((data, "named", None), run)
            return preprocess(adata, data.recipe, cells=cells, run=staged)

        return self.caches.data.get(data, compute)

    def projected(self, data: Input, guest: Source, run: Run) -> Projected:
        return self.caches.data.get(
            (data, guest), lambda: project(self.features(data, run), self.adata(guest, run))
        )

    def similarity(self, source: Source, file: File, run: Run) -> np.ndarray:
        return self.caches.data.get(
            (source, file),
            lambda: readers.read_similarity(self.locate(file), self.adata(source, run)),
        )

    def picture(self, view: View, run: Run) -> Picture:
        if run.draft:
            return self._picture(view, run)
        return self.caches.results.get(view, lambda: self._picture(view, run))

    def fitted_attribute(self, view: View, name: str, run: Run) -> Any:
        """Something too costly to report with every picture, such as tPCA's graphs."""
        return self._picture(view, run, name).facts[name]

    def problem(self, view: View, run: Run) -> tuple[Any, Any, Any]:
        """The view's estimator, its input for every row, and its input for the guest file."""
        features, method = self.features(view.data, run), view.entry
        estimator = method.estimator_class(
            n_components=max(view.axes) + 1, random_state=view.seed, **view.values
        )
        if "precomputed" in view.values.values():
            if view.similarity is None:
                raise ValueError("Add a similarity matrix first: More files, in the side panel.")
            whole = self.similarity(view.data.source, view.similarity, run)
            subset = len(features.rows) < len(whole)
            return estimator, whole[np.ix_(features.rows, features.rows)] if subset else whole, None
        if view.links and view.links_as == "input":
            linked = [self._linked(view, link, link.components, run) for link in view.links]
            guests = np.hstack([picture.guests for picture in linked]) if view.guest else None  # type: ignore[misc]
            return estimator, np.hstack([picture.coordinates for picture in linked]), guests
        guest = self.projected(view.data, view.guest, run).spaces if view.guest else None
        return estimator, getattr(features.spaces, method.space), getattr(guest, method.space, None)

    def _read(self, source: Source, run: Run) -> AnnData:
        run.progress(0, "Reading")
        if source.sample:
            adata = SAMPLES[source.sample].make()
        else:
            paths = [self.locate(file) for file in source.files]
            adata = readers.read(paths, **source.options.model_dump(exclude_defaults=True))
        if source.label_table:
            table, note = readers.read_label_table(self.locate(source.label_table), adata)
            for column in table:
                name = labelling.unused_name(str(column), list(adata.obs.columns))
                adata.obs[name] = table[column]
            about = adata.uns.setdefault("sciviz", {})
            about["notes"] = [*about.get("notes", []), note]
        return adata

    def _picture(self, view: View, run: Run, *extra: str) -> Picture:
        features, method = self.features(view.data, run), view.entry
        if not method.estimator:
            return self._read_off(view, features, run)
        y, fitted, placed = _roles(view, features.rows)
        estimator, X, guests = self.problem(view, run)
        if view.links and view.links_as == "start":
            start = self._linked(view, view.links[0], max(view.axes) + 1, run).coordinates
            estimator.set_params(init=start[fitted])

        # The same scope as preprocessing's when nothing narrows it, so that PCs are found once.
        narrowing = (view.labels, view.fitted, view.placed, view.links, view.similarity)
        details = (*narrowing, view.shuffled, view.links_as, view.seed) if any(narrowing) else None
        staged = self._staged((view.data, method.space, details), run)
        X_fit, X_rest = X, None
        if not fitted.all():
            X_fit, X_rest = staged.stage(("split",), lambda: _split(X, fitted, placed, view))
        arguments = (estimator, X_fit, y[fitted], (X_rest, guests), extra)
        if method.slow:
            outcome = in_process(_fit, *arguments, run=run, message=f"Running {method.name}")
        else:
            outcome = _fit(*arguments, staged)
        embedding, (rest, guests), facts = outcome

        axes = list(view.axes)
        coordinates = np.full((len(fitted), len(axes)), np.nan, dtype=np.float32)
        coordinates[fitted] = embedding[:, axes]
        notes = list(facts["notes_"])
        if rest is not None:
            coordinates[placed] = rest[:, axes]
            notes.append(f"Fitted on {fitted.sum():,} cells; {placed.sum():,} more were placed.")
        if view.guest and guests is None:
            notes.append("A second file cannot be placed by a similarity matrix.")
        names = [facts["axis_names_"][axis] for axis in axes]
        guests = None if guests is None else guests[:, axes]
        return Picture(coordinates, fitted, names, notes, guests, facts)

    def _linked(self, view: View, link: Link, components: int, run: Run) -> Picture:
        """The link's components, fitted on the same cells so that hidden labels stay hidden."""
        labels = view.labels if link.entry.uses_labels else None
        if link.column:
            labels = labelling.from_column(self.adata(view.data.source, run), link.column).packed
        features = self.features(view.data, run)
        components = min(components, len(features.names))
        if labels and view.links_as == "input":
            n_classes = len(np.unique(np.append(unpack(labels)[features.rows], -1))) - 1
            components = max(1, min(components, n_classes - 1))
        linked = view.but(
            method=link.method,
            settings=link.settings,
            labels=labels,
            axes=tuple(range(components)),
            links=(),
            links_as="input",
        )
        return self.picture(linked, replace(run, draft=False))

    def _read_off(self, view: View, features: Features, run: Run) -> Picture:
        """A picture that needs no fit: two features, or an embedding stored in the file."""
        notes = ["A second file cannot be placed in this picture."] * bool(view.guest)
        if view.method == "features":
            names = [view.values["x"], view.values["y"]]
            coordinates = np.column_stack([features.values_of(name) for name in names])
        else:
            adata, name = self.adata(view.data.source, run), view.values["name"]
            if name not in matrices.stored_pictures(adata):
                raise ValueError("This file holds no such embedding.")
            coordinates = matrices.stored_picture(adata, name)[features.rows, : len(view.axes)]
            names = [f"{name} {axis + 1}" for axis in range(coordinates.shape[1])]
            if not np.isfinite(coordinates).all():
                raise ValueError(f"{name} lacks coordinates for some of these cells.")
        return Picture(coordinates, np.ones(len(coordinates), dtype=bool), names, notes)

    def _staged(self, scope: Hashable, run: Run) -> Run:
        return replace(
            run, stage=lambda key, compute: self.caches.stages.get((scope, key), compute)
        )


def _roles(view: View, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels to fit with, a mask of the rows fitted, and a mask of the other rows to place."""
    everyone = np.ones(len(rows), dtype=bool)
    fitted = everyone if view.fitted is None else unpack_mask(view.fitted)[rows]
    placed = everyone if view.placed is None else unpack_mask(view.placed)[rows]
    y = np.zeros(len(rows), dtype=int)
    if view.entry.uses_labels:
        if view.labels is None:
            raise ValueError(
                f"{view.entry.name} needs labels. Find clusters, or choose some under Labels."
            )
        y = unpack(view.labels)[rows].astype(int)
        fitted = fitted & (y >= 0)
        if view.shuffled:
            y[fitted] = shuffled(y[fitted])
    if fitted.sum() < 3:
        raise ValueError(f"Only {fitted.sum()} cells are left to fit on; at least 3 are needed.")
    return y, fitted, placed & ~fitted


def shuffled(y: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(y)


def _split(X: Any, fitted: np.ndarray, placed: np.ndarray, view: View) -> tuple[Any, Any]:
    X = X[:, fitted] if view.similarity else X
    return X[np.flatnonzero(fitted)], X[np.flatnonzero(placed)] if placed.any() else None


def _fit(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    others: tuple[Any, ...],
    extra: tuple[str, ...],
    run: Run | None = None,
) -> tuple[np.ndarray, list[np.ndarray | None], dict[str, Any]]:
    """Returns only arrays and numbers, so that a worker's libraries stay in the worker."""
    embedding = estimator.fit(X, y, run=run).embedding_
    placed = [None if cells is None else estimator.transform(cells) for cells in others]
    facts = {name: getattr(estimator, name) for name in _FACTS if hasattr(estimator, name)}
    facts |= {name: getattr(estimator, name) for name in extra}
    return embedding, placed, {name: f() if callable(f) else f for name, f in facts.items()}
