"""Gates as populations of their own, and re-embedding a single class."""

import json

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import BY_DENSITY
from sciviz_dash.dataset import polygons
from sciviz_dash.exhibits.gates import shares_of_parents
from sciviz_dash.exports import exporting
from sciviz_dash.queries import studies
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, gating, labels, navigation, selecting, study, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.web.explore.plots import card_chart
from tests import data
from tests.study_walk import filled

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
    return card_chart(context, user.state.card(0), found)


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
    tubes.do(gating.delete_gate(1))
    assert (tubes.state.gates, tubes.state.subset) == ((), None)
    assert "deleted with what lay within it: “Y”" in tubes.notice
    assert list(cells(tubes.do(works.undo()))["in gate Y"]) == list(expected)


def test_an_outline_shows_on_swapped_axes_and_goes_once_it_no_longer_fits(tubes):
    gate(tubes, "X", 2, -5, 6, 9).do(
        cards.set_parameter(0, "x", "y"), cards.set_parameter(0, "y", "x")
    )
    outline, _ = chart(tubes).marks[1:]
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
    assert "% of parent gate" in tubes.settle().text("tile-0")
    tubes.do(gating.use_gates_as_labels(), gating.rename_gate(2, "Both"))
    assert tubes.names.count("Both") == len(tubes.table.query("x > 2 and y > 2"))
    gate(tubes, "Z", 0, 0)
    assert "already a gate" in tubes.attempt(gating.rename_gate(3, "X")).notice


def test_a_lasso_on_an_embedding_spares_a_condition_but_a_whole_condition_is_renamed(tubes):
    gate(tubes.do(cards.set_method(0, "pca")), "Right", 0, -FAR)
    assert [found.name for found in tubes.state.gates] == ["Right"]
    assert set(tubes.select("stim").do(labels.name_selection("IL-2")).names) == {"ctrl", "IL-2"}


def test_one_name_makes_a_gate_of_its_own_in_each_parent(tubes):
    x, y = tubes.table["x"], tubes.table["y"]
    gate(gate(tubes, "High", 2, -FAR), "Low", -FAR, -FAR, right=2)
    for parent in (1, 2):
        gate(tubes.do(gating.enter_gate(parent)), "Y+", -FAR, 2)
    table = cells(tubes.do(gating.compare_gates()))
    assert list(table["in gate High / Y+"]) == list((x > 2) & (y > 2))
    assert list(table["in gate Low / Y+"]) == list((x < 2) & (y > 2))
    question = study_settings.question(tubes.context)
    assert (
        "Low / Y+" in tubes.context.need(studies.abundance(tubes.state.data, question)).tests.index
    )

    gate(tubes.do(gating.enter_gate(2)), "Y+", -FAR, 4)
    assert "drawn afresh" in tubes.notice and len(tubes.state.gates) == 4


def test_as_labels_the_rest_of_a_parent_and_each_overlap_are_classes(tubes):
    x, y = tubes.table["x"] > 2, tubes.table["y"] > 2
    gate(tubes, "X", 2, -FAR).do(gating.use_gates_as_labels())
    assert tubes.names == list(np.where(x, "X", "Other cells"))

    gate(tubes.do(labels.use_column("condition")), "Y", -FAR, 2).do(gating.use_gates_as_labels())
    expected = np.select([x & y, x, y], ["X & Y", "X", "Y"], "nan")
    assert list(map(str, tubes.names)) == list(expected)
    assert f"overlap in {(x & y).sum()} cells" in tubes.notice

    tubes.do(gating.delete_gate(2), labels.use_column("condition"), gating.enter_gate(1))
    gate(tubes, "Y", -FAR, 2).do(gating.enter_gate(None), gating.use_gates_as_labels())
    assert list(map(str, tubes.names)) == list(np.select([x & y, x], ["Y", "X (rest)"], "nan"))


@pytest.mark.parametrize("how", ["re-embedded", "hidden"])
def test_a_gate_holds_only_cells_that_were_on_screen_and_is_a_share_of_them(tubes, how):
    shown, high = tubes.table["condition"] == "stim", tubes.table["y"] > 2
    if how == "hidden":
        tubes.do(labels.show_class(tubes.class_id("ctrl"), False))
    else:
        tubes.select("stim").do(data_commands.re_embed())
    gate(tubes, "Y", -FAR, 2)
    assert "became the gate “stim”" in tubes.notice
    outline = next(mark for mark in chart(tubes).marks[1:] if mark.name == "Y")
    gate(tubes.do(filled(outline.on_drag, [0, 0.01])), "X", 2, -FAR)
    assert [own.parent for own in tubes.state.gates] == [None, 1, 1]
    tubes.do(data_commands.use_all_cells(), labels.show_all_classes())
    assert list(cells(tubes)["in gate Y"]) == list(shown & high)
    assert shares_of_parents(tubes.context)[2] == pytest.approx(high[shown].mean())


def test_a_lasso_from_before_other_cells_were_shown_does_not_take_them_in(tubes):
    tubes.do(labels.show_class(tubes.class_id("ctrl"), False))
    tubes.do(filled(chart(tubes).on_lasso, [(-FAR, 2), (FAR, 2), (FAR, FAR), (-FAR, FAR)]))
    tubes.do(labels.show_all_classes()).do(labels.name_selection("Y"))
    assert cells(tubes)["in gate Y"].sum() == len(
        tubes.table.query("y > 2 and condition == 'stim'")
    )


