"""Models with several conditions, covariates and a second factor, against edgeR and limma."""

import numpy as np
import pandas as pd
import pytest
from anndata import read_h5ad

import sciviz_dash as sv

pytestmark = pytest.mark.slow
AGES = {"conditions": ("3m", "18m")}
DOSES = {"conditions": ("OVA_0", "OVA_0.5")}
LIVER = {
    "f_test": {"test": "any"},
    "pairwise": AGES,
    "pairwise_adjusted": AGES | {"covariates": ["sex"]},
    "age_slope_adjusted": {"test": "trend", "covariates": ["sex"]},
    "age_slope_interaction": {"test": "trend", "between": "sex"},
}
FLOW = {
    "f_test": {"test": "any"},
    "pairwise": DOSES,
    "f_test_adjusted": {"test": "any", "covariates": ["treatment"]},
    "pairwise_adjusted": DOSES | {"covariates": ["treatment"]},
    "interaction": {"test": "any", "between": "treatment"},
    "pairwise_interaction": DOSES | {"between": "treatment", "groups": ("Stim-A", "Stim-D")},
}


def assert_matches(found, answers):
    both = answers.merge(found, on=["class", "feature"], suffixes=("_r", ""))
    assert len(both) == len(answers) == found["class"].isin(answers["class"]).sum()
    logs = np.log(both[["p_value", "p_value_r"]])
    assert logs.corr().iloc[0, 1] > 0.99
    # A correlation would not notice p-values that are all too small.
    assert logs["p_value"].sum() / logs["p_value_r"].sum() == pytest.approx(1, abs=0.05)
    if both["effect_r"].notna().all():
        np.testing.assert_allclose(both["effect"], both["effect_r"], atol=0.03)


def answers_for(shared, name):
    return dict([*pd.read_csv(shared / "studies" / "answers" / f"{name}.csv").groupby("model")])


def test_ageing_liver_gives_edgers_answers_in_every_model(shared):
    adata = read_h5ad(shared / "studies" / "tms_liver_age.h5ad")
    answers = answers_for(shared, "tms_liver_age")
    compared = {model: sv.compare(adata, **LIVER[model]) for model in answers}
    for model, own in answers.items():
        assert_matches(compared[model].features, own)
    assert_matches(compared["pairwise"].overall, answers["f_test"])
    with pytest.raises(sv.UserError, match=r"“condition” and “sex” clash.*“24m” and “female”"):
        sv.compare(adata, test="any", between="sex")
    with pytest.raises(sv.UserError, match="cannot be told apart from “age”"):
        sv.compare(adata, **AGES, covariates=["sex", "age"])


def test_doses_and_treatments_give_limmas_answers_in_every_model(shared):
    adata = read_h5ad(shared / "studies" / "ova_activation_flow.h5ad")
    recipe = sv.suggest(adata).but(cofactor=150, unticked=())
    for model, own in answers_for(shared, "ova_activation_flow").items():
        assert_matches(sv.compare(adata, recipe=recipe, **FLOW[model]).features, own)
