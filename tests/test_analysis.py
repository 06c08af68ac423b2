import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

import sciviz_dash as sv
from benchmarks import verdicts as benchmark
from sciviz_dash.analysis import significance, validation, verdict
from sciviz_dash.analysis.cell_cycle import trend
from sciviz_dash.analysis.class_map import class_map
from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.markers import correlated_features
from sciviz_dash.dataset import simulations
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.errors import UserError
from tests import data

METHODS = [sv.SSPCA(), sv.SupCPM(), sv.HSSLDA(), sv.TopologicalPCA()]
CLUSTERINGS = [Clustering(), Clustering(algorithm="kmeans", n_clusters=5)]


def arrays(adata):
    return adata.X, adata.obs["label"].cat.codes.to_numpy().astype(int)


def judged(estimator, X, y):
    folds = validation.make_folds(y)
    picture = validation.hold_out(lambda f: validation.fit_and_place(estimator, X, y, f), y, folds)
    full = [validation.hold_out_as_is(X, y, folds)]
    return verdict.judge(picture, full, X, y)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(300, 2000), (3000, 20)])
@pytest.mark.parametrize("estimator", METHODS, ids=repr)
def test_noise_scores_at_chance_and_is_not_supported(estimator, shape):
    found = judged(estimator, *arrays(simulations.pure_noise(*shape)))
    assert found.accuracy.value == pytest.approx(0.25, abs=0.08)
    assert "not supported" in verdict.in_words(found, "ABCD")[1]


@pytest.mark.slow
@pytest.mark.parametrize("estimator", METHODS, ids=repr)
def test_the_nine_gaussians_score_far_above_chance(estimator):
    adata = simulations.nine_gaussians(900)
    # Two linear axes can show only the three families, which scores three times chance.
    assert sv.held_out_accuracy(estimator, adata.X, adata.obs["label"]) > 2.5 / 9


@pytest.mark.slow
def test_supcpm_places_hidden_cells_in_their_class_despite_many_noisy_features():
    rng, y = np.random.default_rng(0), np.arange(800) % 8
    X = 5 * np.eye(8, 60)[y] + rng.normal(size=(800, 60))
    found = judged(sv.SupCPM(), X, y)
    assert found.accuracy.value > found.full_accuracy.value - 0.1 > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_only_a_gaussian_halved_at_random_is_flagged(seed):
    X, y = arrays(simulations.nine_gaussians(1800, seed))
    y[(y == 4) & (np.random.default_rng(seed).random(len(y)) < 0.5)] = 9
    found = judged(sv.SupCPM(), X, y)
    assert verdict.in_words(found, "abcdefghij") == ("mixed", "Not separable: e vs j.")


def test_a_pair_that_only_the_picture_merges_is_told_apart():
    from sklearn.decomposition import PCA

    found = judged(PCA(2), *arrays(simulations.nine_gaussians(900)))
    outcomes = {pair.outcome for pair in found.pairs}
    assert verdict.Outcome.NOT_HERE in outcomes and verdict.Outcome.NOT_SEPARABLE not in outcomes


def test_a_split_by_donor_exposes_labels_that_only_donors_predict():
    rng, donors = np.random.default_rng(0), np.arange(1600) % 40
    X, y = 3 * rng.normal(size=(40, 60))[donors] + rng.normal(size=(1600, 60)), donors % 2
    lda = LinearDiscriminantAnalysis()
    assert sv.held_out_accuracy(lda, X, y) > 0.95
    assert sv.held_out_accuracy(lda, X, y, groups=donors) < 0.75
    with pytest.raises(UserError, match="condition and batch cannot be told apart"):
        sv.held_out_accuracy(lda, X, y, groups=y)


@pytest.mark.parametrize("seed", range(5))
def test_ten_folds_hide_each_labelled_cell_once_but_never_a_lone_one(seed):
    y = np.append(np.random.default_rng(seed).integers(-1, 4, 200), 4)
    folds = validation.make_folds(y, n_folds=10)
    hidden = np.concatenate([fold.hidden for fold in folds])
    assert len(folds) == 10 and sorted(hidden) == np.flatnonzero((y >= 0) & (y < 4)).tolist()
    assert not any(set(fold.seen) & set(fold.hidden) for fold in folds)


@pytest.mark.slow
@pytest.mark.parametrize("settings", CLUSTERINGS, ids=lambda settings: settings.algorithm)
@pytest.mark.parametrize("shape", [(300, 50), (3000, 20), (1000, 2), (1000, 5)])
def test_clusters_of_noise_are_not_supported(settings, shape):
    rng = np.random.default_rng(1)
    X = (rng.normal(size=shape) * rng.uniform(1, 2, shape[1])).astype(np.float32)
    assert not any(s.supported for s in significance.check_splits(X, cluster(X, settings)))


