"""A batch correction reaches the named features, and tells them nothing of the other features."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sciviz_dash as sv
from sciviz_dash.analysis.mixing import mixing
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.steps.levelling import Levels
from sciviz_dash.steps.projection import project


def unevenly_spread(n=6000):
    """Give batches and types. The second batch has far more of the first type."""
    random = np.random.default_rng(0)
    batches = random.integers(2, size=n)
    return batches, (random.random(n) < np.where(batches, 0.15, 0.7)).astype(int)


@pytest.mark.parametrize("as_matrix", [np.asarray, sparse.csr_matrix])
def test_known_effects_go_and_a_batchs_make_up_is_not_taken_for_one(as_matrix):
    batches, types = unevenly_spread()
    random = np.random.default_rng(1)
    genes = random.poisson(np.array([[3, 0.2], [0.3, 2]])[types])
    signed = random.normal(4 * types)
    true = np.c_[genes, signed].astype(np.float32)
    X = as_matrix(np.where(batches[:, None], true * [3, 1, 1] + [0, 0, 2], true).astype(np.float32))
    levelled = Levels.of(X, batches, types, 2).levelled(X, batches, types)
    assert type(levelled) is type(X)
    levelled = sparse.csr_matrix(levelled).toarray()
    first, second = (batches == 0, batches == 1)
    factors = [levelled[rows, :2].sum(axis=0) / genes[rows].sum(axis=0) for rows in (first, second)]
    np.testing.assert_allclose(*factors, rtol=0.08)
    shifts = levelled[:, 2] - signed
    assert abs(shifts[first].mean() - shifts[second].mean()) < 0.15
    assert np.array_equal(levelled[:, :2] == 0, genes == 0)


@pytest.fixture(scope="module")
def study():
    adata = treated_and_control(1200)
    recipe = sv.suggest(adata).but(integrate="donor")
    return adata, recipe, sv.preprocess(adata, recipe)


def test_a_corrected_value_depends_only_on_the_measured_one_and_the_batch(study):
    adata, _, features = study
    before, after = (sparse.csr_matrix(X) for X in (features.measured, features.spaces.named))
    rows, columns = before.nonzero()
    factors = pd.Series(np.ravel(after[rows, columns] / before[rows, columns]))
    donors = adata.obs["donor"].to_numpy()[features.rows][rows]
    assert factors.groupby([donors, columns]).std().max() < 1e-5 < factors.std()
    assert after.nnz == before.nnz


def test_tpca_mixes_the_batches_and_keeps_the_types_unless_that_is_switched_off(study):
    adata, recipe, features = study
    donors, types = (pd.factorize(adata.obs[name])[0] for name in ("donor", "label"))
    old = sv.preprocess(adata, recipe.but(correct_features=False)).spaces.named
    assert (old != features.measured).sum() == 0
    before, after = (
        mixing(sv.TopologicalPCA(6).fit_transform(X), donors[features.rows], types[features.rows])
        for X in (old, features.spaces.named)
    )
    assert (
        before.other_batch
        < 0.88 * before.fully_mixed
        < 0.93 * after.fully_mixed
        < after.other_batch
    )
    assert after.same_class > before.same_class - 0.02


def test_a_second_file_of_the_same_cells_gets_the_same_features(study):
    adata, _, features = study
    fitted = features.spaces.named
    placed = project(features, adata).spaces.named
    assert abs(placed - fitted).sum() < 0.2 * abs(features.measured - fitted).sum()
