import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition

from benchmarks.inputs import genes
from sciviz_dash.methods import linear
from sciviz_dash.methods.linear import principal_components

from .helpers import assert_equal_up_to_sign, blobs, degrees_apart


@pytest.mark.parametrize("shape", [(200, 30), (30, 200), (9000, 12), (400, 300)])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_equals_scikit_learn(shape, kind):
    X = np.maximum(blobs(*shape)[0], 0).astype(np.float32)
    expected = decomposition.PCA(3, svd_solver="full").fit(X.astype(float))
    pcs = principal_components(kind(X), 3)
    assert pcs.scores.dtype == np.float32
    assert_equal_up_to_sign(pcs.scores, expected.transform(X), atol=2e-3)
    np.testing.assert_allclose(pcs.variances, expected.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(pcs.transform(kind(X[:4])), pcs.scores[:4], atol=1e-4)


def test_k_is_clipped_to_the_rank():
    X = blobs(50, 3)[0]
    assert principal_components(np.c_[X, X], 50).components.shape == (3, 6)
    assert principal_components(blobs(5, 30)[0], 50).scores.shape == (5, 4)


def test_signs_do_not_depend_on_the_order_of_cells():
    X = blobs()[0]
    forward, backward = (principal_components(cells, 4).components for cells in (X, X[::-1]))
    np.testing.assert_allclose(forward, backward, atol=1e-8)


def test_a_sampled_start_is_refined_to_the_exact_answer(monkeypatch):
    X = genes(20_000, 300)[0]
    exact = principal_components(X, 20)
    monkeypatch.setattr(linear, "_GRAM_PRODUCTS", 4500 * 300**2)
    sampled = principal_components(X, 20)
    assert "4,500 cells" in sampled.notes[0]
    assert degrees_apart(sampled.scores[:, :5], exact.scores[:, :5]) < 2
    assert sampled.variances.sum() > 0.98 * exact.variances.sum()


def test_a_sampled_fit_gives_a_rare_type_an_axis_although_another_type_is_noisier(monkeypatch):
    rng = np.random.default_rng(0)
    kinds = np.arange(20_000) % 5
    X = rng.normal(size=(20_000, 100)) + 15 * np.eye(100)[kinds]
    X[kinds == 0] += rng.normal(0, 1.2, (4000, 100))
    rare = np.flatnonzero(kinds == 1)[::160]
    X[rare, -1] += 9
    monkeypatch.setattr(linear, "_MOST_CELLS_REFINED", 0)
    monkeypatch.setattr(linear, "_affordable_cells", lambda n_features: 2000)
    pcs = principal_components(X, 8)
    assert np.linalg.norm(pcs.components[:, -1]) > 0.9
    # Whatever the sample, the axes are uncorrelated and ranked over all the cells.
    np.testing.assert_allclose(np.cov(pcs.scores.T), np.diag(pcs.variances), atol=0.01)
    assert list(pcs.variances[:4]) == sorted(pcs.variances, reverse=True)[:4]
    assert list(pcs.prominent) == [True] * 5 + [False] * 3
    further = pcs.known_scores[:, 8:]
    np.testing.assert_allclose(pcs.further_scores(X), further, atol=1e-3)
    np.testing.assert_allclose(pcs.transform(X), pcs.scores, atol=1e-3)
