"""Comparing conditions, against R's answers, planted effects and the textbook."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from scipy.stats import false_discovery_control

import sciviz_dash as sv
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from tests.test_study import cells_of, shifted

pytestmark = pytest.mark.slow
R_NAMES = {"label": "class", "gene": "feature", "marker": "feature"}
R_NAMES |= dict.fromkeys(["logFC", "diff", "logit_diff"], "r_effect")


@pytest.fixture(scope="module")
def simulated():
    return treated_and_control(2400, seed=1)


def assert_matches_r(found, path):
    answers = pd.read_csv(path).rename(columns=R_NAMES)
    both = answers.merge(found)
    assert len(both) == len(answers)
    assert np.corrcoef(both["effect"], both["r_effect"])[0, 1] > 0.999
    assert np.corrcoef(np.log(both["p_value"]), np.log(both["PValue"]))[0, 1] > 0.999
    # R also counted a cell that has no counts, in one rare class.
    np.testing.assert_allclose(both["effect"], both["r_effect"], atol=0.03)
    # R's answers for features are adjusted within each class, and ours over all.
    family = both["class"] if "feature" in both else np.zeros(len(both))
    adjusted = both.groupby(family)["p_value"].transform(false_discovery_control)
    np.testing.assert_allclose(np.log(adjusted), np.log(both["FDR"]), atol=0.15)


@pytest.mark.parametrize(
    ("name", "label", "genes_within"),
    [("kang_3donors", "label", "label"), ("covid_blood_lung", "cluster", None)],
)
def test_paired_counts_give_edger_and_propellers_answers(shared, name, label, genes_within):
    adata = read_h5ad(shared / "studies" / f"{name}.h5ad")
    answers = shared / "studies" / "answers"
    shares = sv.compare(adata, label, donor="donor").abundance
    assert_matches_r(shares, answers / f"{name}_propeller.csv")
    genes = sv.compare(adata, genes_within, donor="donor").features
    assert_matches_r(genes, answers / f"{name}_pseudobulk.csv")
    for table in (shares, genes):
        np.testing.assert_allclose(table["p_adjusted"], false_discovery_control(table["p_value"]))


def test_a_change_in_a_handful_of_cells_is_marked(shared):
    adata = read_h5ad(shared / "studies" / "kang_3donors.h5ad")
    found = sv.compare(adata, donor="donor").abundance.query("p_adjusted < 0.05")
    assert found.set_index("class")["few_cells"]["Megakaryocytes"]


def test_cytometry_gives_limmas_answers(shared):
    adata = read_h5ad(shared / "studies" / "debiasi_flow.h5ad")
    answers = shared / "studies" / "answers"
    assert_matches_r(sv.compare(adata).abundance, answers / "debiasi_flow_propeller.csv")
    adata.X = np.arcsinh(adata.X / 5)
    recipe = sv.suggest(adata).but(unticked=())
    found = [sv.compare(adata, label, recipe=recipe).features for label in ("label", None)]
    assert_matches_r(pd.concat(found), answers / "debiasi_flow_medians_limma.csv")


def test_interferon_in_monocytes_is_supported(shared):
    adata = read_h5ad(shared / "studies" / "kang_3donors.h5ad")
    found = sv.verdict(adata[adata.obs["label"] == "CD14+ Monocytes"], "condition", "supcpm")
    assert found.supported and "on unseen donors" in found.text


def test_the_planted_effects_are_found_and_next_to_nothing_else(simulated):
    found = sv.compare(simulated, sample="donor", batch="batch")
    assert found.conditions == ("control", "treated")
    b_cells = found.abundance.set_index("class").loc["B cell"]
    assert b_cells["effect"] > 0.4 and b_cells["p_adjusted"] < 0.05 and not b_cells["few_cells"]
    hits = found.features.query("p_adjusted < 0.05")
    planted = (hits["class"] == "Monocyte") & hits["feature"].isin(RESPONSE_GENES)
    assert planted.sum() == len(RESPONSE_GENES) and (~planted).sum() <= 3
    np.testing.assert_allclose(hits["effect"][planted], 3, atol=0.9)
    assert "allowing for batch" in found.methods and "edgeR" in found.methods

    swapped = sv.compare(
        simulated, sample="donor", batch="batch", conditions=["treated", "control"]
    )
    np.testing.assert_allclose(swapped.abundance["effect"], -found.abundance["effect"])
    assert "“batch” is not in the model" in " ".join(sv.compare(simulated, sample="donor").notes)


def test_log_values_are_compared_by_their_counts_or_refused(simulated):
    expected = sv.compare(simulated, None, "donor").features
    logged = simulated.copy()
    logged.X = np.log1p(1e4 * logged.X / logged.X.sum(axis=1, keepdims=True))
    for values in (logged.X, np.expm1(logged.X)):
        refused = sv.compare(AnnData(values, logged.obs, logged.var), sample="donor")
        assert len(refused.abundance) == 4 and "not counts" in refused.notes[-1]
        with pytest.raises(sv.UserError, match="not counts"):
            _ = refused.features
    logged.layers["counts"] = simulated.X
    pd.testing.assert_frame_equal(sv.compare(logged, None, "donor").features, expected)


@pytest.mark.parametrize("paired", [False, True])
def test_a_difference_of_medians_is_that_of_least_squares_with_donor_and_batch(paired):
    obs = cells_of(
        sample="abcdefgh",
        donor="pqrspqrs" if paired else "pqrstuvw",
        condition="cccctttt",
        batch="AAABABBA",
    )
    adata = shifted(obs, effect=3)
    found = sv.compare(adata, None, donor="donor", batch="batch").features.set_index("feature")
    samples = obs.drop_duplicates()
    medians = adata.to_df().groupby(obs["sample"]).median()
    terms = ["donor", "batch", "condition"] if paired else ["batch", "condition"]
    model = np.column_stack([np.ones(8), pd.get_dummies(samples[terms], drop_first=True)])
    expected = np.linalg.lstsq(model.astype(float), medians, rcond=None)[0][-1]
    np.testing.assert_allclose(found["effect"][medians.columns], expected, atol=1e-4)


def test_more_samples_of_a_donor_are_not_more_replicates():
    adata = shifted(
        cells_of(sample="abcdefghijkl", donor="ppqqrrssttuu", condition="c" * 6 + "t" * 6)
    )
    found = sv.compare(adata, None, donor="donor")
    pd.testing.assert_frame_equal(found.features, sv.compare(adata, None, "donor").features)
    assert "pooled" in found.notes[0] and "(3 donors)" in found.methods


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sample": "abcd", "condition": "cttt"}, "“c” has 1 donor"),
        ({"sample": "abcd", "donor": "ppqq", "condition": "cctt"}, "has 1 donor"),
        ({"sample": "abcdef", "condition": "cccttt", "batch": "AAABBB"}, "cannot be told apart"),
        (
            {"sample": "abcdef", "donor": "pqrpqr", "condition": "cccttt", "batch": "AAABBB"},
            "cannot be told apart",
        ),
        ({"sample": "abcd", "condition": "tttt"}, "needs two conditions"),
        ({"sample": "abcdef", "condition": "ccttuu"}, "Choose two of c, t, u"),
    ],
)
def test_a_design_that_allows_no_test_gets_a_plain_message(columns, message):
    roles = {role: role for role in ("donor", "batch") if role in columns}
    with pytest.raises(sv.UserError, match=message):
        sv.compare(shifted(cells_of(**columns)), None, **roles)
