"""Controls that engines lay out differently, or that need what older browsers lack."""

import numpy as np
import pytest

pytestmark = pytest.mark.every_engine

ACCENT = (0x24, 0x57, 0xC5)
_ROOM_TO_SPARE = """const [control] = arguments;
const style = getComputedStyle(control);
const pen = document.createElement("canvas").getContext("2d");
pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
const room = control.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
return room - pen.measureText(control.selectedOptions?.[0].text ?? control.value).width"""


def handle_heights(page):
    """How far up its track each ζ slider's handle is drawn, from 0 to 1."""
    screen = np.array(page.picture().convert("RGB"))
    heights = []
    for track in page.all(".upright .track"):
        x, y, width, height = (round(track.rect[side]) for side in ("x", "y", "width", "height"))
        column = screen[y : y + height, x + width // 2].astype(int)
        rows = np.flatnonzero(np.abs(column - ACCENT).max(axis=1) < 20)
        heights.append(1 - rows.mean() / height)
    return np.array(heights)


def test_upright_sliders_show_their_weights_and_follow_the_pointer(page):
    weights = 1 / np.arange(1, 9)
    np.testing.assert_allclose(handle_heights(page), weights, atol=0.12)
    before = page.points(3)
    page.hold_slider("ζ 8", 0.9, "#card-3")
    page.until(lambda: np.abs(page.points(3) - before).max() > 1e-3, 60)
    assert page.let_go().chosen("Scale weights ζ, presets") == "Custom"
    np.testing.assert_allclose(handle_heights(page), [*weights[:-1], 0.9], atol=0.12)


def test_a_sliders_value_and_a_cards_menu_are_as_wide_as_their_text(page):
    for value in ("0.9", "0.125"):
        box = page.type("Label weight λ, typed", value).input("Label weight λ, typed")
        assert box.get_attribute("value") == value
        assert -1 <= page.js(_ROOM_TO_SPARE, box) < 10
    for method in ("PCA", "Two features"):
        menu = page.choose("Method of card 1", method).one("#head-0 select")
        assert -1 <= page.js(_ROOM_TO_SPARE, menu) < 10


def test_the_side_panel_waits_behind_a_button_where_there_is_no_room_for_it(page):
    def opens_and_closes():
        [panel] = page.all(".sidebar")
        assert not panel.is_displayed()
        page.press("Data", "header")
        assert panel.is_displayed() and panel.size["width"] > 180
        page.press("Data", "header")
        assert not panel.is_displayed()

    page.resize(1024, 768).settle()
    opens_and_closes()
    page.resize(1440, 900).press("Present")
    opens_and_closes()
