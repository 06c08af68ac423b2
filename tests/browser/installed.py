"""Look at an installed server in a browser; `scripts/check-install` runs this with its address."""

import sys
from tempfile import gettempdir

from tests.browser.page import Page

page = Page(gettempdir())
try:
    page.visit(sys.argv[1])
    assert [len(page.points(card)) for card in range(4)] == [700] * 4
    assert page.one("#page").value_of_css_property("display") == "grid"
    assert len(page.choose("Examples", "Cycling cells").points(0)) == 1000
    assert "What am I looking at?" in page.press("Lessons").text(".drawer")
    assert page.errors() == []
    print("The installed app serves its styles, samples and lessons.")
finally:
    page.driver.quit()
