import anndata
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import decomposition
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from sciviz_dash.errors import UserError
from sciviz_dash.methods import peers
from sciviz_dash.methods.catalogue import METHODS, estimator
from sciviz_dash.methods.linear import PCA
from sciviz_dash.methods.peers import (
    NMF,
    PHATE,
    TSNE,
    UMAP,
    KernelPCA,
    SupervisedPCA,
    SupervisedUMAP,
)

from .helpers import assert_equal_up_to_sign, blobs, degrees_apart

X, Y = blobs(160)
SIMILARITY = np.exp(-cdist(X, X, "sqeuclidean") / np.median(pdist(X, "sqeuclidean")))


def placed_accuracy(model, fitted, new):
    classifier = KNeighborsClassifier().fit(model.fit_transform(fitted, Y[:120]), Y[:120])
    return classifier.score(model.transform(new), Y[120:])


def test_kernel_pca_equals_scikit_learns_and_its_landmarks_come_close(monkeypatch):
    expected = decomposition.KernelPCA(2, kernel="precomputed").fit_transform(SIMILARITY)
    assert_equal_up_to_sign(KernelPCA().fit_transform(X), expected, atol=1e-5)
    monkeypatch.setattr(peers, "_KERNEL_LANDMARKS", 100)
    model = KernelPCA().fit(X)
    assert degrees_apart(model.embedding_, expected) < 10
    assert "100 landmark" in model.notes_[0]


def test_supervised_pca_follows_its_formula_and_fills_in_residual_pcs():
    centred = X - X.mean(axis=0)
    sums = centred.T @ np.eye(4)[Y]
    expected = centred @ np.linalg.eigh(sums @ sums.T)[1][:, :-4:-1]
    model = SupervisedPCA(4).fit(X, Y)
    assert_equal_up_to_sign(model.embedding_[:, :3], expected, atol=1e-8)
    assert model.axis_names_[2:] == ["SPC3", "Residual PC1"]
    np.testing.assert_allclose(model.loadings_.T @ model.loadings_, np.eye(4), atol=1e-8)


def test_nmf_recovers_a_product_and_handles_negative_values():
    rng = np.random.default_rng(0)
    parts = rng.random((50, 2)) @ rng.random((2, 9))
    model = NMF().fit(parts)
    np.testing.assert_allclose(model.embedding_ @ model.loadings_.T, parts, atol=0.03)
    assert "shifted" in NMF().fit(X).notes_[0]
    with pytest.raises(UserError, match="zero or more"):
        NMF().fit(sparse.csr_array(X))


@pytest.mark.slow
@pytest.mark.parametrize("model", [UMAP(), SupervisedUMAP(), TSNE(), TSNE(3)], ids=repr)
def test_neighbour_methods_place_new_cells(model):
    # Enough new cells that one of them does not decide the outcome.
    cells, labels = blobs(700)
    classifier = KNeighborsClassifier().fit(
        model.fit_transform(cells[:300], labels[:300]), labels[:300]
    )
    assert classifier.score(model.transform(cells[300:]), labels[300:]) > 0.75


@pytest.mark.slow
def test_phate_places_new_cells():
    pytest.importorskip("phate")
    assert placed_accuracy(PHATE(), X[:120], X[120:]) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_a_precomputed_matrix_is_a_similarity(method):
    model = method(metric="precomputed")
    assert placed_accuracy(model, SIMILARITY[:120, :120], SIMILARITY[120:, :120]) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_a_start_sets_the_orientation(method):
    for start in (X[:, :2], -X[:, :2]):
        assert np.corrcoef(method(init=start).fit_transform(X)[:, 0], start[:, 0])[0, 1] > 0.3
    with pytest.raises(UserError, match="a row per cell"):
        method(init=X[:9, :2]).fit(X)


@pytest.mark.slow
@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_few_cells_lower_the_neighbourhood(method):
    model = method().fit(X[:8])
    assert "lowered" in model.notes_[0]
    assert model.transform(X[8:11]).shape == (3, 2)


@pytest.mark.slow
def test_tsne_recovers_held_out_mixtures(shared):
    cells = anndata.read_h5ad(shared / "data" / "rnamix_celseq2.h5ad")
    counts = sparse.csr_array(cells.X).toarray()
    logs = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    pcs = PCA(10).fit_transform(logs[:, np.argsort(logs.var(axis=0))[-2000:]])
    model = make_pipeline(TSNE(), KNeighborsClassifier(15))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(model, pcs, cells.obs["label"], cv=folds).mean() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_a_similarity_takes_a_pca_start_and_places_new_cells(method):
    model = method(metric="precomputed", init=PCA().fit_transform(X[:120]))
    assert placed_accuracy(model, SIMILARITY[:120, :120], SIMILARITY[120:, :120]) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_a_librarys_refusal_is_put_in_our_words(method):
    with pytest.raises(UserError, match="could not lay out these cells"):
        method(metric="no such metric").fit(X)


@pytest.mark.slow
def test_supervised_umap_says_when_the_labels_cut_a_cell_off():
    lone = np.r_[9, Y[1:]]
    with pytest.raises(UserError, match="lower the label weight"):
        SupervisedUMAP(target_weight=1).fit(X, lone)


@pytest.mark.slow
def test_few_cells_lower_phates_neighbourhood():
    pytest.importorskip("phate")
    assert "lowered to 4" in PHATE().fit(X[:6]).notes_[0]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["umap", "supervised_umap"])
def test_cosine_distance_places_new_cells_by_their_direction_alone(key):
    rng = np.random.default_rng(0)
    cells = 4 * np.eye(8)[Y] + rng.normal(size=X.shape)
    model = estimator(key, **METHODS[key].settings({"metric": "cosine"}))
    # So near the origin, Euclidean distance would give every new cell the same neighbours.
    assert placed_accuracy(model, cells[:120], cells[120:] / 1000) > 0.9
    zeros = np.zeros((1, 8))
    np.testing.assert_array_equal(model.transform(zeros), model.transform(zeros + 1))
