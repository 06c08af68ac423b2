"""Is a separation real? Held-out cells, valleys between clusters, and a search that is blind."""

import re
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, cast

import numpy as np

from sciviz_dash.analysis import pairing, replicates, significance, validation
from sciviz_dash.analysis.ranking import Ranking, rank
from sciviz_dash.analysis.tuning import Tuning, tune
from sciviz_dash.analysis.validation import Fold, HeldOut
from sciviz_dash.analysis.verdict import Verdict, judge
from sciviz_dash.errors import UserError
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.extras import PanelAccuracy
from sciviz_dash.queries.data import cells_per_class, class_codes, column, dataset, features
from sciviz_dash.queries.large import lasting
from sciviz_dash.queries.pictures import Picture, fitted_model, its_features, picture, problem
from sciviz_dash.queries.query import Query, Solving, query
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.views import Check, Input, View
from sciviz_dash.records import pack, unpack_mask

if TYPE_CHECKING:
    from sciviz_dash.methods.hsslda import HSSLDA

COMPONENTS = "n_components"
_COMPONENT_COUNTS = (2, 3, 5, 10, 20, 30, 50, 75, 100)


@query("scores", after=features)
def folds(solver: Solving, data: Input, labels: bytes, check: Check) -> list[Fold]:
    y = solver.need(class_codes(data, labels))
    return validation.make_folds(y, held_out_groups(solver, data, labels, check), check.n_folds)


def held_out_picture(solver: Solving, view: View, fold: Fold) -> Picture:
    """The view refitted on the fold's seen cells, with its hidden cells placed unlabelled."""
    rows = solver.need(features(view.data)).rows
    n_cells = solver.need(dataset(view.data.source)).adata.n_obs
    fitted = np.zeros(n_cells, dtype=bool)
    fitted[rows[fold.seen]] = True
    placed = fitted.copy()
    placed[rows[fold.hidden]] = True
    if view.fitted:
        fitted &= unpack_mask(view.fitted)
    return solver.need(
        picture(view.but(fitted=pack(fitted), placed=pack(placed), second_file=None))
    )


@query("scores", after=picture, fits=True)
def verdict(
    solver: Solving, view: View, labels: bytes, check: Check, searched: bytes | None
) -> Verdict:
    """Judge by held-out cells whether a view's picture separates the classes.

    `searched` marks the cells that auto-tune saw, which can no longer judge this picture.
    """
    about = (view, labels, check, searched)
    return lasting(solver, view.data.source, ("verdict", about), lambda: _verdict(solver, *about))


