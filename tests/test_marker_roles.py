"""Clusters are made of lineage markers, and every marker is tested."""

import numpy as np
import pandas as pd
import pytest
from anndata import read_h5ad

import sciviz_dash as sv
from sciviz_dash.analysis.marker_roles import state_markers
from tests import data


def stimulated(seed=0):
    return data.phospho_panel(("0", "2", "4"), ("none",), seed, n_cells=500)


def of_role(work, role):
    return set(work.marker_roles.index[work.marker_roles == role])


def test_names_settle_roles_under_any_metal_or_dye():
    of_state = [
        *("pSTAT5", "Nd150Di_pStat3", "p-ERK1/2", "pp38", "PS6", "phospho-Tyr", "IkBa", "pPLCg2"),
        *("IFN-γ", "TNFa APC-A", "IL-17A", "CD69", "Ki-67", "156Gd_CD107a"),
    ]
    others = [
        "CD3",
        "PD-1",
        "pDC",
        "IL7R",
        "IL-2Ra",
        "IL-7 R",
        "Perforin",
        "CD690",
        "pan-CK",
        "Iba1",
    ]
    values = pd.DataFrame(np.zeros((5, len(of_state) + len(others))), columns=of_state + others)
    assert state_markers(values, np.full(5, -1)) == of_state
    assert state_markers(values[[*of_state, "CD3"]], np.full(5, -1)) == []


def test_the_data_tell_a_response_from_a_subset_that_grows_when_names_do_not():
    adata = stimulated()
    values = adata.to_df().set_axis([f"M{at}" for at in range(adata.n_vars)], axis=1)
    doses = pd.factorize(adata.obs["dose"])[0]
    assert state_markers(values, doses) == ["M5", "M7"]
    assert state_markers(values, np.random.default_rng(0).permutation(doses)) == []


def test_stimulation_is_no_new_population_and_its_markers_are_still_tested(tmp_path):
    adata = stimulated()[:, :-1].copy()  # Without CD57, whose subset truly grows.
    adata.obs = adata.obs.drop(columns="label")
    work = sv.open(adata, label="dose", quiet=True)
    assert of_role(work, "state") == {"pSTAT5", "pErk", "CD25"}
    # While the classes are the doses, the state markers are what tells them apart.
    assert work.verdict("hsslda").tone != "bad" and "state markers" not in " ".join(work.steps)
    work.cluster(n_clusters=6)
    found = work.compare()
    assert not found.abundance["changed"].any()
    assert {"pSTAT5", "CD25"} <= set(found.features.query("changed")["feature"])

    work.set_marker_roles(lineage=["pstat5", "CD25"], unused="pErk")
    found = work.compare()
    assert found.abundance["changed"].any() and "pErk" not in set(found.features["feature"])
    work.save(tmp_path / "work.sciviz")
    pd.testing.assert_series_equal(
        sv.open(tmp_path / "work.sciviz").marker_roles, work.marker_roles
    )
    with pytest.raises(sv.UserError, match="at least one lineage marker"):
        work.set_marker_roles(state=adata.var_names)


def test_a_response_that_a_drug_blocks_in_half_the_samples_still_marks_state():
    assert "CD25" in of_role(sv.open(data.phospho_panel(), quiet=True), "state")


def test_roles_follow_the_design_until_the_user_sets_one():
    adata = stimulated()
    adata.obs = adata.obs.rename(columns={"dose": "amount"}).assign(kind=adata.obs["dose"])
    work = sv.open(adata, quiet=True)
    assert of_role(work, "state") == {"pSTAT5", "pErk"}
    work.set_design(condition="amount")
    assert of_role(work, "state") == {"pSTAT5", "pErk", "CD25"}
    work.set_marker_roles(lineage="pErk")
    work.set_design(condition=None)
    assert of_role(work, "state") == {"pSTAT5", "CD25"}


def test_real_panels_keep_their_lineage_markers(shared):
    activation, patients = (
        sv.open(read_h5ad(shared / "studies" / f"{name}.h5ad"), quiet=True)
        for name in ("ova_activation_flow", "debiasi_flow")
    )
    assert {"CD69"} <= of_role(activation, "state") <= {"CD69", "CD44"}
    assert not of_role(patients, "state")
