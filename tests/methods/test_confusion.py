"""The confusion objective, and HSS-LDA and ssPCA with it, against slow textbook versions."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist

import sciviz_dash as sv
from benchmarks.accuracy import held_out, labelled_data
from benchmarks.methods import remembering
from sciviz_dash.dataset import simulations
from sciviz_dash.methods import settings
from sciviz_dash.methods.catalogue import METHODS
from sciviz_dash.methods.confusion import clearest_axes, log_confusion
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.hsslda import HSSLDA, LDA, confusion_score
from sciviz_dash.methods.sspca import SSPCA

from .helpers import blobs, degrees_apart, movement, planted


def textbook_confusion(means, covariance=None):
    covariance = np.eye(means.shape[1]) if covariance is None else covariance
    gaps = cdist(means, means, "mahalanobis", VI=np.linalg.inv(covariance))
    return 1 - np.mean(1 / np.exp(-np.pi / np.sqrt(3) * gaps / 2).sum(axis=1))


def means_and_covariance(X, y):
    """The covariance is pooled with each class weighted by the root of its degrees of freedom."""
    classes = [X[y == c] for c in np.unique(y)]
    weights = [np.sqrt(len(cells) - 1) for cells in classes]
    covariance = np.average([np.cov(cells.T) for cells in classes], axis=0, weights=weights)
    return np.array([cells.mean(axis=0) for cells in classes]), covariance


def steadied_moments(X, y):
    means, W = means_and_covariance(X, y)
    n, p = X.shape
    variances = np.diag(W) + np.cov(means[y].T, ddof=0).diagonal()
    shrinkage = p / (p + n - len(means))
    floor = 0.05 * np.median(np.diag(W) / variances) * variances
    return means, (1 - shrinkage) * W + np.diag(shrinkage * np.diag(W) + floor)


def subset_score(means, W, subset):
    return 1 - textbook_confusion(means[:, subset], W[np.ix_(subset, subset)])


def test_the_objective_and_its_gradient():
    rng = np.random.default_rng(0)
    means = 2 * rng.normal(size=(7, 5))
    planes = rng.normal(size=(3, 5, 2))

    def textbook(flat):
        return np.log(textbook_confusion(means @ linalg.orth(flat.reshape(5, 2))))

    for plane, value, gradient in zip(planes, *log_confusion(means, planes), strict=True):
        assert value == pytest.approx(textbook(plane.ravel()))
        expected = approx_fprime(plane.ravel(), textbook)
        np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_no_plane_of_a_thousand_is_clearer(seed):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(7, 3)) * [6, 4, 2]
    axes = clearest_axes(means - means.mean(axis=0), 3, 0)
    np.testing.assert_allclose(axes.T @ axes, np.eye(3), atol=1e-12)
    others = np.linalg.qr(rng.normal(size=(1000, 3, 2)))[0]
    best = min(textbook_confusion(means @ plane) for plane in others)
    assert textbook_confusion(means @ axes[:, :2]) <= best


@pytest.mark.parametrize("k", [2, 3, 7])
def test_the_curve_is_that_of_scoring_each_subset_afresh(k):
    X, y = blobs(300, 9, k)
    model = HSSLDA(metric="confusion").fit(X, y)
    means, W = steadied_moments(X, y)
    for size, subset in model.best_subsets_.items():
        assert model.best_scores_[size] == pytest.approx(subset_score(means, W, subset))
    greedy = []
    for size in range(1, 10):
        candidates = [[*greedy, j] for j in range(9) if j not in greedy]
        greedy = max(candidates, key=lambda subset: subset_score(means, W, subset))
        if size > 1:
            assert model.best_scores_[size] >= subset_score(means, W, greedy) - 1e-8


def test_a_share_of_the_pairs_finds_as_good_a_panel_and_scores_it_exactly(monkeypatch):
    X, y = blobs(900, 12, 30)
    exact = HSSLDA(metric="confusion").fit(X, y)
    monkeypatch.setattr(confusion_score, "MOST_PAIRS", 100)
    model = HSSLDA(metric="confusion").fit(X, y)
    means, W = steadied_moments(X, y)
    assert model.best_scores_[5] == pytest.approx(subset_score(means, W, model.best_subsets_[5]))
    assert model.best_scores_ == pytest.approx(exact.best_scores_, abs=0.03)


def test_the_plane_parts_the_near_classes_that_the_first_discriminants_merge():
    rng = np.random.default_rng(0)
    y = np.arange(800) % 4
    centres = np.array([[40, 0, 0], [0, 40, 0], [0, 0, 3], [0, 0, -3]])
    X = rng.normal(size=(800, 3)) + centres[y]
    assert sv.held_out_accuracy(LDA(), X, y) < 0.8
    assert sv.held_out_accuracy(HSSLDA(metric="confusion", size=3), X, y) > 0.97


@pytest.mark.parametrize("n_components", [3, 5, 8])
def test_more_axes_keep_the_plane_and_fill_the_discriminants(n_components):
    X, y = blobs(400, 8, 6)
    flat = HSSLDA(metric="confusion", size=8).fit(X, y)
    model = HSSLDA(n_components, metric="confusion", size=8).fit(X, y)
    np.testing.assert_allclose(model.embedding_[:, :2], flat.embedding_, atol=1e-8)
    np.testing.assert_allclose(model.transform(X), model.embedding_, atol=1e-8)
    axes = model.loadings_[:, :5]
    W = steadied_moments(X, y)[1]
    np.testing.assert_allclose(axes.T @ W @ axes, np.eye(axes.shape[1]), atol=1e-6)
    assert (model.explained_variance_ratio_.sum() == pytest.approx(1)) == (n_components >= 5)
    assert np.linalg.matrix_rank(model.embedding_) == n_components


def test_one_axis_is_fishers_for_two_classes():
    X, y = blobs(k=2)
    means, W = steadied_moments(X, y)
    fisher = X @ np.linalg.solve(W, means[1] - means[0])
    model = HSSLDA(metric="confusion", size=8).fit(X, y)
    assert model.axis_names_ == ["LD1", "Residual PC1"]
    assert degrees_apart(model.embedding_[:, :1], fisher[:, None]) < 1e-3


def test_the_default_panel_is_the_informative_markers():
    assert list(HSSLDA(metric="confusion").fit(*planted()).get_support(indices=True)) == [2, 7]
    panel = simulations.cytometry_panel()
    model = HSSLDA(metric="confusion").fit(np.arcsinh(panel.X / 5), panel.obs.iloc[:, 0])
    assert set(panel.var_names[model.get_support()]) == set(simulations.INFORMATIVE_MARKERS)
    elbow = model.extra(Elbow)
    assert elbow.size == elbow.elbow <= elbow.peak
    assert elbow.score_name == "Expected accuracy"


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [HSSLDA(metric="confusion", max_features=6), SSPCA(label_term="confusion", lam=1)],
    ids=repr,
)
def test_500_classes_fit_in_bounded_memory(estimator):
    X, y = blobs(1500, 300, 500)
    tracemalloc.start()
    try:
        model = estimator.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    one_gap_each = 8 * 300 * (500 * 499 // 2)
    assert peak < one_gap_each / 3
    assert np.ptp(model.embedding_, axis=0).all()


@pytest.mark.parametrize("key", ["hsslda", "sspca"])
def test_noise_with_more_features_than_cells_scores_at_chance(key):
    X = np.random.default_rng(0).normal(size=(400, 500))
    estimator = sv.estimator(key, **METHODS[key].sharper)
    assert sv.held_out_accuracy(estimator, X, np.arange(400) % 4) == pytest.approx(0.25, abs=0.06)


def rbf_kernel(X):
    return np.exp(-cdist(X, X, "sqeuclidean") / np.median(pdist(X, "sqeuclidean")))


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("n_components", [2, 3])
def test_without_label_weight_both_terms_give_one_picture(kernel, n_components):
    X, y = blobs(300, 20, 5)
    published = SSPCA(n_components, lam=0, kernel=kernel).fit_transform(X, y)
    model = SSPCA(n_components, lam=0, kernel=kernel, label_term="confusion")
    np.testing.assert_allclose(model.fit_transform(X, y), published, atol=1e-3 * published.std())


def test_at_full_weight_three_classes_lie_in_the_kernels_ridge_discriminants():
    X, y = blobs(300, 6, 3)
    K = rbf_kernel(X)
    left, values, _ = np.linalg.svd(K - K.mean(axis=0))
    components = left[:, :60] * values[:60]
    means, W = means_and_covariance(components, y)
    spreads = np.sqrt(np.diag(W) + np.cov(means[y].T, ddof=0).diagonal())
    W += np.diag(spreads) * (np.diag(W) / spreads).sum() / 300
    expected = components @ np.linalg.solve(W, (means[1:] - means[0]).T)
    model = SSPCA(lam=1, label_term="confusion")
    assert degrees_apart(model.fit_transform(X, y), expected) < 0.1
    given = SSPCA(lam=1, label_term="confusion", kernel="precomputed").fit(K, y)
    np.testing.assert_allclose(pdist(given.embedding_), pdist(model.embedding_), atol=1e-6)
    np.testing.assert_allclose(given.transform(K[:7]), given.embedding_[:7], atol=1e-9)


@pytest.mark.parametrize("k", [2, 6])
def test_the_sliders_stops_move_the_picture_evenly(k):
    X, y = blobs(300, 12, k)
    X[:, -2:] *= 20  # the variance now lies where the classes hardly differ
    stops = settings.LAM.stops(300 / k, {"label_term": "confusion"})
    assert (stops[0], stops[-1]) == (0, 1)
    assert METHODS["sspca"].sharper["lam"] in stops
    run = remembering()
    models = (SSPCA(lam=lam, label_term="confusion") for lam in stops)
    frames = [model.fit_transform(X, y, run=run) for model in models]
    steps = list(map(movement, frames, frames[1:]))
    assert movement(frames[0], frames[-1]) > 0.5
    assert max(steps) < min(0.03, 2.5 * min(steps))


def test_landmarks_give_as_clear_a_picture():
    X, y = blobs(1200, 10, 6)
    exact, sampled = (
        sv.held_out_accuracy(SSPCA(lam=1, label_term="confusion", n_landmarks=n), X, y)
        for n in (2000, 150)
    )
    assert sampled > exact - 0.02


@pytest.mark.slow
def test_the_gains_on_real_data(shared, monkeypatch):
    monkeypatch.setenv("SCIVIZ_BENCHMARK_DATA", str(shared / "data"))
    data = dict(labelled_data()).values()

    def mean(key, **given):
        return np.mean([held_out(key, given, *cells) for cells in data])

    hsslda = mean("hsslda", **METHODS["hsslda"].sharper)
    assert hsslda >= max(mean("pca"), mean("hsslda") + 0.12)
    with_labels, without = (mean("sspca", label_term="confusion", lam=lam) for lam in (1, 0))
    assert with_labels >= without + 0.12
