"""Explore speaks a biologist's language, and gives its verdict on the labels once."""

import json
import re

import pytest

from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import labels, navigation, works
from sciviz_dash.web.controls import note
from sciviz_dash.web.details.tabs import titles

DIALECT = re.compile(
    r"\bclass(es)?\b|\bshares? of\b|valley|\bsplits\b|held.out|hold out|\([RS], ", re.IGNORECASE
)
_READ = {"children", "title", "aria-label", "label", "text", "ticktext", "hovertext", "name"}
DRAWERS = ("review", "clusters", "classes", "appearance", "card")


def sentences(node, read=False):
    """All the text that a user can read, tooltips and charts included."""
    if isinstance(node, dict):
        for key, part in node.items():
            yield from sentences(part, key in _READ)
    elif isinstance(node, list):
        for part in node:
            yield from sentences(part, read)
    elif isinstance(node, str) and read:
        yield node


def on_screen(user):
    user.settle()
    return [text for at in user.regions for text in sentences(json.loads(user.text(at)), True)]


def everywhere(user):
    """The text of the cards, of every detail, and of the drawers."""
    said = set(on_screen(user))
    seen = set()
    for card in user.state.cards:
        offered = titles(user.do(navigation.enlarge(card.id, None)).context)
        for detail in offered.keys() - seen:
            said.update(on_screen(user.do(navigation.enlarge(card.id, detail))))
        seen |= offered.keys()
    for drawer in DRAWERS:
        said.update(on_screen(user.do(navigation.toggle_drawer(drawer))))
    return said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "commands", "headline"),
    [
        ("blood", [], "These cell types can be told apart"),
        ("blood", [labels.find_clusters(None)], "Some of these clusters run into each other"),
        ("noise", [], "No evidence that these groups differ"),
        (
            "study",
            [labels.use_column("condition"), labels.hold_out_cells()],
            "Cannot tell whether these conditions differ",
        ),
    ],
    ids=["types", "clusters", "noise", "conditions"],
)
def test_explore_gives_one_verdict_and_speaks_no_dialect(user, example, commands, headline):
    user.do(works.open_source(Source(sample=example)))
    for command in commands:
        user.do(command)
    assert sum(headline in text for text in on_screen(user)) == 1
    said = everywhere(user)
    assert "Farther from other groups →" in said
    assert [text for text in said if DIALECT.search(text)] == []


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (
            "Skipped 2 genes that not every sample has: “A long name”, “Another long name”.",
            "Skipped 2 genes that not every sample has:",
        ),
        (
            "Specimen 1 Tube 2.fcs: Skipped the header. It is repeated twice inside the table.",
            "Specimen 1 Tube 2.fcs: Skipped the header.",
        ),
    ],
)
def test_a_folded_note_still_shows_what_was_left_out(words, shown):
    summary, rest = note(words).children
    assert (summary.children, summary.children + rest.children) == (shown, words)
