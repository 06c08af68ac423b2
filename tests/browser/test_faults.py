"""Impatient hands, bad networks and second tabs."""

import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys

from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import works
from tests import data
from tests.browser.tabs import other_tab
from tests.server import server

FIVE = [f"Cluster {number}" for number in range(1, 6)]


def classes(page):
    """The cells of each class."""
    return {trace["name"]: set(trace["text"]) for trace in page.traces("plot-3")}


def retype(page, box, text):
    chain = ActionChains(page.driver, duration=0).click(box)
    chain.key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).send_keys(text).perform()


def undo_key(page):
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    return page.settle()


def test_renaming_straight_after_a_merge_names_the_class_that_was_clicked(page, tmp_path):
    page.upload(data.saved(data.table(classes=FIVE), tmp_path / "five.csv")).press("Edit labels")
    before = classes(page)
    retype(page, page.input("Rename Cluster 2"), "Cluster 1")
    retype(page, page.input("Rename Cluster 4"), "B ")
    page.until(lambda: "Cluster 2" not in page.text("#legend"), 20)
    page.key("cells").key(Keys.ENTER)
    assert classes(page) == {
        "Cluster 1": before["Cluster 1"] | before["Cluster 2"],
        "Cluster 3": before["Cluster 3"],
        "B cells": before["Cluster 4"],
        "Cluster 5": before["Cluster 5"],
    }
    boxes = [box.get_attribute("value") for box in page.all(".class-row input")]
    assert boxes == ["Cluster 1", "Cluster 3", "B cells", "Cluster 5"]
    assert classes(undo_key(page))["Cluster 4"] == before["Cluster 4"]

    retype(page, page.input("Rename Cluster 3"), "Mistake")
    page.key(Keys.ESCAPE)
    assert page.input("Rename Cluster 3").get_attribute("value") == "Cluster 3"
    assert "Mistake" not in classes(page.key(Keys.ESCAPE)) and not page.all(".drawer")


@pytest.mark.parametrize("reload", [False, True])
def test_actions_made_offline_are_done_once_and_in_order(page, reload):
    before = classes(page)
    page.press("B cell", "#legend").go_offline()
    page.button("NK", "#legend").click()
    page.input("Name the selection").send_keys("Mine", Keys.ENTER)
    page.until(lambda: "Your last 2 actions are waiting" in page.text("#connection"), 10)
    page.go_offline(False)
    if reload:
        page.visit(page.driver.current_url)
    page.until(lambda: not page.text("#connection"), 5)
    assert classes(page.settle())["Mine"] == before["NK"]
    assert classes(undo_key(page)) == before and page.lit(0) == before["NK"]


def test_a_blip_during_a_drag_does_not_freeze_the_slider(page):
    before = page.points(1)
    page.go_offline().hold_slider("Label weight w", 0.1)
    page.until(lambda: "is lost" in page.text("#connection"), 10)
    page.go_offline(False).until(lambda: abs(page.points(1) - before).max() > 0.01, 10)
    assert float(page.let_go().input("Label weight w, typed").get_attribute("value")) < 0.2


def test_cleared_cookies_are_explained(browser, dashboard):
    page = browser.visit(dashboard.url)
    page.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
    page.button("NK", "#legend").click()
    page.until(lambda: "cookie is gone" in page.text("#connection"), 10)
    assert "not done" in page.text("#connection") and page.button("Reload", "#connection")


def test_a_changed_token_is_explained(browser, tmp_path):
    options = ("--host", "127.0.0.2", "--storage", tmp_path / "kept")
    with server("--port", 0, *options) as (_, url):
        page = browser.visit(url)
    with server("--port", url.split("/")[2].split(":")[1], *options):
        page.until(lambda: "Open the whole link" in page.text("#connection"), 20)


def test_each_tab_keeps_its_own_screen_and_downloads(page, dashboard, tmp_path):
    first = page.driver.current_window_handle
    page.press("Export")
    watch = """window.fetched = []; HTMLAnchorElement.prototype.click = function () {
        fetched.push(this.href) }"""
    page.js(watch)
    page.driver.switch_to.new_window("tab")
    page.resize(1440, 900)
    assert not page.visit(dashboard.url).all(".drawer")
    page.press("Export")
    for words in ("Loadings", "Scores", "Python script"):
        page.button(words, ".drawer").click()
    page.settle().until(lambda: len(list(page.downloads.glob("Blood*[!d]"))) == 3, 20)
    page.press("Close").choose("Examples", "Branching tree")

    page.driver.switch_to.window(first)
    page.until(lambda: "Branching tree" in page.text("#summary"), 10)
    assert page.js("return fetched") == [] and page.all(".drawer")


def test_a_drag_in_a_tab_that_shows_other_data_catches_up(page, served):
    tab = other_tab(page, served)
    page.hold_slider("Graph weight γ", 0.9)
    tab.do(works.open_source(Source(sample="tree")))
    ActionChains(page.driver, duration=0).move_by_offset(-20, 0).perform()
    page.until(lambda: "Branching tree" in page.text("#summary"), 10)
    assert "was not done" in page.let_go().text(".toast.error")


def test_ticks_and_values_entered_without_waiting_all_count(page, tmp_path):
    page.upload(data.saved(data.table(3000), tmp_path / "panel.csv")).press("Review and change")
    for name in ("CD4", "CD5", "CD6", "CD5"):
        page.until(lambda: page.button(name, ".drawer .ticks").click() or True)  # noqa: B023
    page.until(lambda: retype(page, page.input("Principal components"), "3\n") or True)
    assert "without CD4, CD6" in page.settle().text("#features")
    assert "3 principal components" in page.text("#features")
    ticked = [tick.get_attribute("aria-checked") for tick in page.all(".drawer .ticks button")]
    assert ticked == ["true", "true", "true", "false", "true", "false"]


