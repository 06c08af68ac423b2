"""A dose response, its inhibitor and the markers' roles, by point and click."""

import pandas as pd
from selenium.webdriver import Keys

from tests import data
from tests.browser.test_study import figure_of


def test_a_dose_response_and_its_interaction_go_from_a_panel_into_a_figure(page, tmp_path):
    data.phospho_panel(n_cells=160).write_h5ad(tmp_path / "doses.h5ad")
    page.drop(tmp_path / "doses.h5ad").press("Review and change")
    assert page.text("[aria-label='Role of pSTAT5'] [aria-pressed='true']") == "State"
    page.press("State", "[aria-label='Role of CD57']")
    assert page.text("[aria-label='Role of CD57'] [aria-pressed='true']") == "State"

    page.key(Keys.ESCAPE)
    page.press("Compare", "#views")
    assert "whether any of the 3 conditions differ" in page.text(".conditions")
    page.choose("Question", "Is there a trend?").choose("Allow for", "drug")
    assert "a trend from 0 to 10" in page.text(".conditions")
    assert "allowing for “drug”" in page.text(".conditions")

    page.choose("Question", "Do any conditions differ?")
    page.choose("Second factor", "Does it differ by drug?").press("CD4 T", ".conditions")
    assert "respond differently by drug in CD4 T" in page.text(".changes")
    page.press("pSTAT5", ".surest")
    assert [entry.text for entry in page.all(".levels .key-row > span")] == ["inhibitor", "none"]
    table = pd.read_csv(page.download("CSV", ".surest"))
    assert set(table["model"]) == {"median ~ dose * drug"}
    page.press("Add to figure", ".levels")
    assert {"pSTAT5 in CD4 T", "inhibitor", "none", "10"} <= figure_of(page)