@pytest.mark.slow
def test_real_clusters_are_found_and_supported():
    X, y = arrays(simulations.nine_gaussians(1800))
    found = cluster(X, Clustering())
    assert adjusted_rand_score(y, found) > 0.99
    assert all(split.supported for split in significance.check_splits(X, found))
    np.testing.assert_array_equal(cluster(X, Clustering()), found)
    assert cluster(X, Clustering(resolution=6)).max() > found.max()


def test_a_real_split_is_supported_even_when_both_sides_are_cut_too_finely():
    X = np.random.default_rng(0).normal(size=(1200, 10)).astype(np.float32)
    X[:600, 0] += 8
    settings = Clustering(algorithm="kmeans", n_clusters=6)
    y = cluster(X, settings)
    [split] = [split for split in significance.check_splits(X, y) if split.supported]
    assert (split.a in y[:600]) != (split.b in y[:600])


def any_supported(X, y, genes=None):
    return any(split.supported for split in significance.check_splits(X, y, genes=genes))


@pytest.mark.parametrize("population", ["lognormal", "exponential", "uniform"])
def test_a_single_population_that_is_not_gaussian_is_seldom_supported(population):
    draws = (getattr(np.random.default_rng(seed), population)(size=(600, 3)) for seed in range(20))
    settings = Clustering(algorithm="kmeans", n_clusters=3)
    assert sum(any_supported(X, cluster(X, settings)) for X in draws) <= 1


def test_two_ends_of_one_population_are_not_supported_by_leaving_its_middle_unlabelled():
    X = np.random.default_rng(0).normal(size=(2000, 5))
    y = np.select([X[:, 0] < -1, X[:, 0] > 1], [0, 1], -1)
    assert not any_supported(X, y)
    assert any_supported(X[y >= 0], y[y >= 0])


def test_each_cell_is_placed_by_a_discriminant_that_never_saw_it():
    X = np.random.default_rng(0).normal(size=(30, 4))
    y = np.arange(30) % 3
    places = significance._along_discriminant(X, y == 0, y == 1)
    ridge = 5 * (X[y == 0].var(axis=0).sum() + X[y == 1].var(axis=0).sum()) / 2
    for cell in range(30):
        first, second = (X[(y == code) & (np.arange(30) != cell)] for code in (0, 1))
        scatter = sum(len(own) * np.cov(own.T, bias=True) for own in (first, second))
        axis = np.linalg.solve(scatter + ridge * np.eye(4), second.mean(0) - first.mean(0))
        expected = (X[cell] - X[y < 2].mean(axis=0)) @ axis / np.linalg.norm(axis)
        assert places[cell] == pytest.approx(expected)


def test_overlapping_populations_of_unequal_size_are_supported():
    X = np.random.default_rng(0).normal(size=(1200, 10)).astype(np.float32)
    X[:300, 0] += 3.7
    assert any_supported(X, cluster(X, Clustering(algorithm="kmeans", n_clusters=2)))


@pytest.mark.parametrize("n_genes", [15, 40])
def test_clumps_of_scarce_counts_are_not_supported(n_genes):
    found = sv.preprocess(*benchmark.unrelated_counts(0, 1000, n_genes, 0.3))
    y = cluster(found.spaces.reduced)
    assert any_supported(found.spaces.reduced, y)
    assert not any_supported(found.spaces.reduced, y, found.spaces.named)


@pytest.mark.slow
def test_monocytes_and_t_cells_of_pbmc3k_split_but_a_gradient_does_not(shared):
    adata = sv.read(shared / "data" / "pbmc3k.h5ad")
    spaces = sv.preprocess(adata).spaces
    y = cluster(spaces.reduced)
    names = adata.obs["label"].groupby(y).agg(lambda own: own.mode()[0])
    splits = significance.check_splits(spaces.reduced, y, genes=spaces.named)
    found = {frozenset(names[[split.a, split.b]]): split.supported for split in splits}
    assert found[frozenset({"CD14+ Mono", "FCGR3A+ Mono"})]
    assert found[frozenset({"Memory CD4 T", "CD8 T"})]
    assert not found[frozenset({"Memory CD4 T", "Naive CD4 T"})]


def test_markers_agree_with_scipy():
    adata = data.counts()
    expression, group = sv.preprocess(adata).expression, (adata.obs.cell_type == "B").to_numpy()
    found = sv.find_markers(expression, group, ~group)
    assert set(found.index[:10]) == set(adata.var_names[:10])
    inside, outside = (
        expression.values[cells].toarray().astype(float) for cells in (group, ~group)
    )
    welch = stats.ttest_ind(inside, outside, equal_var=False)
    pooled = np.sqrt((inside.var(axis=0, ddof=1) + outside.var(axis=0, ddof=1)) / 2)
    found = found.loc[adata.var_names]
    np.testing.assert_allclose(found.adjusted_p, stats.false_discovery_control(welch.pvalue), 1e-6)
    np.testing.assert_allclose(found.effect, (inside.mean(axis=0) - outside.mean(axis=0)) / pooled)
    np.testing.assert_allclose(found.detected, (inside > 0).mean(axis=0))
    assert "adjusted_p" not in sv.find_markers(expression, group, ~group, test=False)