def test_a_lesson_leaves_the_users_file_alone_and_survives_a_reload(page, dashboard, tmp_path):
    page.upload(data.saved(data.table(), tmp_path / "mine.csv"))
    page.press("B", "#legend").type("Name the selection", "Before")
    page.press("Lessons").press("Can beautiful clusters")
    assert not page.button("Undo").is_enabled()
    assert "1 of 3" in undo_key(page).visit(dashboard.url).text("#lesson")
    page.press("Save").press("Open", ".stored")
    page.press("NK", "#legend").type("Name the selection", "After")
    assert set(classes(page.visit(dashboard.url))) == {"Before", "After", "T"}
    assert not page.text("#lesson")


def test_a_shuffled_label_table_is_joined_by_its_numbers(page, tmp_path):
    frame = data.table(60).assign(cell_id=range(1, 61))
    table = frame[["cell_id", "label"]].rename(columns={"cell_id": "Sample"})
    page.drop(
        data.saved(frame.drop(columns="label"), tmp_path / "values.csv"),
        data.saved(table.sample(frac=1, random_state=0), tmp_path / "labels.csv"),
    )
    assert classes(page)["B"] == {str(number) for number in range(1, 61, 3)}
    page.press("More files")
    page.upload(
        data.saved(pd.DataFrame({"kind": ["x", "y"] * 30}), tmp_path / "k.csv"), into="Label table"
    )
    assert "B" in classes(page) and set(classes(page.press("Join: position"))) == {"x", "y"}


def test_the_class_map_names_every_class_and_keeps_them_apart(page):
    page.choose("Examples", "Nine Gaussians").press("tPCA", "#methods")
    page.choose("More details", "Distance map")
    script = """return [...document.querySelectorAll(arguments[0])].map((part) => {
        const { x, y, width, height } = part.getBoundingClientRect();
        return [x + width / 2, y + height / 2, width / 2, height / 2] })"""
    for button in ("All cards", "Enlarge"):
        assert len(page.annotations("details-plot")) == 9
        assert "true to within" in page.text("#details-tools")
        discs = page.js(script, "#details-plot .point")
        for at, (x, y, radius, _) in enumerate(discs):
            assert all(
                (x - u) ** 2 + (y - v) ** 2 > max(radius, r) ** 2 for u, v, r, _ in discs[:at]
            )
        page.press(button, "#card-0")


def test_boxes_show_what_was_accepted_while_the_user_moves_from_one_to_the_next(page):
    def shown(name):
        return page.input(name).get_attribute("value")

    retype(page, page.input("Label weight w, typed"), "0.2")
    retype(page, page.input("Near focus d, typed"), "3")
    assert page.settle() and shown("Label weight w, typed") == "0.2"
    assert shown("Near focus d, typed") == "3" and shown("Label weight w") == "20"

    before = classes(page.press("Edit labels"))
    retype(page, page.input("Rename B cell"), "Wrong")
    page.input("Rename NK").click()
    assert page.settle() and shown("Rename Wrong") == "Wrong"
    retype(page, page.input("Rename Wrong"), "B cell" + Keys.TAB + Keys.TAB)
    assert classes(page.settle()) == before

    # The row goes, and the keyboard stays with the control that it had moved on to.
    retype(page, page.input("Rename B cell"), "T cell" + 4 * Keys.TAB)
    assert len(page.settle().all(".class-row")) == 4
    page.key(2 * Keys.TAB).key("Killer").key(Keys.ENTER)
    assert classes(page)["Killer"] == before["NK"]


def test_every_key_of_a_name_arrives_while_rows_are_redrawn(page, tmp_path):
    page.upload(data.saved(data.table(classes=FIVE), tmp_path / "five.csv")).press("Edit labels")
    name = "a long name typed at speed through a redraw"
    retype(page, page.input("Rename Cluster 2"), "Cluster 1")
    retype(page, page.input("Rename Cluster 5"), name[0])
    chain = ActionChains(page.driver, duration=0)
    for letter in name[1:]:
        chain.send_keys(letter).pause(0.01)
    chain.perform()
    assert set(classes(page.key(Keys.ENTER))) == {"Cluster 1", "Cluster 3", "Cluster 4", name}


def test_a_half_typed_name_does_not_go_to_another_tabs_selection(page, dashboard):
    first = page.driver.current_window_handle
    page.press("Progenitor", "#legend").input("Name the selection").send_keys("Ste")
    page.driver.switch_to.new_window("tab")
    page.resize(1440, 900)
    page.visit(dashboard.url).press("NK", "#legend")
    page.driver.switch_to.window(first)
    page.until(lambda: page.text("#selection .total") == "31 cells", 10)
    page.input("Name the selection").send_keys("m", Keys.ENTER)
    assert "Another tab" in page.settle().text(".toast.error") and "Stem" not in classes(page)
    assert page.input("Name the selection").get_attribute("value") == "Stem"
    page.press("Clear").press("B cell", "#legend")
    assert page.input("Name the selection").get_attribute("value") == ""


def test_play_stops_at_a_second_press_and_quick_clicks_turn_a_lesson(page):
    page.button("Play Label weight λ").click()
    page.until(lambda: page.all("[data-moving]"), 20)
    page.button("Play Label weight λ").click()
    page.until(lambda: not page.all("[data-moving]"), 3)
    assert page.settle().input("Label weight λ, typed").get_attribute("value") == "0.9"
    page.press("Lessons").press("Can beautiful clusters")
    ActionChains(page.driver, duration=0).double_click(page.button("Next")).perform()
    assert "3 of 3" in page.settle().text("#lesson")
