"""Features and pictures → scores, verdicts, markers and sweeps, as cached functions of values."""

from collections.abc import Callable
from functools import wraps
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sciviz_dash import io as readers
from sciviz_dash.analysis import significance, validation
from sciviz_dash.analysis.cell_cycle import CellCycle, cell_cycle
from sciviz_dash.analysis.class_map import ClassMap, class_map
from sciviz_dash.analysis.markers import correlated_features, find_markers
from sciviz_dash.analysis.scores import ResidueSimilarity, Scored, residue_similarity, score_all
from sciviz_dash.analysis.tuning import Tuning, tune
from sciviz_dash.analysis.verdict import Verdict, judge
from sciviz_dash.dataset import labels as labelling
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.methods.landmarks import stratified_sample
from sciviz_dash.methods.run import Run
from sciviz_dash.records import pack, unpack, unpack_mask
from sciviz_dash.steps import quality
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.recipe import JOINED
from sciviz_dash.workspace.pipeline import Picture, Pipeline
from sciviz_dash.workspace.state import Check
from sciviz_dash.workspace.views import File, Input, View

F = TypeVar("F", bound=Callable[..., Any])
COMPONENTS = "n_components"
_COMPONENT_COUNTS = (2, 3, 5, 10, 20, 30, 50, 75, 100)


def _cached(method: F) -> F:
    """The last argument is the `Run`; the others are the key."""

    @wraps(method)
    def recalled(self: Pipeline, *arguments: Any) -> Any:
        key = (method.__name__, *arguments[:-1])
        return self.caches.results.get(key, lambda: method(self, *arguments))

    return recalled  # type: ignore[return-value]


