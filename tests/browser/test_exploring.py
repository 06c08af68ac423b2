import numpy as np
import pandas as pd
from selenium.webdriver import Keys

from tests import data


def names(page, card=0):
    return {trace["name"]: len(trace["x"]) for trace in page.traces(f"plot-{card}")}


def test_noise_is_called_noise_whether_labelled_or_clustered(page):
    page.choose("Examples", "Pure noise")
    verdicts = [page.text(f"#verdict-{card}") for card in range(4)]
    assert "No evidence that these groups differ" in page.text("#labels-verdict .bad")
    assert all(verdicts[card].startswith("Test accuracy") for card in (0, 1, 3))
    # HSS-LDA picks the markers that happen to part the labels.
    assert "Draws gaps that fail the test" in verdicts[2]
    page.press("As published")
    page.press("Enlarge", "#card-1").press("Shuffled labels")
    twin = [np.column_stack([trace["x"], trace["y"]]) for trace in page.traces("details-plot")]
    spread = np.vstack(twin).std(axis=0).sum()
    assert len(twin) == 4 and all(cloud.std(axis=0).sum() < spread / 4 for cloud in twin)
    page.press("All cards").press("Find clusters", "#labels").press("Find clusters", ".drawer")
    assert "No clear gap lies between any" in page.text("#labels-verdict .bad")
    assert not page.text(".verdict").strip()
    assert "Made from these same features" in page.text("#labels")


def test_held_out_cells_confusion_matrix_and_donor_split(page):
    page.choose("Examples", "Cytometry panel").press("Evidence").press("Test cells")
    *landed, matrix = page.traces("details-plot")
    assert matrix["type"] == "heatmap" and sum(t["symbol"] == "diamond" for t in landed) == 5
    page.click_at("details-plot", 1, 1, axes="2")
    assert page.text("#selection .total") == f"{matrix['text'][1][1]} cells"
    page.choose("Test on", "Whole donor")
    counts = page.traces("details-plot")[-1]["text"]
    assert sum(int(count or 0) for row in counts for count in row) == 3000
    page.choose("Test on", "Random cells").choose("Hide", "A tenth at a time").press("Is it real?")
    assert "holds up" in page.text("#details-body table")
    page.press("Cell fit")
    page.lasso("details-plot", [(-0.04, -0.04), (1.04, -0.04), (1.04, 1.04), (-0.04, 1.04)])
    assert page.text("#selection .makeup").endswith("100%") and len(page.lit(0)) > 200


def test_markers_search_and_editing_classes(page, tmp_path):
    page.upload(data.saved(data.counts(), tmp_path / "counts.h5ad"))
    page.press("B", "#legend").press("Markers", "#selection")
    listed = [cell.text for cell in page.all("#details-body td:first-child")]
    assert set(listed[:10]) == {"MS4A1", *(f"GENE{at}" for at in range(1, 10))}
    assert (
        "Adjusted p" in page.text("#details-body")
        and page.traces("details-plot")[0]["type"] == "violin"
    )
    page.choose("The selection against", "NK").press("Effect", "#details-body")
    assert 10 <= int(page.all("#details-body td")[0].text.removeprefix("GENE")) < 20
    page.all("#details-body td")[2].click()
    assert all(name.startswith("GENE1") for name in names(page.settle(), 3))
    page.type("Find a gene or marker", "ensg00000000000")
    assert page.chosen("Colour by") == "MS4A1" and all("MS4A1" in name for name in names(page))

    page.press("All cards").press("Add", "#selection").press("NK", "#legend")
    assert page.text("#selection .total") == "200 cells"
    page.press("Re-embed")
    assert len(page.points(0)) == 200 and "200 of 300 cells" in page.text("#summary")
    page.press("Back to all cells").press("Edit labels").type("Rename NK", "Killer")
    assert names(page) == {"B": 100, "Killer": 100, "T": 100}
    page.type("Rename Killer", "T")
    assert names(page) == {"B": 100, "T": 200} and "gives 50%" in page.text("#labels-verdict")
    page.press("Close").press("All scores")
    assert "not defined" in page.annotations("details-plot")
    page.press("All cards").press("Edit labels")
    page.press("Undo").press("Show B")
    assert names(page, 1) == {"Killer": 100, "T": 100}
    page.press("Close").choose("Labels", "cell_type")
    assert names(page) == {"B": 100, "NK": 100, "T": 100}

    middle = np.median(page.points(3), axis=0)
    low, high = page.points(3).min(axis=0), page.points(3).max(axis=0)
    page.lasso("plot-3", [low, (middle[0], low[1]), (middle[0], high[1]), (low[0], high[1])])
    drawn = len(page.lit(0))
    page.press("Markers", "#selection")
    assert "No p-values" in page.text("#details-tools") and "Adjusted p" not in page.text(
        "#details"
    )
    page.type("Name the selection", "Mine")
    assert names(page)["Mine"] == drawn and "clear gap" in page.text("#labels-verdict")


