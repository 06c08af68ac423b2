"""Products that are shared between threads, or that skip zeros, against plain NumPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from sciviz_dash.methods.algebra import product
from sciviz_dash.methods.covariance import scatter
from sciviz_dash.methods.kernels import fit_kernel
from sciviz_dash.methods.parallel import by_rows
from sciviz_dash.methods.sspca.centred import CentredKernel


@pytest.mark.parametrize("density", [0.05, 0.5])
def test_scatter_is_the_weighted_sum_of_outer_products(density):
    rng = np.random.default_rng(0)
    X = sparse.random_array((300, 150), density=density, rng=rng).toarray()
    codes = rng.integers(3, size=300)
    weights = rng.uniform(1, 5, 300)
    centres = rng.random((3, 150))
    X[:, 7] = 0.3
    centres[:, 7] = 0.3
    order = rng.permutation(150)
    shuffled = sparse.csr_array(X[:, np.argsort(order)])[:, order]  # its indices are out of order
    deviations = X - centres[codes]
    for given in (X, shuffled):
        found = scatter(given, centres, codes, weights)
        np.testing.assert_allclose(found, (deviations.T * weights) @ deviations, atol=1e-9)
        assert not found[7].any()


def test_products_in_chunks_equal_whole_ones():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2500, 1000))
    V = rng.standard_normal((1000, 3))
    np.testing.assert_allclose(product(X, V), X @ V, atol=1e-9)


def test_the_centred_kernel_acts_as_its_matrix():
    rng = np.random.default_rng(0)
    K = rng.random((1600, 1600))
    weights = rng.uniform(1, 50, 1600)
    V = rng.standard_normal((1600, 3))
    A = np.sqrt(np.outer(weights, weights)) * (K - np.average(K, axis=0, weights=weights))
    A /= weights.max() * K.max()
    implicit = CentredKernel(K, weights)
    np.testing.assert_allclose(implicit.rows(np.array([3, 9])), A[[3, 9]], atol=1e-12)
    np.testing.assert_allclose(implicit.transposed_times(V), A.T @ V, atol=1e-9)
    np.testing.assert_allclose(implicit.normal_times(V), A.T @ (A @ V), atol=1e-9)


@pytest.mark.parametrize("n", [2, 130, 301])
def test_the_kernel_is_scaled_by_the_exact_median(n):
    X = np.random.default_rng(n).standard_normal((n, 4))
    assert fit_kernel("rbf", X, 1).scale == pytest.approx(np.median(pdist(X, "sqeuclidean")))


def test_a_chunk_can_be_split_again():
    values = np.arange(400)

    def again(rows):
        return by_rows(values[rows].__getitem__, 10, 2)

    np.testing.assert_array_equal(by_rows(again, 400, 10), values)