class Findings(Pipeline):
    """`labels` are packed codes over the file's cells; results count rows of the features."""

    def codes(self, data: Input, labels: bytes | None, run: Run) -> np.ndarray:
        return codes_in(self.features(data, run), labels)

    def space(self, data: Input, run: Run) -> np.ndarray:
        """The one space that every card is scored against."""
        return self.features(data, run).spaces.reduced

    @_cached
    def scores(self, view: View, labels: bytes | None, run: Run) -> dict[str, float | str]:
        Z, y = self.picture(view, run).coordinates, self.codes(view.data, labels, run)
        return score_all(Scored(self.space(view.data, run), Z, y), run)

    @_cached
    def folds(
        self, data: Input, labels: bytes, check: Check, searched: bytes | None, run: Run
    ) -> list[validation.Fold]:
        groups = None
        if check.groups:
            column = labelling.from_column(self.adata(data.source, run), check.groups)
            groups = self.codes(data, column.packed, run)
        n_folds = check.n_folds or (4 if searched else None)
        folds = validation.make_folds(self.codes(data, labels, run), groups, n_folds)
        if searched:
            unseen = ~unpack_mask(searched)[self.features(data, run).rows]
            folds = [validation.Fold(f.seen, f.hidden[unseen[f.hidden]]) for f in folds]
            if not (folds := [fold for fold in folds if len(fold.hidden)]):
                raise ValueError("Auto-tune saw all of these cells, so none can judge this card.")
        return folds

    def held_out_picture(self, view: View, fold: validation.Fold, run: Run) -> Picture:
        """The view refitted on the fold's seen cells, with its hidden cells placed unlabelled."""
        rows = self.features(view.data, run).rows
        seen, hidden = np.zeros((2, self.adata(view.data.source, run).n_obs), dtype=bool)
        seen[rows[fold.seen]], hidden[rows[fold.hidden]] = True, True
        fitted = seen if view.fitted is None else seen & unpack_mask(view.fitted)
        refit = view.but(fitted=pack(fitted), placed=pack(seen | hidden), guest=None)
        return self.picture(refit, run)

    @_cached
    def verdict(
        self, view: View, labels: bytes, check: Check, searched: bytes | None, run: Run
    ) -> Verdict:
        y, X = self.codes(view.data, labels, run), self.space(view.data, run)
        folds = self.folds(view.data, labels, check, searched, run)

        def place(fold: validation.Fold) -> tuple[np.ndarray, np.ndarray]:
            Z = self.held_out_picture(view, fold, run).coordinates
            return Z[fold.seen], Z[fold.hidden]

        full = self._held_out_in_features(view.data, labels, check, searched, run)
        n_classes = len(np.unique(y[y >= 0]))
        return judge(validation.hold_out(place, y, folds), full, X, n_classes)

    @_cached
    def _held_out_in_features(
        self, data: Input, labels: bytes, check: Check, searched: bytes | None, run: Run
    ) -> list[validation.HeldOut]:
        features, folds = self.features(data, run), self.folds(data, labels, check, searched, run)
        spaces = [X for X in (features.spaces.reduced, features.untrimmed) if X is not None]
        return [validation.hold_out_as_is(X, codes_in(features, labels), folds) for X in spaces]

    @_cached
    def splits(
        self, data: Input, labels: bytes, settings: Clustering | None, run: Run
    ) -> list[significance.Split]:
        y, spaces = self.codes(data, labels, run), self.features(data, run).spaces
        genes = spaces.named if data.recipe.kind in ("counts", "logged") else None
        return significance.check_splits(spaces.reduced, y, settings, run, genes=genes)

    @_cached
    def residue_similarity(self, view: View, labels: bytes, run: Run) -> ResidueSimilarity:
        Z = self.picture(view, run).coordinates
        return residue_similarity(Z, self.codes(view.data, labels, run))

    def class_map(self, view: View, labels: bytes, run: Run) -> ClassMap:
        y, Z = self.codes(view.data, labels, run), self.picture(view, run).coordinates
        return class_map(self.space(view.data, run), y, Z)

    @_cached
    def markers(
        self, data: Input, group: bytes, others: bytes | None, test: bool, run: Run
    ) -> pd.DataFrame:
        features = self.features(data, run)
        inside = unpack_mask(group)[features.rows]
        outside = ~inside if others is None else unpack_mask(others)[features.rows] & ~inside
        return find_markers(features.expression, inside, outside, test=test)

    def correlated(self, data: Input, chosen: tuple[int, ...], run: Run) -> dict[str, str]:
        """For each chosen named feature, its closest correlates in words."""
        features = self.features(data, run)
        names, named = features.names, features.spaces.named
        found = correlated_features(named, np.array(chosen))
        return {
            names[column]: ", ".join(f"{names[other]} ({r:.2f})" for other, r in correlates)
            for column, correlates in zip(chosen, found, strict=True)
        }

    def feature_values(self, data: Input, name: str, run: Run) -> np.ndarray:
        return self.features(data, run).values_of(name)

    def quality(self, data: Input, run: Run) -> pd.DataFrame:
        modality = "rna" if data.recipe.modality == JOINED else data.recipe.modality
        adata = self.adata(data.source, run)
        return quality.measures(matrices.block(adata, data.recipe.matrix, modality))

    @_cached
    def cell_cycle(
        self, data: Input, gene_sets: File | None, divisions: str | None, run: Run
    ) -> CellCycle:
        features, counts = self.features(data, run), None
        if divisions:
            column = self.adata(data.source, run).obs[divisions].astype(str)
            counts = pd.to_numeric(column, errors="coerce").to_numpy()[features.rows]
            if not np.isin(counts, np.arange(21)).all():
                raise ValueError(f"“{divisions}” must give every cell a whole number from 0 to 20.")
        own = readers.read_gene_sets(self.locate(gene_sets)) if gene_sets else None
        return cell_cycle(features.expression, own, counts)

    @_cached
    def tuning(
        self,
        view: View,
        labels: bytes,
        names: tuple[str, ...],
        target: str,
        scheduler: str | None,
        run: Run,
    ) -> Tuning:
        """A sweep over every combination of the named parameters."""
        if view.links or view.fitted:
            raise ValueError("Tuning needs a card that is fitted on all cells, and not chained.")
        y, reference = self.codes(view.data, labels, run), self.space(view.data, run)
        estimator, X, _ = self.problem(view.but(guest=None), run)
        size = 9 if len(names) == 1 else 6
        grids = [
            component_counts(X.shape[1], len(y))
            if name == COMPONENTS
            else view.entry.parameter(name).grid(size, cells_per_class(y))
            for name in names
        ]
        candidates = [dict(zip(names, values, strict=True)) for values in product(*grids)]
        return tune(
            estimator,
            X,
            y,
            candidates,
            target=target,
            reference=reference,
            scheduler=scheduler,
            run=run,
        )

    @_cached
    def drawn_rows(self, data: Input, labels: bytes | None, limit: int, run: Run) -> np.ndarray:
        """The same stratified subset for every plot."""
        return stratified_sample(self.codes(data, labels, run), limit)


def codes_in(features: Features, labels: bytes | None) -> np.ndarray:
    rows = features.rows
    return np.full(len(rows), -1) if labels is None else unpack(labels)[rows].astype(int)


def cells_per_class(y: np.ndarray) -> float:
    return len(y) / np.count_nonzero(np.bincount(y + 1))


def component_counts(n_features: int, n_cells: int) -> list[int]:
    return [count for count in _COMPONENT_COUNTS if count <= max(min(n_features, n_cells // 3), 2)]
