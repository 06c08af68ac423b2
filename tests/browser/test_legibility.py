"""No text is cut off or overprinted, and the plots have their room, on any common screen."""

from pathlib import Path

import pytest

from sciviz_dash.session import lessons
from sciviz_dash.session.commands import navigation, works
from tests import data

# The least that each card's drawing area has on its shorter side.
SIZES = {(1440, 900): 300, (1280, 720): 220, (1024, 768): 220}
PROJECTOR = (1024, 768)
LONG_NAMES = (
    "CD4-positive, alpha-beta memory T cell",
    "CD8-positive, alpha-beta cytotoxic T cell",
    "Plasmacytoid dendritic cell",
    "CD14-low, CD16-positive monocyte",
    "Natural killer cell (CD56 bright)",
    "Megakaryocyte-erythroid progenitor",
)
_FAULTS = Path(__file__).with_name("legibility.js").read_text("utf-8")
_PLOT_SIDES = """return [...document.querySelectorAll(".card:not(.thumbnail) .plot .nsewdrag")]
    .filter((area) => area.checkVisibility({ visibilityProperty: true }))
    .map((area) => Math.min(area.width.baseVal.value, area.height.baseVal.value))"""


def faults(page, where, sizes=SIZES):
    """At each size, beginning with the one that the window has."""
    found = []
    width = page.js("return innerWidth")
    for size in sorted(sizes, key=lambda size: size[0] != width):
        page.resize(*size).settle()
        sides = page.js(_PLOT_SIDES)
        assert sides or not page.all(".task-explore")
        small = [f"a plot is {side} px" for side in sides if side < SIZES[size]]
        found += [f"{where} at {size}: {fault}" for fault in (*page.js(_FAULTS, "#page"), *small)]
    return found


def give(page, command):
    page.js("sciviz.send(arguments[0])", command.json)
    return page.settle()


def test_the_check_sees_clipped_and_overprinted_text(page):
    assert page.js(_FAULTS, "#page") == []
    spoil = """document.querySelector("#verdict-0 .lines").style = "width: 5rem; overflow: hidden;"
        + "white-space: nowrap";
    document.querySelector("#best").style.marginTop = "-1.7rem";
    document.querySelector("#controls-0 select").style = "flex: 0 0 2rem; white-space: nowrap" """
    page.js(spoil)
    found = " ".join(page.js(_FAULTS, "#page"))
    assert "#verdict-0 is cut off" in found and "#best overprints" in found
    assert "“Curved (RBF)” in #controls-0 does not fit" in found


def faults_in_every_view(page):
    found = []
    for view in [tab.text for tab in page.all("#views button")]:
        found += faults(page.press(view, "#views"), view)
    page.press("Explore", "#views")
    return found + faults(page.press("Present"), "Present")


@pytest.mark.every_engine
def test_every_view_of_a_study(page):
    found = faults_in_every_view(page.choose("Examples", "Eight-donor study"))
    assert not found, "\n".join(found)


def test_every_view_with_long_names(page, tmp_path):
    page.upload(data.saved(data.table(300, LONG_NAMES), tmp_path / "a study of blood.csv"))
    found = faults_in_every_view(page)
    page.press("Present").all("#legend .entry")[0].click()
    found += faults(page.settle(), "A selection")
    found += faults(page.press("One large plot", "#card-3"), "One large plot")
    for topic in ("scores", "verdict", "held_out", "map", "loadings", "markers"):
        found += faults(give(page, navigation.enlarge(2, topic)), topic, [PROJECTOR])
    assert not found, "\n".join(found)


@pytest.mark.parametrize("key", lessons.load())
def test_every_lesson_step(page, key):
    steps = [works.start_lesson(key, at) for at in range(len(lessons.load()[key].steps))]
    found = []
    for number, step in enumerate(steps, 1):
        found += faults(give(page, step), f"Step {number}")
    page.resize(*PROJECTOR).press("Present")
    for number, step in enumerate(steps, 1):
        found += faults(give(page, step), f"Step {number}, presented", [PROJECTOR])
    assert not found, "\n".join(found)
