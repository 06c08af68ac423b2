"""Blind placing: no cell is moved by its own label, and the picture shows what holds up."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import sciviz_dash as sv
from benchmarks.methods import remembering
from sciviz_dash.analysis import validation
from sciviz_dash.methods.blind.recognition import Description, chances, recognise
from sciviz_dash.methods.catalogue import METHODS
from sciviz_dash.methods.checks import as_labels
from sciviz_dash.methods.folds import cross_fitting_parts
from sciviz_dash.methods.landmarks import capped_subset

from .helpers import movement

both = pytest.mark.parametrize("method", ["sspca", "supcpm"])


def blind(method, **settings):
    return sv.estimator(method, **METHODS[method].sharper | settings)


def as_drawn(Z, y):
    """Balanced accuracy among the drawn cells, by scikit-learn's neighbours."""
    return cross_val_score(KNeighborsClassifier(9), Z, y, scoring="balanced_accuracy").mean()


def subtypes(n=1600, k=40, seed=0):
    """Five families in 5 strong columns, and their subtypes in 40 columns that are faint."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % k
    strong = 12 * np.eye(5)[y % 5] + 2 * rng.standard_normal((n, 5))
    faint = 0.3 * (0.6 * rng.standard_normal((k, 40))[y] + rng.standard_normal((n, 40)))
    return np.hstack([strong, faint]), y


@both
@pytest.mark.parametrize(("n", "p", "k"), [(400, 50, 4), (500, 200, 2), (900, 20, 30)])
def test_noise_looks_like_noise(method, n, p, k):
    rng = np.random.default_rng(n)
    X, y = rng.standard_normal((n, p)), rng.permutation(n) % k
    Z = blind(method).fit_transform(X, y)
    assert as_drawn(Z, y) < 1 / k + 0.07
    # One round cloud, and neither a line nor islands of mixed colours.
    thin, wide = np.linalg.eigvalsh(np.cov(Z.T))
    assert thin > 0.25 * wide
    from_centre = np.linalg.norm(Z - Z.mean(axis=0), axis=1)
    assert np.mean(from_centre < 0.5 * from_centre.mean()) > 0.08


def test_as_published_the_same_noise_is_drawn_apart():
    rng = np.random.default_rng(400)
    X, y = rng.standard_normal((400, 50)), rng.permutation(400) % 4
    assert as_drawn(sv.SupCPM().fit_transform(X, y), y) > 0.95


@both
def test_a_wrongly_labelled_cell_lies_with_its_true_kind(method):
    rng = np.random.default_rng(1)
    truth = np.arange(600) % 3
    X = 7 * np.eye(10)[truth] + rng.standard_normal((600, 10))
    y = truth.copy()
    y[:18] = (y[:18] + 1) % 3
    Z = blind(method).fit_transform(X, y)
    assert (KNeighborsClassifier().fit(Z[18:], y[18:]).predict(Z[:18]) == truth[:18]).all()


@both
def test_two_overlapping_classes_fill_a_plane(method):
    rng = np.random.default_rng(2)
    y = np.arange(1200) % 2
    X = rng.standard_normal((1200, 12)) * np.linspace(3, 1, 12)
    X[:, -1] += 2 * y
    Z = blind(method).fit_transform(X, y)
    thin, wide = np.linalg.eigvalsh(np.cov(Z.T))
    assert thin > 0.05 * wide
    assert as_drawn(Z, y) == pytest.approx(0.83, abs=0.05)  # no rule can beat Φ(1) = 0.84


@pytest.mark.parametrize(("method", "share"), [("sspca", 0.55), ("supcpm", 0.85)])
def test_forty_subtypes_are_found_in_the_faint_columns(method, share):
    X, y = subtypes()
    oracle = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    possible = cross_val_score(oracle, X, y, cv=4).mean()
    model = blind(method, n_leading=5)
    held_out = sv.held_out_accuracy(model, X, y, n_folds=4)
    assert held_out > share * possible
    assert validation.drawn_accuracy(model.fit_transform(X, y), y) == pytest.approx(
        held_out, abs=0.05
    )
    assert sv.held_out_accuracy(blind(method), X[:, :5], y) < 0.2


@both
def test_classes_with_a_curved_boundary_are_told_apart(method):
    X = np.random.default_rng(3).standard_normal((900, 3))
    y = np.linalg.norm(X, axis=1) > 1.5
    assert as_drawn(blind(method).fit_transform(X, y), y) > 0.9


@both
def test_what_only_tells_donors_apart_is_not_drawn_as_a_condition(method):
    """Any one study can mislead by luck, so the accuracies of several are averaged."""
    by_cells, by_donors = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        donors = np.arange(1200) % 24
        y = donors % 2
        faint = rng.standard_normal((24, 60))[donors] + rng.standard_normal((1200, 60))
        X = np.hstack([3 * rng.standard_normal((1200, 4)), faint])
        model = blind(method, n_leading=4)
        by_cells.append(as_drawn(model.fit_transform(X, y), y))
        by_donors.append(as_drawn(model.fit_transform(X, y, groups=donors), y))
    assert np.mean(by_cells) > 0.75
    assert np.mean(by_donors) < 0.6


def test_thousands_of_genes_are_learnt_from_by_their_pcs():
    rng = np.random.default_rng(5)
    y = np.arange(240) % 3
    X = 0.4 * rng.standard_normal((3, 5000))[y] + rng.standard_normal((240, 5000))
    assert sv.held_out_accuracy(blind("supcpm"), X, y, n_folds=2) > 0.95


def test_groups_stay_whole_unless_a_class_has_only_one():
    donors = np.repeat(np.arange(6), 50)
    y = np.arange(300) % 2
    y[:20] = 2
    donors[-10:] = -1
    parts = cross_fitting_parts(y, donors, np.arange(0, 300, 3))
    for donor in range(6):
        assert len(set(parts[(donors == donor) & (y < 2)])) == 1
    assert len(set(parts[y == 2])) == len(set(parts[donors < 0])) == 4


def test_the_discriminant_is_scikit_learns_and_its_chances_are_calibrated():
    rng = np.random.default_rng(4)
    y = np.arange(4000) % 4
    X = (1.2 * np.eye(6)[y] + rng.standard_normal((4000, 6))) @ rng.standard_normal((6, 6))
    described = [Description(lambda rows: X[rows], shrinkage=0)]
    recognition = recognise(described, as_labels(y, len(y)), seed=0)
    expected = LinearDiscriminantAnalysis().fit(X, y).predict(X)
    assert (
        np.mean(recognition.recogniser.of_new_cells(described, 4000).argmax(1) == expected) > 0.99
    )
    P = recognition.of_fitted_cells(described, chances)
    assert P.max(axis=1).mean() == pytest.approx(np.mean(P.argmax(axis=1) == y), abs=0.04)


def test_all_features_reach_what_a_shrunken_discriminant_does():
    X, y = subtypes(seed=1)
    oracle = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    possible = balanced_accuracy_score(y, cross_val_predict(oracle, X, y, cv=4))
    folds = validation.make_folds(y, n_folds=4)
    by_vote, by_discriminant = validation.in_all_features(X[:, :5], X, y, folds)
    assert by_vote.accuracy().value < 0.2
    assert by_discriminant.accuracy().value > possible - 0.03
    assert by_discriminant.pair_accuracy(0, 5).value > 0.85


@pytest.mark.parametrize(
    ("name", "values"),
    [("w", np.linspace(0, 0.95, 39)), ("d", np.linspace(1, 5, 33)), ("C", np.linspace(1, 3, 33))],
)
def test_supcpms_sliders_move_the_picture_without_jumps(name, values):
    X, y = subtypes(400, 10)
    run = remembering()
    frames = [blind("supcpm", **{name: value}).fit_transform(X, y, run=run) for value in values]
    whole = movement(frames[0], frames[-1])
    assert whole > 0.05
    assert max(map(movement, frames, frames[1:])) < 0.35 * whole


def test_without_its_label_terms_blind_supcpm_is_the_picture_without_labels():
    X, y = subtypes(300, 10)
    Z = blind("supcpm", w=0, C=1).fit_transform(X, y)
    assert movement(Z, blind("supcpm", w=0, C=1).fit_transform(X, np.roll(y, 1))) < 0.02


def test_a_capped_subset_keeps_small_classes_whole():
    y = np.repeat([0, 1, 2, 3], [5000, 900, 100, 3])
    assert np.bincount(y[capped_subset(y, 1003)]).tolist() == [450, 450, 100, 3]
