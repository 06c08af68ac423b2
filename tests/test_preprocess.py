import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import sciviz_dash as sv
from sciviz_dash.dataset import labels, matrices, simulations
from sciviz_dash.errors import UserError
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import project
from sciviz_dash.steps.recipe import JOINED, suggest
from tests import data


def with_values(adata, values):
    return AnnData(values, adata.obs, adata.var)


def knn_accuracy(space, y):
    return cross_val_score(KNeighborsClassifier(), space, y, cv=3).mean()


def test_counts_get_the_same_features_as_scanpys_standard_steps():
    adata = data.counts(genes=600)
    features = preprocess(adata, suggest(adata).but(n_genes=100, n_pcs=5))
    oracle = adata.copy()
    sc.pp.normalize_total(oracle, target_sum=1e4)
    sc.pp.log1p(oracle)
    np.testing.assert_allclose(features.expression.values.toarray(), oracle.X.toarray(), rtol=1e-5)
    sc.pp.highly_variable_genes(oracle, n_top_genes=100)
    assert set(features.names) == set(oracle.var_names[oracle.var.highly_variable])
    scaled = sc.pp.scale(oracle[:, features.names].X.toarray(), max_value=10)
    pcs = PCA(2).fit_transform(scaled)
    np.testing.assert_allclose(abs(features.spaces.reduced[:, :2]), abs(pcs), atol=0.01)
    assert sparse.issparse(features.spaces.named)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_the_kind_of_values_is_recognised(seed, layout):
    adata = data.counts(seed=seed)
    raw = adata.X.toarray()
    per_cell = raw / raw.sum(axis=1, keepdims=True)
    logged = np.log1p(1e4 * per_cell)
    cases = [
        ("counts", raw),
        ("counts", raw.astype(np.int32)),
        ("counts", np.minimum(raw, 3)),
        ("counts", 1e6 * per_cell),
        ("counts", per_cell),
        ("logged", logged),
        ("logged", np.log2(1e6 * per_cell + 1)),
        ("logged", np.log1p(raw)),
        ("logged", np.log2(raw + 1)),
        ("logged", np.log2(np.minimum(raw, 2) * (raw % 3 == 1) + (raw > 8) * 4 + 1)),
        ("scaled", (logged - logged.mean(axis=0)) / logged.std(axis=0)),
    ]
    for kind, values in cases:
        recipe = suggest(with_values(adata, layout(values)))
        assert (recipe.kind, recipe.normalise, recipe.log) == (kind, *[kind == "counts"] * 2)


def test_cytometry_gets_arcsinh_once_and_leaves_time_unticked():
    panel = simulations.cytometry_panel(300)
    np.testing.assert_allclose(preprocess(panel).spaces.named, np.arcsinh(panel.X / 5), rtol=1e-5)
    assert suggest(with_values(panel, np.arcsinh(panel.X / 5))).kind == "plain"
    flow = with_values(panel, 40 * panel.X - 30)
    flow.var_names = ["Time", "FSC-A", *panel.var_names[2:]]
    recipe = suggest(flow)
    assert (recipe.kind, recipe.linear, recipe.unticked) == ("flow", *[("Time", "FSC-A")] * 2)
    scaled = preprocess(flow, recipe.but(percentile=True)).spaces.named
    np.testing.assert_allclose(np.quantile(scaled, 0.999, axis=0), 1, rtol=1e-4)


def test_preprocessing_leaves_the_users_data_unchanged():
    for adata in (data.counts(), simulations.cytometry_panel(100), simulations.pure_noise(50, 200)):
        before = matrices.dense(adata.X).copy()
        for kind in (None, "protein" if before.min() >= 0 else "logged"):
            preprocess(adata, suggest(adata, kind=kind))
        np.testing.assert_array_equal(matrices.dense(adata.X), before)


def test_filters_say_how_many_cells_went():
    adata = data.counts()
    totals = np.ravel(adata.X.sum(axis=1))
    mito = 100 * np.ravel(adata[:, ["MT-CO1", "MT-ND1"]].X.sum(axis=1)) / totals
    features = preprocess(adata, suggest(adata).but(min_counts=200, max_mito=1))
    np.testing.assert_array_equal(features.rows, np.flatnonzero((totals >= 200) & (mito <= 1)))
    assert features.left_out[:2] == [
        f"Left out {(totals < 200).sum()} cells under 200 counts",
        f"Left out {((totals >= 200) & (mito > 1)).sum()} cells over 1% mitochondrial",
    ]


def test_empty_droplets_are_not_embedded_as_cells():
    cells = data.counts().X * 10
    droplets = sparse.csr_matrix(np.random.default_rng(0).poisson(0.1, (6000, 240)))
    features = preprocess(AnnData(sparse.vstack([cells, droplets], format="csr")))
    np.testing.assert_array_equal(features.rows, np.arange(300))
    assert "Left out 6,000 cells under" in features.left_out[0]
    assert suggest(data.counts(2000)).min_counts == 0


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_unusable_cells_and_features_are_left_out_and_named(layout):
    adata = data.counts()
    values = adata.X.toarray()
    values[:, 50], values[:200, 51] = 0, np.nan
    values[3], values[5, 7], values[6, 8] = 0, np.nan, np.inf
    features = preprocess(with_values(adata, layout(values)))
    assert set(range(300)) - set(features.rows) == {3, 5, 6}
    assert not {"GENE50", "GENE51"} & set(features.names)
    assert len(features.left_out) == 4 and "GENE51" in features.left_out[0]
    assert np.isfinite(features.spaces.reduced).all()


