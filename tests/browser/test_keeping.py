import signal
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

from tests import data
from tests.browser.page import ECONOMIES, Page
from tests.server import server


@pytest.fixture
def other_browser(tmp_path):
    page = Page(tmp_path, *ECONOMIES)
    yield page
    page.driver.quit()


def test_work_survives_a_reload_and_a_killed_server(browser, tmp_path):
    with server("--port", 0, "--storage", tmp_path / "kept") as (process, url):
        page = browser.visit(url).upload(data.saved(data.table(), tmp_path / "panel.csv"))
        page.press("B", "#legend").type("Name the selection", "Mine").type(
            "Label weight w, typed", 0.3
        )
        page.press("NK", "#legend")
        picture, lit = page.points(1), page.lit(1)
        np.testing.assert_array_equal(page.visit(url).points(1), picture)
        assert page.lit(1) == lit and len(lit) == 50
        process.send_signal(signal.SIGKILL)
        page.until(lambda: "connection to the server is lost" in page.text("#connection"), 30)
    with server("--port", url.rstrip("/").rsplit(":", 1)[1], "--storage", tmp_path / "kept"):
        page.until(lambda: not page.text("#connection"), 60)
        assert "Your work on panel is back as you left it" in page.settle().text(".toast")
        np.testing.assert_allclose(page.visit(url).points(1), picture, atol=1e-5)
        assert "Mine" in page.text("#legend")
        page.press("Save").button("Delete").click()
        page.driver.switch_to.alert.accept()
        assert "Nothing yet" in page.settle().text(".drawer")
        assert not list((tmp_path / "kept").rglob("panel.csv"))


def test_browsers_are_apart_until_one_opens_the_others_workspace(
    page, other_browser, dashboard, tmp_path
):
    page.upload(data.saved(data.table(), tmp_path / "private.csv")).type("Group gap C, typed", 2)
    other = other_browser.visit(dashboard.url).press("Save")
    assert "Blood cells" in other.text("#summary") and "private" not in other.text("body")
    other.upload(page.press("Save").download("Save as a file"))
    for card in range(4):
        np.testing.assert_array_equal(other.points(card), page.points(card))

    page.choose("Examples", "Branching tree").type("Label weight λ, typed", 0.001).press("Export")
    allowed = {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    page.driver.execute_cdp_cmd("Browser.grantPermissions", allowed)
    page.press("Copy a link").until(lambda: "The link is copied" in page.text(".toast"), 20)
    link = page.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])")
    other.driver.get("about:blank")
    np.testing.assert_array_equal(other.visit(link).points(0), page.points(0))


def test_two_tabs_follow_each_other(page, dashboard):
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.resize(1440, 900)
    picture = page.visit(dashboard.url).type("Label weight w, typed", 0.1).points(1)
    page.driver.close()
    page.driver.switch_to.window(first)
    page.type("Label weight λ, typed", 0.5)
    np.testing.assert_array_equal(page.points(1), picture)


def test_another_page_in_the_same_browser_cannot_reach_the_app(browser, dashboard, served):
    page = browser.visit(dashboard.url)
    page.driver.get(dashboard.url.replace("127.0.0.1", "localhost") + "assets/icon.svg")
    script = """const [url, done] = arguments;
        fetch(url, { method: "POST", body: "x", mode: "no-cors", credentials: "include" })
          .finally(() => done())"""
    page.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
    page.driver.refresh()
    page.driver.execute_async_script(
        script, f"{dashboard.url}upload?batch=1&name=x&size=1&offset=0"
    )
    assert any("upload" in error and "403" in error for error in page.errors())
    assert not list(served.options.folder.rglob("x"))


def test_a_full_disk_leaves_the_app_working(page, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    before = page.points(1)
    monkeypatch.setattr("os.fsync", full)
    monkeypatch.setattr("shutil.copyfileobj", full)
    page.type("Label weight w, typed", 0.1)
    assert "not saved" in page.text(".toast.error") and np.abs(page.points(1) - before).max() > 0.01
    page.upload(data.saved(data.table(), tmp_path / "panel.csv"))
    assert "No space left on device" in page.text(".toast.error")
    monkeypatch.undo()
    assert "150 cells" in page.upload(tmp_path / "panel.csv").text("#summary")


def test_a_dropped_upload_leaves_the_app_working(browser, dashboard, tmp_path):
    page, path = browser.visit(dashboard.url), data.saved(data.table(), tmp_path / "panel.csv")
    page.driver.execute_cdp_cmd("Network.enable", {})
    page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/upload?*"]})
    assert "upload of panel.csv was interrupted" in page.upload(path).text(".toast.error")
    assert len(page.points(0)) == 700
    page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    assert len(page.upload(path).points(0)) == 150


def test_axe_finds_nothing_serious(page):
    package = distribution("axe-playwright-python")
    page.js(Path(package.locate_file("axe_playwright_python/axe.min.js")).read_text("utf-8"))

    def serious():
        script = "axe.run().then((results) => arguments[0](results.violations))"
        found = page.driver.execute_async_script(script)
        return [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ]

    assert serious() == []
    page.press("B cell", "#legend").press("Markers", "#selection")
    assert serious() == []
    for drawer in (
        "Review and change",
        "More files",
        "Find clusters",
        "Edit labels",
        "Appearance",
    ):
        page.press(drawer)
        assert page.driver.switch_to.active_element.get_attribute("role") == "dialog"
        assert serious() == [], drawer
        page.press("Close")
    for drawer in ("More settings", "Export", "Save", "Lessons"):
        page.press(drawer)
        assert serious() == [], drawer
    page.press("What am I looking at?")
    assert serious() == []
    page.use_theme("dark").press("Next").press("Next")
    assert serious() == []
