"""From clusters to names, by pointer and keyboard."""

import pytest
from selenium.webdriver import ActionChains, Keys

from tests import data


def names(page):
    return [box.get_attribute("value") for box in page.all(".naming input")]


@pytest.mark.every_engine
def test_classes_are_split_named_without_waiting_and_named_from_a_list(page, tmp_path):
    page.drop(data.saved(data.counts(), tmp_path / "counts.h5ad")).press("Cell types", "#views")
    assert "MS4A1" in page.text(".classes tbody tr:first-child")
    page.choose("Class to split or merge", "B").press("Split", ".classes")
    assert names(page)[-2:] == ["NK", "T"] and "Runs into B" in page.text(".classes")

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
