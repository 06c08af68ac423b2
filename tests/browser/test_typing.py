"""What is typed reaches the work unchanged, however the page is redrawn meanwhile."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.steps.arcsinh import from_entries
from tests import data
from tests.browser.tabs import other_tab

# Once the reply to an order is being drawn, each frame and each task gets a key of its own.
_TYPE_THROUGH_REDRAW = """const [text, done] = arguments;
const keys = [...text];
const setProps = dash_clientside.set_props;
function press() {
  document.execCommand("insertText", false, keys.shift());
  if (keys.length) (keys.length % 2 ? setTimeout : requestAnimationFrame)(press);
  else done();
}
dash_clientside.set_props = (id, props) => {
  setProps(id, props);
  if (id !== "drawer") return;
  dash_clientside.set_props = setProps;
  press();
};"""


def open_review(page, folder):
    return page.drop(data.blood_tubes(folder, 1)[0]).press("Review and change")


@pytest.mark.every_engine
def test_cofactors_typed_one_after_another_all_arrive(page, served, tmp_path):
    tab = other_tab(open_review(page, tmp_path), served)
    channels = list(from_entries(tab.state.recipe.cofactors))
    rng = np.random.default_rng(0)
    for _ in range(3):
        typed = dict(zip(channels, rng.integers(100, 999, len(channels)).tolist(), strict=True))
        page.input(channels[0], ".drawer").send_keys(Keys.CONTROL, "a")
        chain = ActionChains(page.driver, duration=0)
        for key in "".join(f"{cofactor}{Keys.TAB}" for cofactor in typed.values()):
            chain.send_keys(key).pause(rng.uniform(0.02, 0.12))
        chain.perform()
        page.settle()
        assert from_entries(tab.state.recipe.cofactors) == typed


def test_keys_that_land_in_the_middle_of_a_redraw_are_kept(page, served, tmp_path):
    tab = other_tab(open_review(page, tmp_path), served)
    for round_number in range(4):
        page.input("CD4", ".drawer").send_keys(Keys.CONTROL, "a")
        order = data_commands.set_cofactor("CD3", str(200 + round_number))
        typed = f"315,2{round_number + 1}"
        script = f"sciviz.send({order.json!r}); {_TYPE_THROUGH_REDRAW}"
        page.driver.execute_async_script(script, typed)
        page.settle().key(Keys.ENTER)
        assert from_entries(tab.state.recipe.cofactors)["CD4"] == float(typed.replace(",", "."))


def test_a_box_that_is_corrected_under_the_keyboard_stays_selected(page):
    page.input("Label weight w, typed").send_keys(Keys.CONTROL, "a")
    page.go_offline()
    chain = ActionChains(page.driver).send_keys("0,50", Keys.TAB)
    chain.key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
    box = page.go_offline(False).settle().input("Label weight w, typed")
    assert box.get_attribute("value") == "0.5"
    box = page.key("0.3" + Keys.ENTER).input("Label weight w, typed")
    assert box.get_attribute("value") == "0.3"


def test_unsent_text_outlasts_a_redraw_after_the_keyboard_has_left(page, tmp_path):
    open_review(page, tmp_path).input("Use only these").send_keys("CD3, CD")
    page.press("CD19", ".ticks")
    assert page.input("Use only these").get_attribute("value") == "CD3, CD"


def test_the_user_is_told_if_a_box_goes_while_they_type_in_it(page, served, tmp_path):
    open_review(page, tmp_path).input("CD4", ".drawer").send_keys(
        Keys.CONTROL, "a", Keys.NULL, "31"
    )
    other_tab(page, served).do(data_commands.set_step("cofactor", "150"))
    page.until(lambda: "“31” was not entered" in page.text(".toasts"), 20)