def _verdict(
    solver: Solving, view: View, labels: bytes, check: Check, searched: bytes | None
) -> Verdict:
    if not view.entry.refittable:
        raise UserError("Not tested: a picture from the file may have seen every cell's label.")
    _require_blind_features(solver, view.data)
    used = solver.need(features(view.data))
    y = solver.need(class_codes(view.data, labels))
    splits = solver.need(folds(view.data, labels, check))
    if searched:
        splits = solver.need(folds(view.data, labels, check.but(n_folds=check.n_folds or 4)))
        unseen = ~unpack_mask(searched)[used.rows]
        splits = [replace(fold, hidden=fold.hidden[unseen[fold.hidden]]) for fold in splits]
        splits = [fold for fold in splits if len(fold.hidden)]
        if not splits:
            raise UserError("Auto-tune saw all of these cells, so none can judge this card.")

    def picture_of(fold: Fold) -> np.ndarray:
        return held_out_picture(solver, view, fold).coordinates

    def place(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        Z = picture_of(fold)
        return Z[fold.seen], Z[fold.hidden]

    if paired := solver.need(_pairing(view.data, labels, check)):
        evidence = solver.need(_paired_evidence(view.data, labels, check))
        shown = paired.hold_out(picture_of, splits)
        judged = pairing.judge_within_donors(shown, evidence, used.spaces.reduced, y)
    else:
        in_features = solver.need(_held_out_in_features(view.data, labels, check))
        judged = judge(validation.hold_out(place, y, splits), in_features, used.spaces.reduced, y)
    if not view.sees_labels:
        return judged
    drawn = solver.need(picture(view))
    rows = np.union1d(splits[0].seen, splits[0].hidden)
    rows = rows[drawn.fitted[rows]]
    return replace(judged, drawn=validation.drawn_accuracy(drawn.coordinates[rows], y[rows]))


@query("scores", after=features)
def _pairing(solver: Solving, data: Input, labels: bytes, check: Check) -> pairing.Pairing | None:
    """Pair the classes within each hidden group, or give None if they cannot be paired.

    They can be if they describe whole samples, of which the hidden groups have several.
    """
    y = solver.need(class_codes(data, labels))
    groups = held_out_groups(solver, data, labels, check)
    if groups is None or not solver.need(study(data)).is_of_samples(y):
        return None
    return pairing.Pairing.of(y, groups)


@query("scores", after=features)
def _paired_evidence(solver: Solving, data: Input, labels: bytes, check: Check) -> pairing.Evidence:
    paired = solver.need(_pairing(data, labels, check))
    assert paired
    used = solver.need(features(data))
    splits = solver.need(folds(data, labels, check))
    # The genes that respond need not be among the most variable.
    of_genes = data.recipe.of_genes and (data.recipe.kind == "logged" or data.recipe.log)
    ticked = ~used.expression.names.isin(data.recipe.unticked)
    named = used.expression.columns(ticked).values if of_genes else used.spaces.named
    evidence = pairing.evidence(paired, named, used.spaces.reduced, splits, of_genes=of_genes)
    # The paired tests say what is real. These only add to the score that all features reach.
    unpaired = solver.need(_held_out_in_features(data, labels, check))
    return replace(evidence, held_out=[*evidence.held_out, *unpaired])


@query("scores", after=features)
def _held_out_in_features(
    solver: Solving, data: Input, labels: bytes, check: Check
) -> list[HeldOut]:
    used = solver.need(features(data))
    y = solver.need(class_codes(data, labels))
    splits = solver.need(folds(data, labels, check))
    return validation.in_all_features(used.spaces.reduced, used.spaces.wide, y, splits)


@query("scores", after=features)
def cluster_splits(solver: Solving, data: Input, labels: bytes) -> list[significance.Split]:
    _require_blind_features(solver, data)
    used = solver.need(features(data))
    y = solver.need(class_codes(data, labels))
    genes = used.measured if data.recipe.of_genes else None
    return significance.check_splits(used.spaces.reduced, y, solver.run, genes=genes)


@query("sweeps", after=its_features)
def tuning(
    solver: Solving,
    view: View,
    labels: bytes,
    check: Check,
    names: tuple[str, ...],
    target: str,
) -> Tuning:
    """A sweep over every combination of the named parameters."""
    if view.links or view.fitted:
        raise UserError("Tuning needs a card that is fitted on all cells, and not chained.")
    _require_blind_features(solver, view.data)
    y = solver.need(class_codes(view.data, labels))
    task = problem(solver, view.but(second_file=None))
    class_size = solver.need(cells_per_class(view.data, labels))
    grids = [
        component_counts(task.X.shape[1], len(y))
        if name == COMPONENTS
        else view.entry.grid(name, view.values, 9 if len(names) == 1 else 6, class_size)
        for name in names
    ]
    return tune(
        task.estimator,
        task.X,
        y,
        [dict(zip(names, values, strict=True)) for values in product(*grids)],
        target=target,
        groups=held_out_groups(solver, view.data, labels, check),
        reference=solver.need(features(view.data)).spaces.reduced,
        scheduler=solver.dask_address,
        run=solver.run,
    )


@query("scores", after=its_features, fits=True)
def panel_accuracy(solver: Solving, view: View, check: Check) -> PanelAccuracy:
    """Held-out accuracy by the number of markers, with the same groups hidden as in the verdict."""
    _require_blind_features(solver, view.data)
    model, fitted, run = fitted_model(solver, view)
    groups = held_out_groups(solver, view.data, view.labels, check)
    return cast("HSSLDA", model).panel_accuracy(None if groups is None else groups[fitted], run=run)


def component_counts(n_features: int, n_cells: int) -> list[int]:
    return [count for count in _COMPONENT_COUNTS if count <= max(min(n_features, n_cells // 3), 2)]


def held_out_groups(
    solver: Solving, data: Input, labels: bytes | None, check: Check
) -> np.ndarray | None:
    """Each cell's group, or None if random cells are held out."""
    if check.groups:
        return solver.need(class_codes(data, solver.need(column(data.source, check.groups)).packed))
    if check.cells:
        return None
    y = solver.need(class_codes(data, labels))
    return replicates.donors_to_hold_out(solver.need(study(data)), y)


@query("scores", after=features)
def replication(
    solver: Solving, data: Input, labels: bytes, check: Check
) -> replicates.Replication:
    y = solver.need(class_codes(data, labels))
    return replicates.assess(
        solver.need(study(data)), y, held_out_groups(solver, data, labels, check)
    )


def _require_blind_features(solver: Solving, data: Input) -> None:
    """Refuse features that were made with the labels, which they would carry into every test."""
    supervised = "|".join(key for key, entry in catalogue.available().items() if entry.uses_labels)
    # As this app exports them: "supcpm_1" in a table, or the space "X_umap_hsslda" in an h5ad.
    exported_axis = re.compile(rf"(\w+_)?({supervised})(_[a-z]\w*|_\d+)?[_ ]\d+( \d+)?")
    names = solver.need(features(data)).names
    if data.recipe.sees_labels or any(map(exported_axis.fullmatch, names)):
        raise UserError("No verdict: these features were themselves made with labels.")


@query("instant")
def ranking(solver: Solving, data: Input, verdicts: tuple[Query[Verdict], ...]) -> Ranking:
    """Rank pictures by their held-out accuracy on the same cells."""
    return rank([solver.need(verdict).picture for verdict in verdicts])
