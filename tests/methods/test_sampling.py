"""Neighbours, landmarks and the thread pool."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info

from sciviz_dash.methods import neighbours
from sciviz_dash.methods.landmarks import choose_landmarks, stratified_subset
from sciviz_dash.methods.neighbours import is_approximate, nearest
from sciviz_dash.methods.parallel import by_rows
from sciviz_dash.methods.run import Cancelled

from .helpers import blobs


@pytest.mark.parametrize("p", [2, 20])
def test_small_searches_are_exact(p):
    X = blobs(300, p)[0] + 1000
    D = cdist(X, X)
    indices, distances = nearest(X, 5)
    np.testing.assert_array_equal(indices, D.argsort(axis=1)[:, 1:6])
    np.testing.assert_allclose(distances, np.sort(D, axis=1)[:, 1:6], atol=1e-3)
    np.testing.assert_array_equal(nearest(X, 5, X[:9])[0], D.argsort(axis=1)[:9, :5])


@pytest.mark.parametrize("p", [2, 20])
def test_a_cell_among_its_copies_is_not_its_own_neighbour(p):
    indices, distances = nearest(np.repeat(blobs(4, p)[0], 30, axis=0), 5)
    assert (indices != np.arange(120)[:, None]).all()
    assert distances.max() < 0.01


def test_an_exact_search_spans_several_lists_and_batches():
    X = blobs(2500, 8)[0]
    truth = np.sort(cdist(X, X), axis=1)[:, 1:8]
    indices, distances = nearest(X, 7)
    np.testing.assert_allclose(distances, truth, atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(X[indices] - X[:, None], axis=2), truth, atol=1e-3)


def test_a_large_search_survives_copies_and_a_far_query():
    X = np.repeat(blobs(4, 8)[0], [13_000, 5, 5, 5], axis=0)
    indices, distances = nearest(X, 10)
    assert indices.min() >= 0 and (indices != np.arange(len(X))[:, None]).all()
    assert distances[:13_000].max() < 0.01
    assert nearest(X, 10, np.full((1, 8), 1e15))[0].min() >= 0


def test_k_is_clipped_to_the_cells():
    assert nearest(blobs(4)[0], 15)[0].shape == (4, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flat_centres", "recall"), [(1000, 0.9), (50, 0.8)], ids=["flat centres", "indexed centres"]
)
def test_a_large_search_finds_most_true_neighbours(monkeypatch, flat_centres, recall):
    monkeypatch.setattr(neighbours, "_FLAT_CENTRES", flat_centres)
    X = blobs(15_000, 10)[0]
    assert is_approximate(X)
    truth = cdist(X[:300], X).argsort(axis=1)
    for found, true in [
        (nearest(X, 10)[0][:300], truth[:, 1:11]),
        (nearest(X, 10, X[:300])[0], truth[:, :10]),
    ]:
        assert (found[:, :, None] == true[:, None]).sum() / true.size > recall
    assert nearest(X, 3000, X[:3])[0].min() >= 0


@pytest.mark.parametrize("seed", range(20))
def test_a_stratified_subset_has_its_size_and_every_class(seed):
    rng = np.random.default_rng(seed)
    counts = np.ceil(rng.lognormal(4, 2, rng.integers(1, 30))).astype(int)
    y = rng.permutation(np.repeat(3 * np.arange(len(counts)) - 1, counts))
    size = rng.integers(len(counts), len(y) + 1)
    rows = stratified_subset(y, size, seed)
    assert len(rows) == size
    assert (np.diff(rows) > 0).all()
    assert set(y[rows]) == set(y)
    np.testing.assert_array_equal(rows, stratified_subset(y, size, seed))


def test_landmarks_keep_a_rare_class_whole_and_weigh_the_rest():
    y = np.repeat([0, 1, 2], [75_000, 24_980, 20])
    marks = choose_landmarks(y, 1000, 0)
    np.testing.assert_allclose(np.bincount(y[marks.rows]), [725, 255, 20], atol=2)
    np.testing.assert_allclose(np.bincount(y[marks.rows], marks.weights), np.bincount(y))


def test_chunks_come_back_in_order():
    values = np.arange(1001)
    np.testing.assert_array_equal(by_rows(values.__getitem__, 1001, 10), values)


def test_cancelling_stops_the_chunks_and_gives_blas_its_threads_back():
    def cancel(done):
        raise Cancelled

    before = threadpool_info()
    started = []
    with pytest.raises(Cancelled):
        by_rows(lambda rows: started.append(rows) or np.zeros(1), 10_000, 1, cancel)
    assert len(started) < 1000
    assert threadpool_info() == before
