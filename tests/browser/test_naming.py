"""From clusters to names, by pointer and keyboard."""

import pytest
from selenium.webdriver import ActionChains, Keys

from sciviz_dash.dataset.simulations import treated_and_control
from tests import data


def names(page):
    return [box.get_attribute("value") for box in page.all(".naming input")]


@pytest.mark.every_engine
def test_classes_are_split_named_without_waiting_and_named_from_a_list(page, tmp_path):
    page.drop(data.saved(data.counts(), tmp_path / "counts.h5ad")).press("Cell types", "#views")
    assert "MS4A1" in page.text(".classes tbody tr:first-child")
    page.choose("Group to split or merge", "B").press("Split", ".classes")
    assert names(page)[-2:] == ["NK", "T"] and "Blends into B" in page.text(".classes")

    # The parts of B are given one name, so rows go from under the keyboard as it moves on.
    typed = ["One"] * (len(names(page)) - 2) + ["Two", "Three"]
    page.input("Name of B 1").click()
    ActionChains(page.driver).send_keys(Keys.TAB.join(typed), Keys.ENTER).perform()
    assert names(page.settle()) == ["One", "Two", "Three"]
    assert page.text(".classes td.size").split() == ["100"] * 3

    lists = ["T na GENE20 GENE21 GENE22", "B na MS4A1 GENE1 GENE2"]
    (tmp_path / "types.gmt").write_text("\n".join(lists).replace(" ", "\t"))
    page.drop(tmp_path / "types.gmt").press("T", ".suggested")
    assert names(page) == ["One", "Two", "T"]
    assert "Accept all" not in page.text(".guide")
    page.press("Columns…").choose("Its markers", "Not used")
    assert "No column" in page.text(".guide")
    page.choose("Its markers", "Markers").press("Close", ".drawer")
    assert names(page.press("B", ".suggested")) == ["B", "Two", "T"]

    page.type("Genes to plot", "gene20, MS4A1").press("Colour by their score")
    assert page.text(".dots .xtick").split() == ["GENE20", "MS4A1"]
    assert "Score of GENE20, MS4A1" in page.text(".tile.picture")


def test_the_starter_list_the_class_map_and_quality_lead_to_a_re_embedded_class(page, tmp_path):
    study = treated_and_control(600, n_donors=4)
    page.drop(data.saved(study, tmp_path / "study.h5ad")).press("Cell types", "#views")
    assert page.chosen("Picture") == "Quick UMAP"
    page.press("Suggest names").press("Quality", ".tile.dots")
    assert "model-labelled" in page.text(".guide") and "NK cell" in page.text(".classes tbody")
    page.until(lambda: "Mitochondrial %" in page.text(".tile.dots .annotation"))

    page.press("Distances", ".tile.picture")

    def discs():
        traces = page.traces(".tile.picture")
        return next((trace for trace in traces if trace.get("customdata")), None)

    first = page.until(discs)
    page.click_at("picture-plot-0", first["x"][0], first["y"][0])
    page.until(lambda: page.all(".classes tbody tr:first-child.marked"))
    page.press("Re-embed", ".classes")
    assert names(page)[0] == "Sub-cluster 1"
