"""From a response to Explore, and from a designed panel to a real gate."""

from sciviz_dash.dataset.simulations import treated_and_control
from tests import data


def test_a_response_is_opened_and_a_panel_becomes_a_gate(page, tmp_path):
    page.drop(data.saved(treated_and_control(1200), tmp_path / "study.h5ad"))
    page.press("Cell types", "#views").press("Design a panel").choose("Types", "B cell")
    page.type("Markers to choose from", "MS4A1, CD79A, LYZ").choose(
        "Number of markers", "2 markers"
    )
    assert set(page.text(".chosen strong").split()) == {"MS4A1+", "CD79A+"}
    assert "in donors that were not used to choose" in page.text(".dots .words")
    assert "B cell gate" in page.press("Make it a gate").text(".toast")

    page.press("Compare", "#views").press("Response", ".changes")
    assert ("Monocyte. Responds: a signature learnt from other donors fits 8 of 8") in page.text(
        ".along"
    )
    assert "NK. No clear response" in page.press("NK", ".conditions").text(".along")
    page.press("Monocyte", ".conditions").press("Open in Explore")
    assert "treated" in page.text(".task-explore") and "Monocyte" in page.text(".toast")
    assert ("Responds: a signature learnt from other donors fits 8 of 8") in page.text(
        ".verdict .finding"
    )
    assert "only the cells of “Monocyte”" in page.press("Compare", "#views").text(".conditions")
    assert "Monocyte. Responds" in page.press("Back to all cells", ".conditions").text(".along")
