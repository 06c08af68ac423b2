"""Suggested limits on quality, doublets, and the genes that count as mitochondrial."""

import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import sciviz_dash as sv
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.methods.run import Run
from sciviz_dash.steps import limits
from sciviz_dash.steps.doublets import doublet_scores
from tests import data, misleading


def counts_of(adata):
    return matrices.block(adata, "X", "rna")


def test_suggested_limits_spare_a_shallow_sample_and_a_clean_file():
    adata = data.counts(900)
    samples = np.arange(900) % 2
    counts = adata.X.toarray()
    counts[samples == 1] = np.random.default_rng(0).binomial(counts[samples == 1].astype(int), 0.3)
    adata.X = counts
    measures = limits.measure(counts_of(adata), samples)
    assert [measure.title for measure in measures] == ["Counts", "Genes", "Mitochondrial %"]
    np.testing.assert_array_equal(measures[0].values, counts.sum(axis=1))
    percent = 100 * counts[:, -2:].sum(1) / counts.sum(1)
    np.testing.assert_allclose(measures[2].values, percent, 1e-5)
    assert limits.poor_by_any(measures).mean() < 0.02


def test_platelets_stay_and_dying_cells_go_although_both_have_few_counts():
    study = misleading.make("six_files", seed=1)
    measures = limits.measure(counts_of(study), pd.factorize(study.obs["sample"])[0])
    types = study.obs["label"].to_numpy()
    assert measures[0].beyond(measures[0].limits)[types == "Platelet"].mean() > 0.8
    lost = pd.Series(limits.poor_by_any(measures)).groupby(types).mean()
    assert lost["dying"] > 0.95 and lost.drop("dying").max() < 0.15
    assert "PLATELET" in limits.spared_in_words(measures)


def test_a_sample_of_dying_cells_does_not_set_its_own_limit():
    adata = data.counts(900)
    samples = np.arange(900) // 300
    counts = adata.X.toarray()
    counts[samples == 2, -2:] += 200
    adata.X = counts
    poor = limits.poor_by_any(limits.measure(counts_of(adata), samples))
    assert poor[samples == 2].mean() > 0.9 and poor[samples < 2].mean() < 0.02


def test_no_suggestion_is_at_least_zero():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(-3, 3, (500, 1)) * np.ones(200)).astype("f4")
    for measure in limits.measure(counts_of(AnnData(counts)), np.zeros(500, int)):
        assert measure.limits.min() >= 1


@pytest.mark.slow
def test_doublets_score_high_within_each_sample_and_empty_droplets_not_at_all():
    adata, truth = data.with_doublets(treated_and_control(1200, n_donors=2))
    adata.X[0] = 0
    scores = doublet_scores(adata, "X", "donor", Run())
    failing = limits.of_doublets(scores, counts_of(adata), pd.factorize(adata.obs["donor"])[0]).poor
    assert np.isnan(scores[0]) and failing[truth].mean() > 0.6 and failing[~truth].mean() < 0.06
    recipe = sv.suggest(adata).but(max_doublet=0.2, doublets_by="donor")
    assert set(sv.preprocess(adata, recipe).rows) == set(np.flatnonzero(scores <= 0.2))


def test_dendritic_cells_stay_even_if_they_score_as_doublets():
    study = misleading.make("six_files", seed=1)
    types = study.obs["label"].to_numpy()
    scores = np.where(np.isin(types, ["DC", "doublet"]), 0.5, 0.01)
    poor = limits.of_doublets(scores, counts_of(study), np.zeros(study.n_obs, int)).poor
    assert poor[types == "DC"].mean() < 0.1 and poor[types == "doublet"].mean() > 0.85


def with_mitochondria(names):
    """A hundred cells, of which the first ten have mostly these genes."""
    counts = np.random.default_rng(0).poisson(2, (100, 300 + len(names))).astype("f4")
    counts[:10, 300:] += 300
    return AnnData(
        counts, var=pd.DataFrame(index=[*(f"G{n}" for n in range(298)), "MT2A", "MTOR", *names])
    )


def limited(adata):
    return sv.preprocess(adata, sv.suggest(adata).but(max_mito=20))


@pytest.mark.parametrize(
    "names",
    [
        ["mt-Nd1", "mt-Co1"],
        ["mt:ND1", "mt:CoI"],
        ["MT.ND1", "MT.CO1"],
        ["GRCh38_MT-ND1", "GRCh38_MT-CO1"],
        ["ENSG00000198888.2", "ENSG00000198804.2"],
        ["ENSMUSG00000064341", "ENSMUSG00000064351"],
        ["ATMG00020", "ATMG00160"],
        ["Q0045", "Q0250"],
        ["nduo-1", "ctc-1"],
        ["ND1", "ND2", "COX1", "COX2", "CYTB"],
    ],
)
def test_mitochondrial_genes_are_known_by_each_species_names(names):
    assert list(limited(with_mitochondria(names)).rows) == list(range(10, 100))


def test_a_limit_that_has_nothing_to_measure_says_so():
    features = limited(with_mitochondria(["COX1", "COX2"]))
    assert len(features.rows) == 100 and "no gene is mitochondrial" in " ".join(features.left_out)


def test_limits_use_the_counts_beside_log_values():
    adata = with_mitochondria(["MT-ND1", "MT-CO1"])
    adata.raw = adata.copy()
    adata.X = np.log1p(1e4 * adata.X / adata.X.sum(axis=1, keepdims=True))
    assert list(limited(adata).rows) == list(range(10, 100))


def test_the_reference_files_lose_their_dying_cells(shared):
    answers = json.loads((shared / "cases" / "answers.json").read_text())
    cases = {name: answer["right"] for name, answer in answers.items() if "mito" in name.split("_")}
    assert len(cases) >= 7
    for name, right in cases.items():
        assert len(limited(sv.read(shared / "cases" / name)).rows) == right["rows_kept"], name