def test_a_second_file_goes_through_the_first_files_steps():
    adata = data.counts()
    features = preprocess(adata)
    reordered = adata[:40, ::-1].copy()
    reordered.var_names = reordered.var_names.str.lower()
    placed = project(features, reordered)
    np.testing.assert_allclose(placed.spaces.reduced, features.spaces.reduced[:40], atol=1e-3)
    assert project(features, adata[:, 2:].copy()).missing == ["MS4A1", "GENE1"]
    with pytest.raises(UserError, match="only 100 of the 240 features"):
        project(features, adata[:, :100].copy())
    with pytest.raises(UserError, match="Log values"):
        project(features, with_values(adata, adata.X.log1p()))


def test_lsi_finds_cell_types_in_peaks_and_drops_depth():
    rng, types = np.random.default_rng(0), np.arange(300) % 3
    open_in_type = 0.02 + 0.2 * (rng.random((3, 1500)) < 0.2)
    depth = rng.lognormal(0, 0.6, (300, 1))
    adata = AnnData(sparse.csr_matrix(rng.poisson(open_in_type[types] * depth).astype("f4")))
    adata.var_names = [f"chr1:{1000 * at + 1000}-{1000 * at + 1500}" for at in range(1500)]
    features = preprocess(adata)
    assert features.names[0].startswith("LSI")
    assert knn_accuracy(features.spaces.reduced[:, :2], types) > 0.95
    assert abs(np.corrcoef(np.log(depth.ravel()), features.spaces.reduced.T)[0, 1:]).max() < 0.8


def test_cite_seq_as_rna_protein_or_both():
    adata, hidden = data.counts(), np.arange(300) // 3 % 2
    rates = np.where(hidden[:, None] == np.arange(6) % 2, 200, 20)
    protein = np.random.default_rng(0).poisson(rates)
    adata.obsm["protein_expression"] = pd.DataFrame(protein, adata.obs_names, list("ABCDEF"))
    seen = {}
    for modality in ("rna", "protein", JOINED):
        space = preprocess(adata, suggest(adata, modality=modality)).spaces.reduced
        seen[modality] = [knn_accuracy(space, y) > 0.9 for y in (adata.obs.cell_type, hidden)]
    assert seen == {"rna": [True, False], "protein": [False, True], JOINED: [True, True]}


def test_a_layer_raw_or_a_stored_space_can_be_the_input():
    adata = data.counts()
    adata.layers["counts"], adata.raw = adata.X.copy(), adata
    adata.obsm["X_harmony"] = np.random.default_rng(0).normal(size=(300, 8))
    expected = preprocess(adata).spaces.reduced
    adata.X = adata.X.log1p()
    for matrix in ("layers/counts", "raw"):
        found = preprocess(adata, suggest(adata, matrix=matrix)).spaces.reduced
        np.testing.assert_allclose(found, expected, atol=1e-4)
    found = preprocess(adata, suggest(adata, matrix="obsm/X_harmony")).spaces.reduced
    np.testing.assert_allclose(found, adata.obsm["X_harmony"], atol=1e-6)


@pytest.mark.slow
def test_a_sparse_matrix_is_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random(20_000, 20_000, 0.04, "csr", np.float32, rng, lambda n: rng.integers(1, 5, n))
    adata, size = AnnData(X), X.data.nbytes + X.indices.nbytes
    sv.SSPCA().fit(*[np.eye(9), np.arange(9) % 3])
    tracemalloc.start()
    sv.SSPCA().fit(preprocess(adata).spaces.reduced, np.arange(20_000) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * size


def test_features_are_found_by_symbol_or_id():
    features = preprocess(data.counts())
    assert features.search("gene2")[:2] == ["GENE2", "GENE20"]
    assert features.find("ensg00000000000") == features.find(" ms4a1") == "MS4A1"
    with pytest.raises(UserError, match="Did you mean MS4A1"):
        features.find("MS4")


def test_labels_keep_the_files_order_and_colours():
    adata = data.counts()
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.reorder_categories(["T", "B", "NK"])
    adata.uns["cell_type_colors"] = ["red", "#00FF00ff", "#0000ff"]
    found = labels.from_column(adata, "cell_type")
    assert found.classes == ("T", "B", "NK")
    assert found.colours == ("#ff0000", "#00ff00", "#0000ff")
    adata.obs["day"] = np.resize([10.0, 2.0, np.nan], 300)
    days = labels.from_column(adata, "day")
    assert (days.classes, days.codes[:3].tolist()) == (("2", "10"), [1, 0, -1])
    assert len(set(labels.palette(500))) == 500
