"""Gates as populations of their own, and re-embedding a single class."""

import json

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.queries import studies
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import Source
from sciviz_dash.session import study_settings
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, gating, labels, navigation, selecting, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.state import BY_DENSITY
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.web import exporting
from sciviz_dash.web.explore.plots import CardPlot
from tests import data

FAR = 99


@pytest.fixture
def tubes(user, tmp_path):
    """Six samples of three values: x is high in half, and y in a share that the condition sets."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(0, 0.3, (1200, 3)).round(3), columns=["x", "y", "z"])
    table["sample"] = np.repeat(list("abcdef"), 200)
    table["condition"] = np.repeat(["ctrl", "stim"], 600)
    table["x"] += 4 * (rng.random(1200) < 0.5)
    table["y"] += 4 * (rng.random(1200) < np.repeat([0.2, 0.7], 600))
    user.table = table
    user.upload(data.saved(table, tmp_path / "tubes.csv")).do(labels.use_column("condition"))
    return user.do(cards.set_method(0, "features"))


def chart(user):
    context = user.context
    found = context.need(picture(context.views[0]))
    return CardPlot(context, user.state.card(0), found).chart()


def filled(command, value):
    return Command(command.json.replace('{"blank":true}', json.dumps(value)))


def gate(user, name, left, bottom, right=FAR, top=FAR):
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return user.do(filled(chart(user).on_lasso, corners), labels.name_selection(name))


def cells(user):
    return pd.read_csv(user.export(exporting.export_table("cells")))


def test_a_gate_within_a_gate_follows_its_parent_and_leaves_the_conditions_alone(tubes):
    x, y, conditions = tubes.table["x"], tubes.table["y"], tubes.names
    assert tubes.state.card(0).colouring == BY_DENSITY
    gate(gate(tubes, "X", 2, -FAR).do(gating.enter_gate(1)), "Y", -FAR, 2)
    assert tubes.names == conditions and len(tubes.coordinates()) == (x > 2).sum()
    assert list(cells(tubes)["in gate Y"]) == list((x > 2) & (y > 2))

    parent = next(mark for mark in chart(tubes).marks[1:] if mark.name == "X")
    tubes.do(filled(parent.on_drag, [-2.0005, 0]))
    assert len(tubes.coordinates()) == (x > -0.0005).sum()
    expected = (x > -0.0005) & (y > 2)
    assert list(sv.read(tubes.export(exporting.export_workspace())).obs["in gate Y"]) == list(
        expected
    )
    shares = pd.read_csv(tubes.export(exporting.export_table("gates"))).query("gate == 'Y'")
    by_sample = expected[x > -0.0005].groupby(tubes.table["sample"]).mean()
    np.testing.assert_allclose(shares["share of parent"], by_sample)
    assert list(cells(tubes.do(gating.delete_gate(1)))["in gate Y"]) == list(y > 2)
    assert tubes.state.subset is None


def test_an_outline_shows_on_swapped_axes_and_goes_once_it_no_longer_fits(tubes):
    gate(tubes, "X", 2, -5, 6, 9).do(
        cards.set_parameter(0, "x", "y"), cards.set_parameter(0, "y", "x")
    )
    [outline] = chart(tubes).marks[1:]
    assert outline.positions.min(axis=0).tolist() == [-5, 2]
    tubes.do(filled(outline.on_drag, [0, -4]))
    assert list(cells(tubes)["in gate X"]) == list(tubes.table["x"] < 2)
    tubes.workspace.history.commit(tubes.state.but(recipe=Recipe(kind="flow", cofactor=150)))
    assert chart(tubes).marks[1:] == []
    assert "keeps its cells" in tubes.do(navigation.enlarge(0, "gates")).settle().text(
        "details-body"
    )


def test_a_gate_drawn_on_one_copy_of_a_split_plot_holds_in_every_sample(tubes):
    points = chart(tubes.do(selecting.set_style("split_by", "condition"))).marks[0].positions
    wanted = tubes.table["x"] > 2
    own = points[wanted & (tubes.table["condition"] == "stim")]
    gate(tubes, "X", *(own.min(axis=0) - 0.35).tolist(), *(own.max(axis=0) + 0.35).tolist())
    assert np.mean(cells(tubes)["in gate X"] == wanted) > 0.995


def test_gates_are_compared_as_shares_of_their_parents_and_can_be_the_labels(tubes):
    gate(gate(tubes, "X", 2, -FAR).do(gating.enter_gate(1)), "Y", -FAR, 2).do(
        gating.compare_gates()
    )
    context = tubes.context
    tests = context.need(studies.abundance(context.data, study_settings.question(context))).tests
    np.testing.assert_allclose(
        tests[["share_first", "share_second"]], [[0.5, 0.5], [0.2, 0.7]], atol=0.06
    )
    assert tests["p_adjusted"]["Y"] < 0.01 < tests["p_adjusted"]["X"]
    assert "Share of parent" in tubes.settle().text("tile-0")
    tubes.do(gating.use_gates_as_labels(), gating.rename_gate(2, "Both"))
    assert tubes.names.count("Both") == len(tubes.table.query("x > 2 and y > 2"))
    assert "already a gate" in tubes.attempt(gating.rename_gate(1, "Both")).notice


def test_a_lasso_on_an_embedding_spares_a_condition_but_a_whole_condition_is_renamed(tubes):
    gate(tubes.do(cards.set_method(0, "pca")), "Right", 0, -FAR)
    assert [found.name for found in tubes.state.gates] == ["Right"]
    assert set(tubes.select("stim").do(labels.name_selection("IL-2")).names) == {"ctrl", "IL-2"}


def test_one_re_embedded_class_carries_on_by_condition_and_then_gets_its_labels_back(user):
    types = user.do(works.open_source(Source(sample="study"))).names
    user.select("NK").do(data_commands.re_embed())
    assert user.state.labels.name == "condition" and "labelled by “condition”" in user.notice
    assert user.do(data_commands.use_all_cells()).names == types
    user.select("NK").do(data_commands.re_embed(), labels.find_clusters(None))
    assert {"T cell", "Sub-cluster 1"} <= set(user.do(data_commands.use_all_cells()).names)


def test_with_no_condition_it_carries_on_by_new_clusters(counts):
    counts.select("T").do(data_commands.re_embed())
    assert "clustered afresh" in counts.notice and len(set(counts.y)) > 1
    assert all(np.isfinite(counts.coordinates(card)).all() for card in range(4))
