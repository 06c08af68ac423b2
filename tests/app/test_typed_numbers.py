"""A number means the same in every box, whichever decimal mark it was typed with."""

import pytest

from sciviz_dash.errors import UserError
from sciviz_dash.session.commands import cards, figure, selecting
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.steps.arcsinh import from_entries
from sciviz_dash.typed_numbers import parse_number


@pytest.mark.parametrize(
    ("typed", "about", "meant"),
    [
        ("7,5", {}, 7.5),
        (" 7.5 ", {}, 7.5),
        (",5", {}, 0.5),
        ("−2,25", {}, -2.25),
        ("1,5E3", {}, 1500),
        ("0,125", {}, 0.125),
        ("1234,567", {}, 1234.567),
        ("1.500", {}, 1.5),
        ("1\N{NARROW NO-BREAK SPACE}500", {}, 1500),
        ("1'500", {}, 1500),
        ("1,500.25", {}, 1500.25),
        ("1.500,25", {}, 1500.25),
        ("1,000,000", {}, 1e6),
        ("1,500", {"whole": True}, 1500),
        ("2.000", {"whole": True}, 2000),
        ("7,5", {"whole": True}, 7.5),
        ("1,500", {"most": 100}, 1.5),
        ("1,500", {"least": 50}, 1500),
        *((text, {}, None) for text in ("", "many", "nan", "inf", "1,2,3", "1,500,25", "7 5")),
    ],
)
def test_a_typed_number_is_read_as_it_was_meant(typed, about, meant):
    assert parse_number(typed, **about) == meant


def test_a_number_that_could_mean_two_things_is_asked_about():
    with pytest.raises(UserError, match=r"could mean 1\.5 or 1500"):
        parse_number("1,500")


def test_every_kind_of_box_takes_a_decimal_comma(counts):
    state = counts.do(
        data_commands.set_step("max_mito", "7,5"),
        data_commands.set_step("n_genes", "1,000"),
        figure.set_sheet("font", "7,5"),
        selecting.set_style("size", "1,500"),
        cards.set_card(0, "seed", "1,234,567"),
        cards.set_parameter(0, "lam", "0,25"),
    ).state
    assert (state.recipe.max_mito, state.recipe.n_genes) == (7.5, 1000)
    assert (state.sheet.font, state.style.size) == (7.5, 1.5)
    assert (state.cards[0].seed, state.cards[0].values["lam"]) == (1234567, 0.25)
    assert from_entries(["CD3=7,5"]) == {"CD3": 7.5}

    assert "could mean" in counts.attempt(data_commands.set_step("min_counts", "1,500")).notice
    assert counts.state == state
