import json

import anndata
import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn.preprocessing import scale

from benchmarks.methods import remembering
from sciviz_dash import metrics
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.methods.catalogue import METHODS
from sciviz_dash.methods.checks import dense
from sciviz_dash.methods.linear import PCA
from sciviz_dash.methods.tpca import GLSPCA, RGLSPCA, SPCA, TopologicalPCA
from sciviz_dash.steps.preprocess import preprocess

from .helpers import blobs, degrees_apart, movement

ZETA = (1, 0, 0.5, 0.2, 0, 1, 0.1, 0.3)


def gaussian_graph(X):
    D = cdist(X, X)
    listed = neighbour_ranks(X) <= 15
    np.fill_diagonal(listed, False)
    return np.where(listed | listed.T, np.exp(-(D**2) / np.mean(D[listed] ** 2)), 0)


def neighbour_ranks(X):
    return cdist(X, X).argsort(axis=1).argsort(axis=1)


def dense_graphs(X, filtration):
    if filtration == "knn":
        ranks = neighbour_ranks(X)
        return [(np.minimum(ranks, ranks.T) <= k) & (ranks > 0) for k in range(1, 16, 2)]
    W = gaussian_graph(X)
    return [cut - 1e-9 <= W for cut in np.linspace(W.max(), W[W > 0].min(), 8)[1:]]


def objective(X, Q, U, PL, beta, gamma):
    norms = np.linalg.norm(X - Q @ U.T, axis=1).sum() + beta * np.linalg.norm(Q, axis=1).sum()
    return norms + gamma * np.trace(Q.T @ PL @ Q)


def dense_solve(X, PL, beta, gamma):
    """Reweighting with a full eigendecomposition at every step, orthogonal to the constant."""
    N = linalg.null_space(np.ones((1, len(X))))
    Q = np.linalg.svd(X)[0][:, :2]
    U = X.T @ Q
    for _ in range(150):
        w, v = (0.5 / np.linalg.norm(rows, axis=1) for rows in (X - Q @ U.T, Q))
        target = Q @ U.T + (w / w.max())[:, None] * (X - Q @ U.T)
        M = beta * np.diag(v) + gamma * PL - w.max() * target @ target.T
        Q = N @ np.linalg.eigh(N.T @ M @ N)[1][:, :2]
        U = target.T @ Q
    return Q, U


@pytest.mark.slow
@pytest.mark.parametrize("filtration", ["knn", "distance"])
@pytest.mark.parametrize(("beta", "gamma"), [(0, 0), (0, 1), (0.2, 3), (0, 100)])
@pytest.mark.parametrize("p", [10, 70], ids=["all features", "50 PCs"])
def test_agrees_with_a_dense_solve(filtration, beta, gamma, p):
    X = blobs(90, p)[0]
    X -= X.mean(axis=0)
    model = TopologicalPCA(filtration=filtration, zeta=ZETA, beta=beta, gamma=gamma).fit(X)
    graphs = dense_graphs(PCA(min(p, 50)).fit_transform(X), filtration)
    PL = sum(z * csgraph.laplacian(1.0 * A) for z, A in zip(ZETA, graphs, strict=False))
    terms = (PL, model.raw_beta_, model.raw_gamma_)
    Q, U = dense_solve(X, *terms)
    ours = objective(X, model.embedding_, model.loadings_, *terms)
    assert model.objective_history_[-1] == pytest.approx(ours, rel=1e-4)
    assert ours == pytest.approx(objective(X, Q, U, *terms), rel=1e-4)
    assert degrees_apart(model.embedding_, Q) < 0.5


@pytest.mark.parametrize("seed", range(12))
def test_the_objective_never_rises_and_q_stays_orthonormal(seed):
    rng = np.random.default_rng(seed)
    s = int(rng.integers(1, 14))
    X = blobs(150, 20, seed=seed)[0]
    model = TopologicalPCA(s, zeta=rng.random(8), beta=rng.random(), gamma=10 ** rng.uniform(-1, 2))
    Q = model.fit_transform(X)
    assert len(model.objective_history_) > 2
    assert (np.diff(model.objective_history_) <= 0).all()
    np.testing.assert_allclose(Q.T @ Q, np.eye(s), atol=1e-6)
    np.testing.assert_allclose(Q.sum(axis=0), 0, atol=1e-6)


