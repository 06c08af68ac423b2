"""Chunked passes over sparse matrices, against the same work on dense ones."""

import numpy as np
import pytest
from scipy import sparse

from sciviz_dash.dataset import passes


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.uint8])
def test_passes_in_many_chunks_equal_dense_arithmetic(monkeypatch, dtype):
    monkeypatch.setattr(passes, "chunk_rows", lambda X: 7)
    rng = np.random.default_rng(0)
    full = rng.poisson(0.4, (90, 12)).astype(dtype)
    full[10:30] = 0
    X = sparse.csr_matrix(full)

    np.testing.assert_array_equal(passes.survey(X).totals, full.sum(axis=1))
    shares = full / np.maximum(full.sum(axis=1, keepdims=True), 1)
    np.testing.assert_allclose(passes.normalised(X).toarray(), 10_000 * shares, rtol=1e-6)
    np.testing.assert_array_equal(passes.some_columns(X, [2, 9]).toarray(), full[:, [2, 9]])
    mean, variance, positives = passes.column_statistics(X, np.square)
    np.testing.assert_allclose(mean, (full**2).mean(axis=0, dtype=float))
    np.testing.assert_allclose(variance, (full**2).var(axis=0, ddof=1, dtype=float))
    np.testing.assert_array_equal(positives, (full > 0).sum(axis=0))


@pytest.mark.parametrize("value", [0, 0.1])
def test_a_constant_column_has_no_variance(value):
    X = sparse.csr_matrix(np.full((5000, 2), value, np.float32))
    assert passes.column_statistics(X)[1].tolist() == [0, 0]
