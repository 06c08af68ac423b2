import json
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.inputs import genes, simulated
from benchmarks.methods import RefittingScorer
from sciviz_dash.methods.checks import as_labels
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.hsslda import HSSLDA, LDA, SparseLDA, moments
from sciviz_dash.methods.hsslda.cell_scores import CELL_SCORES, pixel_separation, silhouette
from sciviz_dash.methods.hsslda.euclidean import EuclideanScorer
from sciviz_dash.methods.hsslda.search import BestBySize, search
from sciviz_dash.methods.run import Run

from .helpers import assert_equal_up_to_sign, blobs, degrees_apart, planted


def euclidean_scorer(X, y):
    return EuclideanScorer(moments.class_moments(X, as_labels(y, len(y)), 0, Run()))


def test_matches_the_authors_program(shared):
    theirs = json.loads((shared / "reference.json").read_text())["hss_lda"]
    table = pd.read_csv(shared / theirs["input"])
    y = table.pop("label")
    model = HSSLDA().fit(table, y)
    assert list(table.columns[model.get_support()]) == theirs["markers"]
    curve = {int(size): score for size, score in theirs["best_score_by_size"].items()}
    assert model.best_scores_ == pytest.approx(curve, abs=1e-4)
    assert model.best_scores_[model.elbow_] == pytest.approx(theirs["score"], abs=1e-4)
    loading = model.loadings_[table.columns.get_loc("GLUT1"), 0]
    assert abs(loading) == pytest.approx(theirs["abs_ld1_loading_of_GLUT1"], abs=1e-4)


@pytest.mark.parametrize("estimator", [HSSLDA(3, size=5), LDA(3)], ids=repr)
def test_axes_equal_scikit_learns_on_the_chosen_features(estimator):
    X, y = blobs(k=5)
    chosen = estimator.fit(X, y).get_support()
    theirs = LinearDiscriminantAnalysis(n_components=3).fit(X[:, chosen], y)
    expected = theirs.transform(X[:, chosen])
    assert_equal_up_to_sign(estimator.embedding_, expected / within_spread(expected, y), atol=1e-6)
    np.testing.assert_allclose(
        estimator.explained_variance_ratio_, theirs.explained_variance_ratio_, atol=1e-7
    )
    assert not estimator.loadings_[~chosen].any()
    np.testing.assert_allclose(estimator.transform(X), estimator.embedding_, atol=1e-9)


def within_spread(Z, y):
    residuals = Z - pd.DataFrame(Z).groupby(y).transform("mean").to_numpy()
    return np.sqrt((residuals**2).sum(axis=0) / (len(y) - len(set(y))))


@pytest.mark.parametrize("k", [2, 3, 4, 9])
@pytest.mark.parametrize("seed", range(2))
def test_updates_score_as_refitting_does(k, seed):
    X, y = blobs(200, 7, k, seed)
    fast, slow = (
        search(scorer, 7, lambda done: None)
        for scorer in (euclidean_scorer(X, y), RefittingScorer(X, y))
    )
    assert fast.subsets == slow.subsets
    assert fast.scores == pytest.approx(slow.scores, rel=1e-6)