@pytest.mark.slow
def test_reaches_the_authors_ari(shared):
    case = json.loads((shared / "reference.json").read_text())["tpca"]
    cells = anndata.read_h5ad(shared / case["input"])
    X = sparse.csr_array(cells.X).toarray()
    y = cells.obs.iloc[:, 0]
    X = np.log1p(1e4 * X / X.sum(axis=1, keepdims=True))
    X = X[:, X.var(axis=0) > np.quantile(X.var(axis=0), 0.25)]
    kept = (y.map(y.value_counts()).astype(int) >= 15).to_numpy()
    X = scale(X[kept].astype(float), axis=1)
    y = y[kept]
    run = remembering()
    models = [TopologicalPCA(8, zeta=(1, 1, 1, 0, 1, 1, 1, 1), gamma=gamma) for gamma in (1, 10)]
    pictures = [scale(model.fit_transform(X, run=run)) for model in models]
    assert max(metrics.cluster_agreement(Z, y, starts=150)[0] for Z in pictures) >= 0.93


@pytest.mark.parametrize("filtration", ["knn", "distance"])
def test_scales_are_the_graphs_of_the_filtration(filtration):
    X = blobs(90)[0]
    scales = TopologicalPCA(filtration=filtration).fit(X).scales()
    for found, A in zip(scales, dense_graphs(X, filtration), strict=True):
        assert sorted(found.edges.tolist()) == np.argwhere(np.triu(A)).tolist()
        assert found.n_pieces == csgraph.connected_components(A)[0]
    assert scales[1].name.startswith("3 neighbours" if filtration == "knn" else "distance up to")


def test_the_baselines_are_special_cases():
    X = blobs(90)[0]
    X -= X.mean(axis=0)
    assert degrees_apart(SPCA(beta=0).fit_transform(X), PCA().fit_transform(X)) < 0.01
    model = GLSPCA().fit(X)
    M = model.raw_gamma_ * csgraph.laplacian(gaussian_graph(X)) - X @ X.T + 1e9 / len(X)
    assert degrees_apart(model.embedding_, np.linalg.eigh(M)[1][:, :2]) < 0.1
    no_graph = TopologicalPCA(zeta=np.zeros(8)).fit_transform(X)
    assert degrees_apart(RGLSPCA(gamma=0).fit_transform(X), no_graph) < 0.1


def test_beta_makes_the_rows_sparser():
    X = blobs()[0]
    norms = [np.linalg.norm(SPCA(beta=beta).fit_transform(X), axis=1).sum() for beta in (0, 0.5, 1)]
    assert norms[0] > norms[1] > norms[2]


def test_the_robust_loss_shrugs_off_an_outlier():
    X = blobs(600)[0]
    clean = PCA().fit_transform(X)[1:]
    X[0, -1] += 80
    robust, plain = (model(gamma=0).fit_transform(X)[1:] for model in (RGLSPCA, GLSPCA))
    assert degrees_apart(robust, clean) < degrees_apart(plain, clean) / 3


@pytest.mark.parametrize(
    "settings", [{}, {"gamma": 30}, {"beta": 0.3}, {"zeta": [0] * 8}, {"filtration": "distance"}]
)
def test_new_cells_land_near_a_refit(settings):
    X = blobs(1000)[0]
    placed = TopologicalPCA(**settings).fit(X[100:]).transform(X[:100])
    assert movement(placed, TopologicalPCA(**settings).fit_transform(X)[:100]) < 0.1


def test_a_graph_in_pieces_does_not_shrink_them_to_points():
    rng = np.random.default_rng(0)
    y = np.arange(900) % 9
    X = 6 * rng.normal(size=(9, 20))[y] + rng.normal(size=(900, 20))
    model = TopologicalPCA().fit(X)
    assert model.scales()[-1].n_pieces == 9
    spreads = [
        Z[y == 0].std(axis=0) / Z.std(axis=0) for Z in (model.embedding_, PCA().fit_transform(X))
    ]
    assert (spreads[0] > spreads[1] / 3).all()


def test_a_hundred_components():
    X = blobs(250, 150)[0]
    model = TopologicalPCA(100).fit(X)
    assert model.loadings_.shape == (150, 100)
    np.testing.assert_allclose(model.embedding_.T @ model.embedding_, np.eye(100), atol=1e-6)
    assert movement(model.transform(X)[:, :3], model.embedding_[:, :3]) < 0.2


@pytest.mark.parametrize("settings", [{"gamma": 0.3}, {"gamma": 30}, {"beta": 0.3}], ids=str)
def test_a_draft_is_near_the_final_picture(settings):
    X = blobs(4000, 20)[0]
    memory = {}
    draft, final = (
        TopologicalPCA(**settings).fit_transform(X, run=remembering(memory=memory, draft=draft))
        for draft in (True, False)
    )
    assert 0 < movement(draft, final) < 0.08


