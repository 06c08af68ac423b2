"""LSI against dense forms of Signac's RunTFIDF (method 1), RunSVD and DepthCor."""

import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse, stats

from sciviz_dash.methods.linear import PCA
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import project
from sciviz_dash.steps.recipe import Recipe, suggest
from tests.methods.helpers import assert_equal_up_to_sign, degrees_apart


def peaks(n_cells=150, n_peaks=400):
    rng = np.random.default_rng(0)
    rates = 0.1 + 0.6 * (rng.random((3, n_peaks)) < 0.2)
    counts = rng.poisson(rates[np.arange(n_cells) % 3] * rng.lognormal(0, 0.5, (n_cells, 1)))
    adata = AnnData(sparse.csr_matrix(counts, dtype="f4"))
    adata.var_names = [f"chr1:{1000 * at}-{1000 * at + 500}" for at in range(1, n_peaks + 1)]
    return adata


def signac(counts, chosen, n):
    """The embeddings, and each one's correlation with depth."""
    depth = counts.sum(axis=1)
    tf = counts / depth[:, None]
    idf = len(counts) / counts.sum(axis=0)
    U = np.linalg.svd(np.log1p(1e4 * tf * idf)[:, chosen], full_matrices=False)[0]
    embeddings = stats.zscore(U[:, :n], ddof=1)
    return embeddings, np.corrcoef(depth, embeddings.T)[0, 1:]


@pytest.mark.parametrize("n_peaks", [0, 300], ids=["all peaks", "commonest"])
def test_the_signac_setting_gives_signacs_lsi(n_peaks):
    adata = peaks()
    cells = np.arange(150) >= 10
    features = preprocess(adata, suggest(adata).but(n_genes=n_peaks, signac=True), cells=cells)
    counts = adata.X.toarray()[features.rows].astype(float)
    embeddings, depth_cor = signac(counts, adata.var_names.isin(features.chosen_names), 30)
    assert abs(depth_cor[0]) > 0.9
    assert list(features.names) == [f"LSI {axis}" for axis in range(2, 31)]
    assert_equal_up_to_sign(features.spaces.reduced, embeddings[:, 1:], atol=1e-3)
    assert degrees_apart(PCA().fit_transform(features.spaces.named), embeddings[:, 1:3]) < 1


@pytest.mark.parametrize("changes", [{}, {"log": False}, {"normalise": False}], ids=str)
def test_a_second_file_gets_the_first_ones_weights_and_scales(changes):
    adata = peaks()
    features = preprocess(adata, suggest(adata).but(signac=True, **changes))
    placed = project(features, adata[:40].copy()).spaces
    np.testing.assert_allclose(placed.reduced, features.spaces.reduced[:40], atol=1e-3)


def test_a_recipe_stored_without_the_setting_weights_after_the_log_and_centres():
    adata = peaks()
    stored = {"modality": "peaks", "kind": "peaks", "normalise": True, "log": True, "n_pcs": 5}
    counts = adata.X.toarray().astype(float)
    weighted = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    weighted *= np.log1p(len(counts) / (counts > 0).sum(axis=0))
    U, values, _ = np.linalg.svd(weighted - weighted.mean(axis=0), full_matrices=False)
    scores = (U * values)[:, :5]
    kept = abs(np.corrcoef(np.log1p((counts > 0).sum(axis=1)), scores.T)[0, 1:]) < 0.75
    found = preprocess(adata, Recipe.model_validate(stored)).spaces.reduced
    assert_equal_up_to_sign(found, scores[:, kept], atol=1e-2)
