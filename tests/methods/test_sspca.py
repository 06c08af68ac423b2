import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from sciviz_dash.methods.sspca import SSPCA

from .helpers import blobs, degrees_apart


def kernel_matrix(X, kernel, width=1.0):
    if kernel == "rbf":
        return np.exp(-cdist(X, X, "sqeuclidean") / (width * np.median(pdist(X, "sqeuclidean"))))
    products = X @ X.T
    return products if kernel == "linear" else (products / np.diag(products).mean() + 1) ** 2


def dense_sspca(K, y, lam, s=2):
    H = np.eye(len(K)) - 1 / len(K)
    Y = np.eye(y.max() + 1)[y]
    M = (1 - lam) * K @ H @ K + lam * K @ H @ Y @ Y.T @ H @ K
    return K @ np.linalg.eigh(M)[1][:, : -s - 1 : -1]


def assert_same_distances(Z, expected):
    np.testing.assert_allclose(pdist(Z), pdist(expected), atol=1e-3 * expected.std(axis=0).min())


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("lam", [0, 0.003, 0.05, 0.75, 1])
@pytest.mark.parametrize("s", [2, 3])
def test_equals_a_dense_eigensolve(kernel, lam, s):
    X, y = blobs(300, 20, 5)
    Z = SSPCA(s, lam=lam, kernel=kernel).fit_transform(X, y)
    assert_same_distances(Z, dense_sspca(kernel_matrix(X, kernel), y, lam, s))


@pytest.mark.parametrize("lam", [0, 0.01, 0.75])
def test_the_basis_grows_for_a_flat_spectrum(lam):
    X, y = blobs(400, 30)
    K = kernel_matrix(X, "rbf", width=0.05)
    model = SSPCA(lam=lam, kernel="precomputed").fit(K, y)
    assert_same_distances(model.embedding_, dense_sspca(K, y, lam))
    np.testing.assert_allclose(model.transform(K[:7]), model.embedding_[:7], atol=1e-9)
    assert_same_distances(SSPCA(lam=lam, width=0.05).fit_transform(X, y), model.embedding_)


def test_two_classes_at_full_weight_take_the_limit():
    X, y = blobs(k=2)
    limit = dense_sspca(kernel_matrix(X, "rbf"), y, 0.9999)
    assert degrees_apart(SSPCA(lam=1).fit_transform(X, y), limit) < 0.01


@pytest.mark.parametrize("n_landmarks", [50, 2000])
def test_fitted_cells_are_placed_where_they_were_drawn(n_landmarks):
    X, y = blobs()
    model = SSPCA(n_landmarks=n_landmarks).fit(X, y)
    np.testing.assert_allclose(model.transform(X), model.embedding_, atol=1e-9)
    assert bool(model.notes_) == (n_landmarks == 50)