def test_partly_labelled_cells_a_label_table_and_a_second_file(page, tmp_path):
    whole = data.table(300)
    page.upload(data.saved(whole.drop(columns="label"), tmp_path / "values.csv"))
    assert page.traces("plot-0") == [] and page.traces("elbow-2") == []
    assert "needs labels" in page.text("#status-0") and len(page.points(3)) == 300
    page.press("More files").upload(
        data.saved(whole[["cell_id", "label"]][149::-1], tmp_path / "labels.csv"),
        into="Label table",
    )
    assert names(page) == {"Unlabelled": 150, "B": 50, "NK": 50, "T": 50}
    assert "150 more were placed" in page.text("#notes-0") and "150" in page.text("#features")
    page.upload(
        data.saved(data.table(60, seed=1).drop(columns="CD6"), tmp_path / "two.csv"),
        into="Second file",
    )
    assert "1 missing, taken at their mean: CD6" in page.text(".drawer")
    traces = {trace["name"]: np.array([trace["x"], trace["y"]]) for trace in page.traces("plot-2")}
    for name in data.TYPES:
        gap = traces[name].mean(axis=1) - traces[f"{name} (second file)"].mean(axis=1)
        assert np.linalg.norm(gap) < 0.3
    page.press("Remove", ".drawer .section:nth-child(3)").press("Close").press("Predict missing")
    assert names(page) == {"B": 100, "NK": 100, "T": 100}
    page.choose("Colour by", "Confidence of prediction")
    assert names(page)["No value"] == 150
    table = pd.read_csv(page.press("Export").download("Coordinates and labels"))
    assert table["label (predicted)"].tolist() == whole["label"].tolist()
    assert table["label (predicted) confidence"].notna().sum() == 150


def test_clustering_a_picture_and_marking_labels_as_clustered(page, tmp_path):
    page.upload(data.saved(data.table(300), tmp_path / "panel.csv"))
    page.press("Edit labels").press("These labels were clustered")
    assert "are distinct" in page.text("#labels-verdict .good")
    page.press("Close").press("Find clusters", "#labels").choose("Algorithm", "k-means")
    page.choose("Cluster on", "The supCPM picture").type("Clusters, typed", 3)
    assert list(names(page).values()) == [100, 100, 100]
    page.choose("Algorithm", "Leiden").hold_slider("Resolution", 0.95).let_go()
    assert len(names(page)) > 3 and "no clear gap" in page.text("#labels-verdict").lower()


def test_users_text_stays_text(page, tmp_path):
    classes = ('<a href="https://example.invalid">x</a>', "=1+1", "<b>%{x}</b> $\\beta$ 細胞")
    frame = data.table(classes=classes).rename(columns={"CD1": "<img src=x onerror=alert(1)>"})
    frame.loc[0, "cell_id"] = "<i>first</i>"
    page.upload(data.saved(frame, tmp_path / "<b>name.csv"))
    assert {name.text for name in page.all("#legend .name")} == set(classes)
    page.press("Enlarge", "#card-2")
    for tab in ("Loadings", "Test cells", "Distance map", "Cell fit"):
        page.press(tab)
        assert not page.all("svg a, img, #page b, #page i, #legend a")
    assert "<b>name" in page.text("#summary") and "<img src" in page.one(
        "#panel-2 button"
    ).get_attribute("title")
    exported = page.press("Export").download("HTML")
    page.key(Keys.ESCAPE).driver.get(exported.as_uri())
    page.until(lambda: len(page.all(".legendtext")) == 12)
    assert classes[0] in page.text(".legendtext") and not page.all("a[*|href], img, b, i")
    assert page.js("return performance.getEntriesByType('resource').length") == 0
