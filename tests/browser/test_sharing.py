"""Shared files, opened from the disk and used with a real pointer."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import sciviz_dash as sv
from tests import data
from tests.shared_file import HOSTILE, SharedFile, home_pose, patients

_STILL = """const [done] = arguments;
let calm = 0;
(function look() {
  const graphs = [...document.querySelectorAll(".dash-graph")].filter((graph) => graph.offsetWidth);
  const drawn = graphs.every((graph) => graph.querySelector(".svg-container"));
  const busy = window.sciviz?.allRasters().some((raster) => raster.busy);
  calm = document.querySelector("header") && drawn && !busy ? calm + 1 : 0;
  calm > 8 ? done() : setTimeout(look, 15);
})()"""
_NOTE_ERRORS = """window.noted = [];
addEventListener("error", (event) => noted.push(event.message));
addEventListener("unhandledrejection", (event) => noted.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => noted.push(event.blockedURI));"""
_LESSON = """title = "Can labels mislead?"
[[steps]]
sample = "noise"
cards = [{ method = "sspca", settings = { lam = 0.0 } }]
tab = "held_out"
enlarged = true
text = "Only <b>noise</b> is here."
move = { text = "Raise λ.", to = { lam = 1.0 } }
[[steps]]
sample = "noise"
cards = [{ method = "kernel_pca" }]
text = "A kernel can be changed."
move = { text = "Choose another.", to = { kernel = "poly" } }
"""


@pytest.fixture
def reader(browser, engine, monkeypatch):
    """A browser that waits for a shared file, where other tests wait for the server."""

    def settle():
        browser.driver.execute_async_script(_STILL)
        return browser

    def visit(path):
        browser.driver.get(path.as_uri())
        browser.js(_NOTE_ERRORS)
        return settle()

    monkeypatch.setattr(browser, "settle", settle)
    monkeypatch.setattr(browser, "visit", visit)
    # Firefox looks up no names in any test, and the file's policy holds in all three.
    yield browser.go_offline() if engine == "chromium" else browser
    errors = browser.errors()
    browser.driver.get("about:blank")
    assert errors == []


@pytest.fixture(scope="session")
def shared_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    work = sv.open(data.saved(patients(), folder / "ward.h5ad"), label="label")
    work.set_cards("sspca", "supcpm")
    work.share(folder / "study.html", cell_ids=True)
    return folder / "study.html"


def lit(page, card):
    traces = page.traces(f"plot-{card}", names=False)
    return {trace["name"]: len(trace["selected"]) for trace in traces if trace.get("selected")}


def on_screen(page, card):
    """Each cell's pixel, in the file's order."""
    script = "return [...sciviz.allRasters()[arguments[0]].layers[0].places]"
    return np.reshape(page.js(script, card), (-1, 2))


def likeness(pixels, places):
    """How nearly the pixels are those places, moved and scaled: 1 for exactly."""
    return min(abs(np.corrcoef(pixels[:, at], places[:, at])[0, 1]) for at in range(2))


@pytest.mark.every_engine
def test_a_shared_study_can_be_explored_offline(reader, shared_study):
    page = reader.visit(shared_study)
    file = SharedFile(shared_study)
    card = file.explore["cards"][1]
    home = file.places(home_pose(card))
    assert likeness(on_screen(page, 1), home) > 0.99999
    assert HOSTILE in page.text("#legend") and not page.all("#page img, #legend b")

    cell = int(home[:, 0].argmax())
    page.hover_at("plot-1", *home[cell])
    page.until(lambda: page.text("#plot-1 .hovertext").startswith("Barcode-"), 10)
    assert page.colours_at("plot-1", [home[cell]])[0, 3] > 0

    low, high = np.quantile(home, [0.1, 0.7], axis=0)
    page.lasso("plot-1", [low, (high[0], low[1]), high, (low[0], high[1]), low])
    inside = np.count_nonzero(((home > low) & (home < high)).all(axis=1))
    chosen = lit(page, 1)
    assert sum(chosen.values()) == pytest.approx(inside, rel=0.1) and lit(page, 0) == chosen
    assert f"{sum(chosen.values())} cells" in page.text("#selection")

    verdict = page.text("#card-1 .verdict")
    assert "%" in verdict and page.one(".comparing .chart")
    page.hold_slider("Label weight w", 0).settle()
    assert likeness(on_screen(page, 1), file.places(card["poses"][0])) > 0.999
    assert likeness(on_screen(page, 1), home) < 0.99
    page.let_go()
    assert "%" not in page.text("#card-1 .verdict") and lit(page, 1) == chosen
    assert not page.all(".comparing .chart")[0].is_displayed()
    page.press("Back to")
    assert page.text("#card-1 .verdict") == verdict
    assert likeness(on_screen(page, 1), home) > 0.99999

    page.press("B cell", "#legend")
    assert list(lit(page, 0)) == ["B cell"]
    page.key(Keys.ESCAPE).choose("Colour by", "condition")
    assert {"control", "treated"} < {t["name"] for t in page.traces("plot-0", names=False)}
    assert lit(page, 0) == {}

    page.press("Compare").press("Monocyte", ".board")
    gene = page.one(".board td .link").text
    page.press(gene, ".board")
    assert page.chosen("Colour by") == gene
    assert page.traces("plot-0", names=False)[0]["name"].startswith(f"{gene} under")
    other = next(name for name in file.colourings("gene") if name != gene)
    page.one(".key-panel input").send_keys(other.lower(), Keys.ENTER)
    assert page.settle().chosen("Colour by") == other

    assert page.js("return window.hacked") is None
    assert page.js("return performance.getEntriesByType('resource').length") == 0


def test_a_shared_lesson_judges_each_picture_that_it_comes_to(reader, tmp_path):
    (tmp_path / "mine.toml").write_text(_LESSON, "utf-8")
    sv.share_lesson(tmp_path / "mine.toml", tmp_path / "lesson.html")
    page = reader.visit(tmp_path / "lesson.html")
    first, second = SharedFile(tmp_path / "lesson.html").views
    assert "Only <b>noise</b> is here." in page.text(".teaching")
    before = on_screen(page, 0)
    page.press("Show me")
    assert page.text("#card-0 .value") == "1" and np.abs(on_screen(page, 0) - before).max() > 20

    page.hold_slider("Label weight λ", 0.45).settle()
    assert not page.all(".beside .chart")[0].is_displayed()
    ActionChains(page.driver).release().perform()
    page.until(lambda: page.one(".beside .chart"), 10)
    [card] = first["explore"]["cards"]
    stop = card["slider"]["values"].index(page.settle().text("#card-0 .value"))
    [pose] = [pose for pose in card["poses"] if pose["stop"] == stop]
    assert pose["judged"]["verdict"]["words"] in page.text("#card-0 .verdict")

    assert "RBF" in page.press("Next").text("#card-0 .beneath")
    assert "Polynomial" in page.press("Show me").text("#card-0 .beneath")
    assert second["lesson"]["text"] in page.text(".teaching")
