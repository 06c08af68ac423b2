"""What the user is looking at stays put, and nothing lingers from what they looked at before."""

import numpy as np
import pytest

from tests import data


def ranges(page):
    script = """return [...document.querySelectorAll(".card .plot .js-plotly-plot")]
        .map(({ layout }) => [...layout.xaxis.range, ...layout.yaxis.range])"""
    return np.array(page.js(script))


@pytest.mark.parametrize("reloaded", [False, True])
def test_enlarging_and_closing_leaves_every_cards_zoom_as_it_was(page, reloaded):
    page.js("document.querySelector('#plot-1 [data-title=\"Zoom\"]').click()")
    page.lasso("plot-1", [(-0.5, -0.5), (0.5, 0.5)])
    page.js("document.querySelector('#plot-2 [data-title=\"Pan\"]').click()")
    page.lasso("plot-2", [(0, 0), (0.2, 0.2), (0.4, 0.3)])
    if reloaded:
        page.visit(page.driver.current_url)
    for card in range(3):
        page.hover_at(f"plot-{card}", 0, 0)
    before = ranges(page)
    for card, button in enumerate(("Enlarge", "One large plot")):
        page.press(button, f"#card-{card}").press("All cards", f"#card-{card}")
        assert ranges(page) == pytest.approx(before, abs=0.02)
    page.resize(1100, 900).settle().resize(1440, 900).settle()
    assert ranges(page) == pytest.approx(before, abs=0.02)


def test_a_cells_label_goes_with_its_data_set(page, tmp_path):
    page.hover_at("plot-0", *page.points(0)[0])
    assert page.one(".cell-label").text
    page.upload(data.saved(data.table(), tmp_path / "other.csv"))
    assert not page.all(".cell-label")
