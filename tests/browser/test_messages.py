"""Messages have room of their own."""

import pytest

from sciviz_dash.session.commands import navigation

# The next reply clears this, so it goes in one script with what looks at it.
_LOSE_CONNECTION = "document.getElementById('connection').textContent = 'It is lost.';"
# Names each control whose visible part lies beneath a message.
_COVERED = """const messages = [...document.querySelectorAll(".toast, #connection:not(:empty)")];
const boxes = messages.map((message) => message.getBoundingClientRect());
const points = boxes.flatMap(({ left, top, width, height }) =>
  Array.from({ length: width / 8 }, (_, at) =>
    [0.1, 0.5, 0.9].map((down) => [left + 8 * at + 4, top + down * height])).flat());
const beneath = new Set(points.flatMap((point) => document.elementsFromPoint(...point)));
return [...beneath]
  .filter((part) => part.matches("button, select, input, .dash-graph") && !part.closest(".toasts"))
  .map((control) => control.ariaLabel ?? control.textContent)"""
_IN_SIGHT = """return [...document.querySelectorAll(".toast, #connection")].every((message) =>
  message.offsetHeight > 0 && message.getBoundingClientRect().bottom <= innerHeight + 1)"""


@pytest.mark.parametrize("size", [(1024, 768), (1440, 900)])
def test_messages_cover_no_control(page, size):
    page.resize(*size).settle()
    for opening in (None, "Export", "Cell types"):
        if opening:
            page.press(opening, "header")
        page.js("sciviz.send(arguments[0])", navigation.announce("error", "Too long. " * 40).json)
        assert page.settle().all(".toast") and page.js(_LOSE_CONNECTION + _IN_SIGHT)
        assert page.js(_LOSE_CONNECTION + _COVERED) == []
    page.js("document.querySelector('.toasts').style = 'position: fixed; inset: 0 0 auto'")
    assert "Explore" in page.js(_COVERED)