def test_correlated_features_agree_with_numpy():
    X = data.counts().X
    [found] = correlated_features(sparse.csr_matrix(X), np.array([0]))
    r = np.corrcoef(X.toarray().T)[0]
    assert [at for at, _ in found] == np.argsort(-abs(r))[1:4].tolist()
    assert [value for _, value in found] == pytest.approx([r[at] for at, _ in found], abs=1e-4)


def test_the_class_map_keeps_the_distances_of_coplanar_means():
    rng, y = np.random.default_rng(0), np.arange(3000) % 3
    X = 10 * np.eye(3, 20)[y] * [[1 + code] for code in y] + rng.normal(size=(3000, 20)) * (
        1 + y[:, None]
    )
    found = class_map(X, y, X[:, :2])
    means = np.array([X[y == code].mean(axis=0) for code in range(3)])
    np.testing.assert_allclose(pdist(found.positions), pdist(means))
    np.testing.assert_allclose(found.variances, [20, 80, 180], rtol=0.05)


def relative_errors(found, X, y):
    true = pdist([X[y == code].mean(axis=0) for code in found.classes])
    return abs(pdist(found.positions) / true - 1)


def test_the_class_map_shows_nine_gaussians_as_nine_and_says_how_well():
    X, y = arrays(simulations.nine_gaussians())
    found = class_map(X, y, X[:, :2])
    gaps = pdist(found.positions)
    assert gaps.min() > 0.1 * gaps.max()
    errors = relative_errors(found, X, y)
    assert found.error == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)
    assert found.worst == pytest.approx(errors.max(), rel=1e-4)
    assert found.error < 0.25


@pytest.mark.slow
def test_the_class_map_keeps_the_monocytes_apart(shared):
    adata = sv.read(shared / "data" / "pbmc3k.h5ad")
    features = sv.preprocess(adata)
    X = features.spaces.reduced
    labels = adata.obs["label"].iloc[features.rows]
    drawn = squareform(pdist(class_map(X, labels, X[:, :2]).positions))
    names = ["CD14+ Mono", "FCGR3A+ Mono"]
    [true] = pdist([X[labels == name].mean(axis=0) for name in names])
    assert drawn[tuple(labels.cat.categories.get_indexer(names))] == pytest.approx(true, rel=0.3)


def test_the_class_map_takes_500_classes():
    X = np.random.default_rng(0).normal(size=(1000, 20))
    y = np.arange(1000) % 500
    assert np.median(relative_errors(class_map(X, y, X[:, :2]), X, y)) < 0.4


@pytest.mark.parametrize("places", [[0, 0], [0, 3], [0, 0, 3], [0, 0, 3, 3, 7]])
def test_the_class_map_takes_one_feature_and_classes_in_one_place(places):
    X = np.array(places, dtype=float)[:, None]
    found = class_map(X, np.arange(len(X)), X)
    np.testing.assert_allclose(pdist(found.positions), pdist(X), atol=1e-3)
    assert found.worst < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_cycling_cells_give_back_their_angle(seed):
    adata = simulations.cycling_cells(600, seed)
    expression, truth = sv.preprocess(adata).expression, np.radians(adata.obs["true angle"].values)
    found = sv.cell_cycle(expression)
    # Fisher and Lee's circular correlation, which is signed and needs no mean direction.
    ours, theirs = (np.sin(a[:, None] - a) for a in (np.radians(found.angle), truth))
    assert (ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum()) > 0.9
    assert abs(stats.circmean(np.radians(found.angle) - truth, np.pi, -np.pi)) < 0.7
    peaks = [
        trend(found.angle, found.scores[phase].values).idxmax() for phase in ("S", "G2/M", "M")
    ]
    assert peaks == sorted(peaks)
    divisions = adata.obs["divisions"].to_numpy()
    unrolled = sv.cell_cycle(expression, divisions=divisions).angle
    np.testing.assert_allclose(unrolled, found.angle + 360 * divisions)


def test_a_file_without_cycle_genes_is_told_so():
    with pytest.raises(UserError, match="Too few genes of phase G1/S"):
        sv.cell_cycle(sv.preprocess(data.counts()).expression)


def test_unlabelled_cells_get_their_neighbours_class():
    X, y = arrays(simulations.nine_gaussians(900))
    partly = np.where(np.arange(900) % 2, y, -1)
    predicted, confidence = validation.predict_unlabelled(X, partly)
    assert (predicted == y).mean() > 0.98
    assert np.isnan(confidence[1::2]).all() and confidence[::2].mean() > 0.8