def largest_share(Z):
    """The most that one cell holds of any axis."""
    return (Z**2 / (Z**2).sum(axis=0)).max()


@pytest.mark.parametrize("settings", [{}, {"gamma": 0}, {"filtration": "distance"}], ids=str)
@pytest.mark.parametrize("distances", [[1e4], [1e7, 1e4, 3e3]], ids=["one", "three"])
def test_far_cells_leave_the_others_picture_as_it_was(settings, distances):
    X = blobs(400)[0]
    far = len(distances)
    clean = TopologicalPCA(**settings).fit_transform(X[far:])
    X[range(far), range(-far, 0)] += distances
    model = TopologicalPCA(**settings).fit(X)
    assert movement(model.embedding_[far:], clean) < 0.1
    assert largest_share(model.embedding_) < 0.05
    assert largest_share(model.transform(X)) < 0.05
    assert f"{far} of 400" in model.notes_[0]


@pytest.mark.slow
def test_a_foreign_cell_among_counts_does_not_take_an_axis():
    rng = np.random.default_rng(0)
    types = np.arange(300) % 3
    changes = rng.normal(size=(3, 600)) * (rng.random(600) < 0.2)
    rates = np.exp(rng.normal(-1.5, 1, 600) + 0.7 * changes)[types]
    rates[0] = np.where(rates.mean(axis=0) < 0.1, 5, 0.01)
    X = preprocess(anndata.AnnData(sparse.csr_matrix(rng.poisson(rates), dtype="f4"))).spaces.named
    assert largest_share(PCA().fit_transform(X)) > 0.5
    Z = TopologicalPCA().fit_transform(X)
    assert largest_share(Z) < 0.1
    without = TopologicalPCA().fit_transform(X[1:])
    assert movement(Z[1:], without) < 0.1


def test_a_rare_class_is_not_taken_for_outliers():
    X = blobs(400)[0]
    X[:10, -1] += 100
    model = TopologicalPCA().fit(X)
    assert model.notes_ == []
    assert (model.embedding_[:10] ** 2).sum() > 0.9


def test_a_loosely_linked_cell_does_not_take_an_axis():
    X = np.random.default_rng(0).normal(size=(300, 30))
    X[0] *= 1.6
    model = TopologicalPCA(filtration="distance", gamma=30).fit(X)
    assert largest_share(model.embedding_) < 0.25
    assert "coarsest" in model.notes_[0]


@pytest.mark.parametrize("filtration", ["knn", "distance"])
def test_the_weights_in_use_are_those_that_move_the_picture(filtration):
    X = blobs(90)[0]
    method = METHODS["tpca"]
    values = {"filtration": filtration}
    used = method.weights_in_use(method.parameter("zeta"), values)
    plain = TopologicalPCA(zeta=np.zeros(8), **values).fit_transform(X)
    pictures = [TopologicalPCA(zeta=zeta, **values).fit_transform(X) for zeta in np.eye(8)]
    assert [not np.array_equal(Z, plain) for Z in pictures] == [t < used for t in range(8)]

    sweep = [method.parameter("zeta").checked(zeta) for zeta in method.grid("zeta", values, 5, 30)]
    assert len({zeta[:used] for zeta in sweep}) == len(sweep) == 2**used


@pytest.mark.parametrize(("beta", "gamma"), [(0.64, 1.58), (0.8, 1.58), (0.64, 3)])
def test_rounding_does_not_move_the_picture_once_cells_are_held_at_the_centre(beta, gamma):
    X = dense(preprocess(blood_cells()).spaces.named)
    ways = np.random.default_rng(0).choice(np.float32([-np.inf, np.inf]), X.shape)
    model = TopologicalPCA(beta=beta, gamma=gamma)
    assert movement(model.fit_transform(X), model.fit_transform(np.nextafter(X, ways))) < 2e-4


def test_a_dozen_far_cells_do_not_keep_an_axis_that_serves_the_others_better():
    X = np.random.default_rng(0).normal(size=(1500, 30))
    y = np.arange(1500) % 3
    X[:, :2] += np.array([(10, 0), (0, 3.2), (0, -3.2)])[y]
    X[:12, 2] += 40
    pcs = PCA().fit_transform(X)
    assert np.sum(pcs[:12, 1] ** 2) > 0.8 * np.sum(pcs[:, 1] ** 2)
    Q = TopologicalPCA().fit_transform(X)
    assert np.sum(Q[:12] ** 2) < 0.1
    assert abs(np.corrcoef(Q[:, 1], X[:, 1])[0, 1]) > 0.8