def test_updates_are_exact_for_features_that_carry_no_signal():
    X, y = planted(200, 8)
    X -= pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
    X[:, :2] += np.c_[y % 2, 2 * (y // 2)]
    fast = euclidean_scorer(X, y)
    slow = RefittingScorer(X, y)
    others = np.arange(3, 8)
    np.testing.assert_allclose(
        fast.with_each((0, 1, 2), others), slow.with_each((0, 1, 2), others), rtol=1e-6
    )


@pytest.mark.slow
def test_a_search_on_a_falling_curve_ends_and_says_how():
    model = HSSLDA().fit(*simulated(100_000))
    assert list(model.best_scores_) == list(range(2, 51))
    assert "backward steps" in model.notes_[0]


@pytest.mark.parametrize("metric", ["euclidean", "confusion", *CELL_SCORES])
def test_every_score_finds_the_planted_features(metric):
    model = HSSLDA(metric=metric).fit(*planted())
    assert list(model.best_subsets_[2]) == [2, 7]
    assert model.get_support()[[2, 7]].all()


def test_a_custom_score_sees_the_discriminants_and_the_labels():
    X, y = blobs()

    def smallest_gap(Z, names):
        return pdist([Z[names == name].mean(axis=0) for name in "abcd"]).min()

    custom = HSSLDA(metric=smallest_gap).fit(X, np.array(list("abcd"))[y])
    assert custom.best_scores_ == pytest.approx(HSSLDA().fit(X, y).best_scores_)


def test_silhouette_equals_scikit_learns():
    Z, y = blobs(p=2)
    y = np.r_[np.sort(y[:-1]), 4]
    assert silhouette(Z, y) == pytest.approx(silhouette_score(Z, y), abs=1e-5)


def test_pixel_density_is_the_mean_overlap_of_class_pairs():
    Z, y = blobs(10_000, 2)
    edges = [np.linspace(axis.min(), axis.max(), 101) for axis in Z.T]
    shares = [np.histogram2d(*Z[y == c].T, edges)[0] / (y == c).sum() for c in range(4)]
    overlap = np.mean([np.minimum(a, b).sum() for a, b in combinations(shares, 2)])
    assert pixel_separation(Z, y) == pytest.approx(1 - overlap)


@pytest.mark.parametrize("metric", ["pce", "pixel_density"])
@pytest.mark.parametrize("n", [200, 700, 10_000])
def test_shuffled_labels_clearly_worsen_a_pixel_score(metric, n):
    X, y = planted(n)
    score = CELL_SCORES[metric][0]
    shuffled = np.random.default_rng(0).permutation(y)
    assert score(X[:, [2, 7]], y) > score(X[:, [2, 7]], shuffled) + 0.25


def test_the_elbow_is_farthest_from_the_chord_and_ties_go_to_the_larger_set():
    assert BestBySize({2: 0.0, 3: 0.8, 4: 0.9, 5: 1.0}).elbow == 3
    assert BestBySize({2: 0.0, 3: 2.0, 4: 3.0, 5: 3.0}).elbow == 4


def test_size_is_clipped_to_a_capped_curve():
    X, y = planted()
    sizes = [HSSLDA(size=size, max_features=6).fit(X, y).size_ for size in (1, 4, 99)]
    assert sizes == [2, 4, 6]
    assert HSSLDA(max_features=6).fit(X, y).cap_ == 6
    assert HSSLDA().fit(X, y).cap_ is None


def test_many_features_are_capped_and_shortlisted():
    X, y = planted(200, 300)
    assert HSSLDA().fit(X, y).cap_ == 50
    model = HSSLDA(metric="silhouette", max_features=8).fit(X, y)
    assert list(model.best_subsets_[2]) == [2, 7]
    assert "shortlisted" in model.notes_[0]


def test_two_classes_are_plotted_against_the_leading_residual_pc():
    X, y = blobs(k=2)
    model = LDA().fit(X, y)
    assert model.axis_names_ == ["LD1", "Residual PC1"]
    first = model.embedding_[:, :1]
    centred = X - X.mean(axis=0)
    residual = centred - first @ np.linalg.lstsq(first, centred)[0]
    assert degrees_apart(model.embedding_[:, 1:], np.linalg.svd(residual)[0][:, :1]) < 1e-3


def test_a_copy_of_a_feature_adds_nothing():
    X, y = planted()
    scores = [HSSLDA().fit(cells, y).best_scores_ for cells in (X, np.c_[X, X[:, 2]])]
    assert scores[1][2] == pytest.approx(scores[0][2])
    assert scores[1][13] == pytest.approx(scores[0][12])


@pytest.mark.parametrize("estimator", [LDA(), SparseLDA(n_features=3)], ids=repr)
def test_more_features_than_cells_still_generalise(estimator):
    X, y = planted(400, 150)
    classifier = KNeighborsClassifier().fit(estimator.fit_transform(X[:100], y[:100]), y[:100])
    assert classifier.score(estimator.transform(X[100:]), y[100:]) > 0.75


def test_sparse_lda_keeps_few_features_and_tends_to_lda():
    X, y = planted()
    assert list(SparseLDA(n_features=1).fit(X, y).get_support(indices=True)) == [2, 7]
    X, y = blobs(k=3)
    assert degrees_apart(SparseLDA().fit_transform(X, y), LDA().fit_transform(X, y)) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "limits", [{"_GRAM_PRODUCTS": 0, "_FEWEST_CELLS": 3000}, {"_MAX_FEATURES": 150}], ids=str
)
def test_a_sample_of_cells_or_features_gives_nearly_the_same_axes(monkeypatch, limits):
    X, y = genes(9000, 200)
    exact = LDA().fit_transform(X, y)
    for name, value in limits.items():
        monkeypatch.setattr(moments, name, value)
    model = LDA().fit(X, y)
    assert len(model.notes_) == 1
    assert np.corrcoef(pdist(model.embedding_[:500]), pdist(exact[:500]))[0, 1] > 0.97


@pytest.mark.parametrize("metric", ["euclidean", "confusion", *CELL_SCORES])
def test_memory_does_not_grow_with_pairs_of_classes_times_features(metric):
    X, y = blobs(900, 300, 150)
    X = X.astype(np.float32)
    model = HSSLDA(metric=metric, max_features=2)
    model.fit(X[:, :2], y)  # compiling takes memory of its own
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    one_gap_each = 8 * 300 * (150 * 149 // 2)
    assert peak < one_gap_each / 2


@pytest.mark.parametrize("k", [2, 5, 60])
def test_the_best_pair_is_that_of_trying_them_all(k):
    X, y = blobs(600, 9, k)
    pair, score = euclidean_scorer(X, y).best_pair()
    expected_pair, expected_score = RefittingScorer(X, y).best_pair()
    assert set(pair) == set(expected_pair)
    assert score == pytest.approx(expected_score, rel=1e-6)


def test_pixel_entropy_does_not_pile_the_cells_on_one_dot():
    """Each rare gene is seen in a few cells of one class, which then have pure pixels."""
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 4
    common = rng.normal(size=(1200, 2)) + 2 * np.c_[y % 2, y // 2]
    seen = (y[:, None] == np.arange(4)) & (rng.random((1200, 4)) < 0.1)
    model = HSSLDA(metric="pce", size=2).fit(np.c_[common, seen * rng.uniform(1, 5, seen.shape)], y)
    assert list(model.get_support(indices=True)) == [0, 1]
    assert "weighted by their cells" in model.notes_[0]
    assert HSSLDA(metric="pce").fit(common, y).notes_ == []


@pytest.mark.parametrize("metric", ["euclidean", "confusion"])
def test_markers_are_listed_by_their_weight_whatever_their_order_and_units(metric):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 3
    X = rng.normal(size=(3000, 3)) + np.c_[0.3 * (y == 0), 3 * (y == 1), 1.2 * (y == 2)]
    model = HSSLDA(metric=metric, size=3).fit(X * (0.001, 1000, 1), y)
    assert model.extra(Elbow).chosen == (1, 2, 0)
