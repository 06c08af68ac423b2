"""From six unlabelled files and a sheet to a comparison, by point and click."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from anndata import read_h5ad

import sciviz_dash as sv
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from tests import data
from tests.test_study import neighbours_share


def simulated(folder, request):
    adata, doublets = data.with_doublets(treated_and_control(3000, n_donors=6))
    mito = adata[:, adata.var_names.str.startswith("MT-")].X.sum(axis=1) / adata.X.sum(axis=1)
    truth = adata.obs.rename(columns={"donor": "sample"})
    truth["cell_type"] = np.select([doublets, mito > 0.12], ["doublet", "dying"], truth["label"])
    for sample, rows in truth.groupby("sample", observed=True).indices.items():
        own = adata[rows].copy()
        own.obs = own.obs[[]]
        own.write_h5ad(folder / f"{sample}.h5ad")
    truth[["sample", "condition", "batch"]].drop_duplicates().to_csv(
        folder / "sheet.csv", index=False
    )
    return SimpleNamespace(truth=truth, b_cells="B cell", raised=RESPONSE_GENES)


def planted(folder, request):
    script = request.getfixturevalue("shared") / "plant_study.py"
    subprocess.run([sys.executable, script, "3", folder], check=True)
    (folder / "annotated.h5ad").unlink()
    raised = (*RESPONSE_GENES, "IFITM3", "ISG20")
    truth = pd.read_csv(folder / "truth.csv", index_col=0)
    return SimpleNamespace(truth=truth, b_cells="B", raised=raised)


@pytest.mark.parametrize("make", [simulated, planted])
def test_six_files_and_a_sheet_lead_to_the_planted_effects(page, tmp_path, request, make):
    folder = tmp_path / "study"
    folder.mkdir()
    study = make(folder, request)
    page.drop(*sorted(folder.glob("*.h5ad"))).drop(folder / "sheet.csv")
    page.press("Samples", "#views")
    assert "3 control, 3 treated" in page.text(".design")
    page.press("Apply suggested limits")
    mixing = page.text(".correction .score strong").split()
    assert int(mixing[0].rstrip("%")) < 10 and int(mixing[2].rstrip("%")) >= 40
    page.press("Colour by it", ".quality")
    assert "Counts" in page.text("#legend")

    page.press("Compare", "#views")
    shares = pd.read_csv(page.download("CSV", ".shares"), index_col="class")
    changes = pd.read_csv(page.download("CSV", ".surest"))
    leading = page.text(".surest td .entry").split()[0]
    page.press("Colour the pictures by it")
    assert leading in study.raised and leading in page.text("#legend")
    page.press("Export")
    paragraph = page.download("Methods paragraph").read_text("utf-8")
    assert all(name in paragraph for name in ("Harmony", "Scrublet", "propeller", "edgeR", "batch"))
    result = read_h5ad(page.download("Everything as h5ad"))

    truth = study.truth.loc[result.obs_names]
    kept = result.obs["Clusters"].notna().to_numpy()
    share_kept = pd.Series(kept).groupby(truth["cell_type"].to_numpy()).mean()
    good = ~truth["cell_type"].isin(["dying", "doublet"]).to_numpy()
    assert share_kept["dying"] < 0.1 and share_kept["doublet"] < 0.5 and kept[good].mean() > 0.9

    types = truth["cell_type"][kept]
    before, after = (
        sv.preprocess(result, sv.suggest(result).but(integrate=by), cells=kept).spaces.reduced
        for by in (None, "sample")
    )
    assert 1 - neighbours_share(after, truth["batch"][kept]) >= 0.4
    assert neighbours_share(after, types) >= neighbours_share(before, types) - 0.005

    named = types.groupby(result.obs["Clusters"][kept].astype(str)).agg(lambda own: own.mode()[0])
    b_cells = shares.loc[named.index[named == study.b_cells]]
    assert (b_cells["effect"] > 0).all() and b_cells["p_adjusted"].min() < 0.05
    hits = changes[changes["p_adjusted"] < 0.05]
    in_monocytes = hits["class"].map(named).str.contains("Mono")
    true = in_monocytes & hits["feature"].isin(study.raised)
    assert true.sum() >= 5 and (~in_monocytes).sum() <= 4 and (~true).sum() < true.sum()


def test_the_table_is_edited_in_place_without_waiting_between_boxes(page):
    page.choose("Examples", "Eight-donor study").press("Samples", "#views")
    for donor in range(1, 9):
        box = page.input(f"Batch of D{donor}")
        box.click()
        page.driver.switch_to.active_element.send_keys("\ue009a\ue000", "XY"[donor > 4])
    page.key("\ue007")
    typed = [page.input(f"Batch of D{donor}").get_attribute("value") for donor in range(1, 9)]
    assert typed == list("XXXXYYYY") and "cannot be told apart" in page.text(".design")
    assert "cannot be told apart" in page.press("Compare", "#views").text(".conditions")
    page.press("Go to Samples").type("Batch of D8", "X").press("Compare", "#views")
    assert "allowing for batch" in page.text(".conditions")