@pytest.fixture
def filtered(counts):
    """Half of the cells are under the limit, and the first card plots a marker of B cells."""
    limit = np.median(counts.adata.X.sum(axis=1).A1)
    counts.do(study.set_limit("min_counts", f"{limit:.0f}"), cards.set_method(0, "features"))
    return counts.do(cards.set_parameter(0, "x", "MS4A1"), cards.set_parameter(0, "y", "GENE1"))


@pytest.mark.parametrize("recorded", [True, False], ids=["new", "from format 2"])
def test_cells_that_a_looser_filter_lets_in_go_through_the_gates(filtered, recorded):
    values = filtered.adata.X.toarray()
    high = np.log1p(1e4 * values[:, 0] / values.sum(axis=1)) > 4.5
    gate(filtered, "B", 4.5, -FAR).do(gating.use_gates_as_labels())
    if not recorded:
        filtered.workspace.history.state = filtered.state.but(
            gates=[filtered.state.gates[0].but(unseen=None)]
        )
    filtered.do(labels.use_column(None), gating.enter_gate(1), study.set_limit("min_counts", ""))
    assert list(filtered.features.rows) == list(np.flatnonzero(high))
    assert shares_of_parents(filtered.context)[1] == pytest.approx(high.mean())
    assert filtered.do(labels.use_own_labels("Gates")).names.count("B") == high.sum()
    assert chart(filtered).marks[1].name == "B"


def test_a_gate_that_cannot_sort_new_cells_keeps_its_share_and_says_so(filtered):
    share = shares_of_parents(gate(filtered, "B", 4.5, -FAR).context)[1]
    assert "no longer fit" in filtered.do(data_commands.set_step("log", False)).notice
    assert "leave those cells out" in filtered.do(study.set_limit("min_counts", "")).notice
    assert shares_of_parents(filtered.context)[1] == share
    filtered.do(data_commands.set_step("log", True))
    assert cells(filtered)["in gate B"].sum() == (filtered.features.values_of("MS4A1") > 4.5).sum()


def test_a_gate_that_holds_all_of_its_parent_can_be_left_and_given_siblings(tubes):
    def pressed():
        """The command of the entry in the tree that is lit."""
        entries = json.loads(tubes.settle().text("legend"))[1]["props"]["children"]
        [lit] = [e["props"] for e in entries if e["props"].get("aria-pressed") == "true"]
        return Command(lit["data-command"])

    gate(gate(tubes, "X", 2, -FAR).do(gating.enter_gate(1)), "All", -FAR, -FAR)
    assert [own.parent for own in gate(tubes, "Y", -FAR, 2).state.gates] == [None, 1, 1]
    tubes.do(gating.enter_gate(2)).do(pressed()).do(pressed())
    assert tubes.state.subset is None


@pytest.mark.parametrize("axes", ["xy", "yx"])
def test_dragging_a_corner_reshapes_the_gate(tubes, axes):
    x, y = tubes.table["x"], tubes.table["y"]
    gate(tubes, "Low", -2, -2, 2, 2)
    tubes.do(cards.set_parameter(0, "x", axes[0]), cards.set_parameter(0, "y", axes[1]))
    for corner in ([-2, 2], [2, 2]):
        handles = chart(tubes).marks[2]
        number = handles.positions.tolist().index(corner if axes == "xy" else corner[::-1])
        tubes.do(filled(handles.on_drag, [number, *([0, 2.0005] if axes == "xy" else [2.0005, 0])]))
    assert list(cells(tubes)["in gate Low"]) == list((x < 2) & (y < 4.0005))


def test_a_shaky_lasso_has_few_handles_and_its_edges_follow_one():
    steps = np.linspace(0, 1, 30, endpoint=False)[:, None]
    box = np.array([(0, 0), (1000, 0), (1000, 1), (0, 1)])
    lasso = np.vstack([a + steps * (b - a) for a, b in zip(box, np.roll(box, -1, 0), strict=True)])
    lasso += np.random.default_rng(0).normal(0, 0.002, lasso.shape) * (1000, 1)
    handles = polygons.main_corners(lasso)
    assert handles == [0, 30, 60, 90]
    risen = (polygons.pulled(lasso, handles, 0, (0, -1)) - lasso)[:, 1]
    np.testing.assert_allclose(risen[[0, 15, 105]], [-1, -0.5, -0.5], atol=0.03)
    assert not risen[30:91].any()


def test_one_re_embedded_class_carries_on_by_condition_and_then_gets_its_labels_back(user):
    types = user.do(works.open_source(Source(sample="study"))).names
    user.select("NK").do(data_commands.re_embed())
    assert user.state.labels.name == "condition" and "labelled by “condition”" in user.notice
    assert user.do(data_commands.use_all_cells()).names == types
    user.select("NK").do(data_commands.re_embed(), labels.find_clusters(None))
    assert {"T cell", "Sub-cluster 1"} <= set(user.do(data_commands.use_all_cells()).names)


def test_one_re_embedded_class_is_still_what_compare_tests_beside_gates(user):
    user.do(works.open_source(Source(sample="study"))).select("B cell")
    user.do(labels.use_column("condition"), labels.name_selection("Mine"))
    user.do(labels.use_column("label")).select("NK").do(data_commands.re_embed())
    assert user.state.gates and user.state.labels.name == "condition"
    assert study_settings.question(user.context).classes == ("NK",)
    assert user.do(labels.compare_within("gates")).state.compares_gates


def test_with_no_condition_it_carries_on_by_new_clusters(counts):
    counts.select("T").do(data_commands.re_embed())
    assert "clustered afresh" in counts.notice and len(set(counts.y)) > 1
    assert all(np.isfinite(counts.coordinates(card)).all() for card in range(4))
