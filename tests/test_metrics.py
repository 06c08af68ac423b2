import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import davies_bouldin_score
from threadpoolctl import threadpool_info

from sciviz_dash import metrics
from sciviz_dash.errors import UserError
from sciviz_dash.methods.parallel import by_rows, in_chunks
from sciviz_dash.metrics.kmeans import kmeans


def blobs(seed, n=300):
    X, y = make_blobs(n, 6, centers=5, cluster_std=[1, 1.5, 2, 2.5, 3], random_state=seed)
    return X, X[:, :2], y


def test_the_authors_embeddings_get_the_authors_scores(shared):
    for case in json.loads((shared / "reference.json").read_text())["supcpm"]["cases"]:
        table = pd.read_csv(shared / case["input"])
        y = table.pop("label")
        X = table
        Z = pd.read_csv(shared / case["embedding"])
        scores = {
            "knc": metrics.knc(X, Z, y, k=case["knc_k"]),
            "knn": metrics.knn(X, Z),
            "cpd": metrics.cpd(X, Z),
            "corv": metrics.corv(X, Z, y),
            "csm": metrics.csm(Z, y),
        }
        assert scores == pytest.approx(case["scores"], abs=0.001)


@pytest.mark.parametrize("seed", range(3))
def test_a_rotated_and_scaled_copy_keeps_all_geometry(seed):
    X, _, y = blobs(seed)
    Z = 3 * X @ np.linalg.qr(np.random.default_rng(seed).normal(size=(6, 6)))[0] + 7
    kept = [metrics.knc(X, Z, y), metrics.knn(X, Z), metrics.cpd(X, Z), metrics.corv(X, Z, y)]
    assert kept == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_csm_is_the_davies_bouldin_index(seed):
    _, Z, y = blobs(seed)
    assert metrics.csm(Z, y) == pytest.approx(davies_bouldin_score(Z, y))


@pytest.mark.parametrize("seed", range(3))
def test_rs_scores_follow_the_papers_equations(seed):
    _, Z, y = blobs(seed)
    D = cdist(Z, Z)
    same = y[:, None] == y
    residue = (D * ~same).sum(axis=1)
    R, S = metrics.rs_scores(Z, y)
    np.testing.assert_allclose(R, residue / (residue * same).max(axis=1))
    np.testing.assert_allclose(S, ((1 - D / D.max()) * same).sum(axis=1) / same.sum(axis=1))


@pytest.mark.slow
def test_sampled_scores_are_within_their_stated_error():
    X, Z, y = blobs(0, n=4000)
    assert metrics.cpd(X, Z, max_pairs=50_000) == pytest.approx(
        metrics.cpd(X, Z, max_pairs=10**7), abs=0.01
    )
    assert metrics.knn(X, Z, max_cells=1000) == pytest.approx(
        metrics.knn(X, Z, max_cells=4000), abs=0.02
    )
    assert metrics.silhouette(Z, y, max_cells=1000) == pytest.approx(
        metrics.silhouette(Z, y, max_cells=4000), abs=0.03
    )
    np.testing.assert_allclose(
        metrics.rs_scores(Z, y, max_cells=1000), metrics.rs_scores(Z, y), atol=0.04
    )


@pytest.mark.parametrize("n", [200, 700, 20_000])
def test_shuffling_labels_clearly_worsens_pce(n):
    Z, y = make_blobs(n, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)
    assert metrics.pce(Z, y) > 0.95
    assert metrics.pce(Z, np.random.default_rng(0).permutation(y)) < 0.55


def test_a_score_with_no_meaning_says_why():
    X, Z, y = blobs(0)
    with pytest.raises(metrics.Undefined, match="at least 3 groups"):
        metrics.corv(X, Z, y % 2)
    with pytest.raises(metrics.Undefined, match="all equal"):
        metrics.cpd(X, np.zeros_like(Z))


def test_macro_scores_on_a_worked_example():
    precision, recall, f1 = metrics.macro_scores([0, 0, 0, 1], [0, 0, 1, 1])
    assert (precision, recall) == pytest.approx((0.75, 5 / 6))
    assert f1 == pytest.approx(2 / (1 / precision + 1 / recall))


def test_kmeans_is_scikit_learns_and_refuses_more_clusters_than_cells():
    X = blobs(0)[0]
    expected = KMeans(7, n_init=3, random_state=0).fit_predict(X)
    np.testing.assert_array_equal(kmeans(X, 7, starts=3), expected)
    with pytest.raises(UserError, match="4 cells cannot make 7 clusters"):
        kmeans(X[:4], 7, starts=3)


WIDE, CLASSES = make_blobs(400, 20, centers=5, random_state=0)


def blas_threads():
    return [blas["num_threads"] for blas in threadpool_info() if blas["user_api"] == "blas"]


@pytest.mark.slow
@pytest.mark.parametrize("score", [metrics.cluster_agreement, metrics.knn])
def test_scores_beside_our_own_pool_give_blas_its_threads_back(score):
    arguments = (WIDE, WIDE if score is metrics.knn else CLASSES)
    jobs = [
        lambda: score(*arguments),
        lambda: by_rows(lambda rows: WIDE[rows] @ WIDE.T, len(WIDE), 20),
    ] * 2
    score(*arguments)  # loads its libraries
    before = blas_threads()
    with ThreadPoolExecutor(4) as threads:
        for _ in range(8):
            list(threads.map(lambda job: job(), jobs))
            assert blas_threads() == before


def test_blas_gets_its_threads_back_when_the_first_in_is_not_the_last_out():
    before = blas_threads()
    first, second = (in_chunks(lambda rows: rows, 2, 1) for _ in range(2))
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as another:
        one.submit(next, first).result()
        another.submit(next, second).result()
        one.submit(first.close).result()
        another.submit(second.close).result()
        assert blas_threads() == before
