"""The Figure view, and zooms in links, in a browser."""

import numpy as np
import pytest


def test_charts_are_added_arranged_and_exported(page):
    assert "Make a figure" in page.press("Figure", "#views").text(".preview")
    page.press("Explore", "#views").press("Add to figure", "#card-1")
    page.press("Add to figure: the elbow curve").press("See the figure")
    assert page.one(".preview img").get_attribute("alt").endswith("supCPM, Elbow curve")
    page.press("Move b earlier").type("Title of b", "Blood").choose(
        "Journal", "One column (Nature)"
    )
    assert page.one(".preview img").get_attribute("alt").endswith("Elbow curve, Blood")
    assert page.chosen("Journal") == "One column (Nature)" and "89 × " in page.text(".preview")
    svg = page.download("SVG", ".preview").read_text("utf-8")
    assert 'width="252.28' in svg and ">Blood<" in svg

    page.driver.get(page.download("Report", ".preview").as_uri())
    assert page.one("img").get_property("naturalWidth") > 1000 and (
        "Can the pictures be trusted?"
    ) in page.text("h2")
    assert page.js("return performance.getEntriesByType('resource').length") == 0


def test_a_zoom_is_back_after_a_reload_and_can_still_be_changed(page):
    plot = "document.querySelector('#plot-1 .js-plotly-plot')"

    def zoom(reach):
        page.js("document.querySelector('#plot-1 [data-title=\"Zoom\"]').click()")
        page.lasso("plot-1", [(-reach, -reach), (reach, reach)])

    def reach():
        return min(page.js(f"return ['x', 'y'].map((a) => {plot}.layout[a + 'axis'].range[1])"))

    zoom(0.5)
    page.visit(page.driver.current_url)
    assert reach() == pytest.approx(0.5, rel=0.1)
    near = page.points(1)[np.abs(page.points(1)).max(axis=1) < 0.4]
    assert page.colours_at("plot-1", near)[:, 3].min() > 100
    zoom(0.25)
    page.press("NK", "#legend")
    assert reach() == pytest.approx(0.25, rel=0.1)
