"""From a study's files to its figure, by point and click."""

import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from anndata import read_h5ad
from selenium.webdriver import Keys

import sciviz_dash as sv
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from tests import data
from tests.test_study import neighbours_share

MARKERS = {
    "T cells": "CD3D CD3E IL7R LTB CCR7",
    "B cells": "MS4A1 CD79A CD79B CD19 BANK1",
    "NK cells": "GNLY NKG7 GZMB PRF1 KLRD1",
    "Monocytes": "CD14 LYZ S100A8 S100A9 FCN1 FCGR3A LST1",
}


def figure_of(page):
    """The words in the sheet, which is also downloaded as a PDF."""
    page.press("Figure", "#views")
    assert page.download("PDF", ".preview").read_bytes().startswith(b"%PDF")
    drawing = ElementTree.parse(page.download("SVG", ".preview"))
    return {"".join(text.itertext()) for text in drawing.iterfind(".//{*}text")}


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
def test_six_files_and_a_sheet_lead_to_named_types_their_changes_and_a_figure(
    page, tmp_path, request, make
):
    folder = tmp_path / "study"
    folder.mkdir()
    study = make(folder, request)
    page.drop(*sorted(folder.glob("*.h5ad"))).drop(folder / "sheet.csv")
    page.press("Samples", "#views")
    assert "3 in control, 3 in treated" in page.text(".design")
    page.press("Apply suggested limits").press("Remove doublets")
    assert len(page.all(".quality button:disabled")) == 2 and "Remove limits" in page.text(
        ".quality"
    )
    mixing = page.text(".correction .score strong").split()
    assert int(mixing[0].rstrip("%")) < 10 and int(mixing[2].rstrip("%")) >= 40
    page.press("Colour by it", ".quality")
    assert "Counts" in page.text("#legend")

    lists = tmp_path / "markers.gmt"
    lists.write_text("\n".join("\t".join([name, "", *MARKERS[name].split()]) for name in MARKERS))
    page.press("Colour by labels").press("Cell types", "#views").drop(lists).press("Accept")
    page.press("Explore", "#views").press("Add to figure", "#card-0")
    page.press("Cell types", "#views").press("Add to figure", ".tile.dots")
    page.press("Compare", "#views").press("Add to figure", ".tile.shares")
    words = figure_of(page.press("Add to figure", ".tile.changes"))
    assert {*"abcd", *MARKERS, "control", "treated", "log₂ fold change"} <= words
    assert len(words & set(study.raised)) >= 2

    page.press("Compare", "#views")
    shares = pd.read_csv(page.download("CSV", ".shares"), index_col="class")
    changes = pd.read_csv(page.download("CSV", ".surest"))
    leading = page.text(".surest td .entry").split()[0]
    page.press("Colour cells by it")
    assert leading in study.raised and leading in page.text("#legend")
    page.press("Export")
    paragraph = page.download("Methods paragraph").read_text("utf-8")
    assert all(name in paragraph for name in ("Harmony", "Scrublet", "propeller", "edgeR", "batch"))
    result = read_h5ad(page.download("Everything as h5ad"))

    truth = study.truth.loc[result.obs_names]
    named = result.obs["Clusters (edited)"]
    kept = named.notna().to_numpy()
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

    assert np.mean(types[named == "B cells"] == study.b_cells) > 0.9
    assert shares["effect"]["B cells"] > 0 and shares["p_adjusted"]["B cells"] < 0.05
    hits = changes[changes["changed"]]
    commonest = types.groupby(named[kept], observed=True).agg(lambda own: own.mode()[0])
    in_monocytes = hits["class"].map(commonest).str.contains("Mono")
    true = in_monocytes & hits["feature"].isin(study.raised)
    assert true.sum() >= 5 and (~true).sum() <= 1


@pytest.mark.every_engine
def test_tubes_lead_to_gates_the_smallest_panel_and_a_figure(page, tmp_path):
    def gate(name, left, bottom, right, top):
        corners = [(right, bottom), (right, top), (left, top), (left, bottom)]
        start = ((left + right) / 2, bottom)
        page.lasso("plot-0", [start, *corners]).type("Name the selection", name)

    data.blood_tubes(tmp_path / "tubes")
    page.drop(tmp_path / "tubes").choose("Method of card 1", "Two features")
    gate("B cells", -1.3, -1.1, 1.8, 1.8)
    gate("T cells", 3.5, -1.1, 6.8, 5.1)
    assert float(page.text(".gates .count").split()[1].rstrip("%")) < 45
    start, end = (page.pixel("plot-0", x, 2) for x in (3.5, 2.1))
    page.mouse("Pressed", *start)
    page.mouse("Moved", *end, buttons=1)
    page.mouse("Released", *end)
    assert 55 < float(page.settle().text(".gates .count").split()[1].rstrip("%")) < 62

    page.press("T cells", ".gates").choose("Across", "CD8")
    # Out past the plot's edges, so that no engine's rounding leaves stragglers for a class.
    gate("CD4 T", 2.1, 2, -2, 6)
    gate("CD8 T", 2.2, 1.9, 6, -2)
    assert page.chosen("Labels") == "condition"
    page.press("Back to all cells").press("Use as labels", ".gates")
    panel = page.one("#panel-2 .markers").get_attribute("title").split(", ")
    assert len(panel) <= 3 and set(panel) <= {"CD3", "CD4", "CD8", "CD19"}

    page.press("Add to figure", "#card-2").press("Add to figure: the elbow curve")
    page.one("#panel-2 .markers").click()
    page.settle().press("Add to figure", "#tabs")
    page.press("Gates", "#tabs").press("Add to figure", "#tabs").press("Compare conditions")
    assert "CD8 T" in page.text(".conditions tr:has(strong)")
    assert "side effect of CD8 T" in page.text(".conditions")
    assert {*"abcd", *panel, "CD8 T", "ctrl", "stim", "Tube_5", "% of parent gate"} <= figure_of(
        page
    )


@pytest.mark.every_engine
def test_a_gates_corner_follows_the_pointer(page, tmp_path):
    data.blood_tubes(tmp_path / "tubes", 1)
    page.drop(tmp_path / "tubes").choose("Method of card 1", "Two features")
    page.lasso("plot-0", [(2, -1), (5.5, -1), (5.5, 2), (2, 2), (2, -0.9)])
    page.type("Name the selection", "T cells")
    assert 15 < float(page.text(".gates .count").rstrip("%")) < 25
    for x in (2, 5.5):
        start, end = (page.pixel("plot-0", x, y) for y in (2, 5.2))
        page.mouse("Pressed", *start)
        page.mouse("Moved", *end, buttons=1)
        page.mouse("Released", *end)
        page.settle()
    assert 55 < float(page.text(".gates .count").rstrip("%")) < 65


def test_the_table_is_edited_in_place_without_waiting_between_boxes(page):
    page.choose("Examples", "Eight-donor study").press("Samples", "#views")
    for donor in range(1, 9):
        box = page.input(f"Batch of D{donor}")
        box.click()
        page.driver.switch_to.active_element.send_keys(Keys.CONTROL, "a")
        page.driver.switch_to.active_element.send_keys("XY"[donor > 4])
    page.key(Keys.ENTER)
    typed = [page.input(f"Batch of D{donor}").get_attribute("value") for donor in range(1, 9)]
    assert typed == list("XXXXYYYY") and "cannot be told apart" in page.text(".design")
    assert "cannot be told apart" in page.press("Compare", "#views").text(".conditions")
    page.press("Go to Samples").type("Batch of D8", "X").press("Compare", "#views")
    assert "allowing for batch" in page.text(".conditions")
