"""Every order is carried out exactly once, in order and on the cells meant, or is reported."""

import threading

import numpy as np
import pandas as pd
import pytest

from sciviz_dash.api.script.download import export_script
from sciviz_dash.exports import exporting
from sciviz_dash.queries import data as queries
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, labels, navigation, selecting, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.commands.lassos import lasso
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.exchange import Frame, exchange
from tests import data
from tests.user import User


@pytest.fixture
def gate(monkeypatch):
    """Preprocessing waits until this is set."""
    gate, preprocess = threading.Event(), queries.preprocess

    def held_up(*arguments, **options):
        gate.wait()
        return preprocess(*arguments, **options)

    monkeypatch.setattr(queries, "preprocess", held_up)
    yield gate
    gate.set()


def select(user, name):
    return selecting.select_classes(None, (user.class_id(name),))


def test_a_class_keeps_its_identity_while_others_merge(counts):
    b, nk, t = counts.state.labels.ids
    counts.do(labels.rename_class(b, "NK"), labels.rename_class(t, "Mine"))
    assert counts.names[:3] == ["NK", "NK", "Mine"]
    assert "merged" in counts.attempt(labels.rename_class(b, "Lost")).notice
    counts.do(labels.find_clusters(None))
    assert "replaced" in counts.attempt(labels.rename_class(nk, "Lost")).notice


def test_a_repeated_request_does_nothing_twice_even_after_a_restart(counts, runtime):
    counts.give(select(counts, "B"), labels.name_selection("Mine"), cards.remove_card(0))
    counts.give(
        works.undo(), cards.set_method(0, "pca"), cards.remove_card(1), cards.duplicate_card(0)
    )
    lost = counts.request()
    while exchange(counts.registry.inbox(counts.name), lost)["waiting"]:
        pass
    counts.registry = Registry(counts.registry.options.folder, runtime=runtime)
    assert counts.finish().problems == [] and counts.names[0] == "Mine"
    assert [card.method for card in counts.state.cards] == ["pca", "hsslda", "tpca", "pca"]


def test_a_failure_just_before_a_restart_is_still_reported(counts, runtime):
    exchange(counts.registry.inbox(counts.name), counts.give(cards.duplicate_card(0)).request())
    counts.registry = Registry(counts.registry.options.folder, runtime=runtime)
    assert "was not done" in counts.finish().notice


def test_a_name_is_not_given_if_the_selection_before_it_failed(counts):
    counts.select("B")
    counts.attempt(selecting.select_classes(None, ("gone",)), labels.name_selection("Wrong"))
    assert "Wrong" not in counts.names and len(counts.problems) == 2
    assert counts.do(labels.name_selection("Right")).names[0] == "Right"


def test_a_name_is_not_given_to_another_tabs_selection(counts):
    other = User(counts.registry)
    counts.select("B")
    other.select("NK")
    assert "Another tab" in counts.attempt(labels.name_selection("Wrong")).notice
    assert "Wrong" not in counts.names


def test_an_order_or_a_frame_from_a_tab_that_shows_other_data_is_refused(counts):
    stale = counts.order(cards.set_parameter(0, "lam", 0.1))
    counts.give(cards.remove_card(0))
    User(counts.registry).do(works.open_source(Source(sample="tree")))
    assert "Other data" in counts.finish().notice and len(counts.state.cards) == 4
    assert counts.ask(frame=Frame(order=stale, card=0))["revision"]
    counts.do(cards.remove_card(0))
    removed = counts.order(cards.set_parameter(0, "lam", 0.1))
    assert counts.ask(frame=Frame(order=removed, card=0))["revision"]


def test_a_lasso_on_a_picture_that_has_since_changed_is_refused(counts):
    key = counts.context.picture_key(0)
    everything = lasso(0, key, ((-9, -9), (9, -9), (0, 9)))
    assert counts.do(everything).do(selecting.clear_selection())
    counts.attempt(cards.set_parameter(0, "lam", 0), everything)
    assert "picture changed" in counts.notice and counts.state.selection is None


def test_a_tabs_screen_is_its_own(counts):
    other = User(counts.registry)
    counts.do(navigation.enlarge(2, "map"), navigation.toggle_drawer("export"))
    counts.export(export_script())
    assert not other.finish().tab.screen.enlarged and other.regions["drawer"] is None
    assert other.deliveries == []


def test_changes_made_while_one_is_preparing_all_follow_it(counts, gate):
    counts.give(data_commands.set_step("n_pcs", "7"), data_commands.tick_feature("MS4A1", False))
    counts.give(data_commands.set_step("scale", False), navigation.toggle_drawer("save"))
    assert len(counts.ask()["waiting"]) == 3 and "2 more to follow" in counts.text("messages")
    assert counts.tab.screen.drawer == "save"
    gate.set()
    recipe = counts.do().state.recipe
    assert (recipe.n_pcs, recipe.unticked, recipe.scale) == (7, ("MS4A1",), False)


def test_a_cancelled_change_leaves_no_trace(counts, gate):
    before = counts.state
    counts.give(data_commands.set_step("n_pcs", "6")).ask()
    counts.do(navigation.cancel(counts.registry.inbox(counts.name).holdup.job))
    assert counts.state == before and "Cancelled" in counts.notice


def test_two_exports_at_once_both_arrive(counts):
    counts.do(exporting.export_table("cells"), exporting.export_table("loadings"))
    files = [counts.workspace.downloads.fetch(ticket) for _, ticket in counts.deliveries]
    assert [file.content.read_text().split(",")[0] for file in files] == ['"cell"', '"feature"']


def test_naming_a_class_names_the_cells_that_a_filter_leaves_out(counts):
    counts.do(data_commands.set_step("min_counts", "250"))
    assert len(counts.features.rows) < 250
    counts.select("B").do(labels.name_selection("Mine"))
    assert counts.names == ["Mine", "NK", "T"] * 100 and not counts.state.labels.derived


def test_a_name_does_not_reach_cells_that_are_hidden_or_outside_the_subset(counts):
    counts.do(selecting.select_classes(None, counts.state.labels.ids[:2]))
    counts.do(labels.show_class(counts.class_id("NK"), False), labels.name_selection("Mine"))
    assert counts.names == ["Mine", "NK", "T"] * 100
    donor = counts.context.need(queries.column(counts.state.source, "donor"))
    counts.do(selecting.select_classes("donor", donor.ids[:1]), data_commands.re_embed())
    counts.select("T").do(labels.name_selection("Theirs"))
    assert set(donor.codes[np.array(counts.names) == "Theirs"]) == {0}


def test_a_label_table_without_ids_needs_a_yes(user, tmp_path):
    frame = data.table()
    user.upload(data.saved(frame.drop(columns="label"), tmp_path / "values.csv"))
    files = user.stored(data.saved(frame[["label"]], tmp_path / "labels.csv"))
    assert user.attempt(data_commands.attach("label_table", (), files)).state.labels is None
    assert user.answer("Join: position").names == frame.label.tolist()
    assert user.attempt(data_commands.attach("label_table", (), files)).problems


def test_another_decimal_mark_keeps_the_users_labels_and_steps(user, tmp_path):
    rows = [f"c{at};1,{400 + at};2,{100 + at * at % 97};{'ab'[at % 2]}\n" for at in range(40)]
    (tmp_path / "t.csv").write_text("cell;CD3;CD4;label\n" + "".join(rows))
    user.attempt(works.open_files(user.stored(tmp_path / "t.csv"))).answer("Decimal: .")
    user.select("a").do(labels.name_selection("Mine"), cards.set_parameter(0, "lam", 0.5))
    user.do(data_commands.set_read_option("decimal", ","))
    assert user.adata.X.max() < 3 and user.names == ["Mine", "b"] * 20
    assert user.state.card(0).values["lam"] == 0.5


def test_a_reading_that_gives_other_cells_says_where_the_labels_are(user, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for seed, sheet in enumerate("AB"):
            data.table(seed=seed).drop(columns="cell_id").to_excel(
                book, sheet_name=sheet, index=False
            )
    user.upload(tmp_path / "book.xlsx")
    user.select("B").do(labels.name_selection("Mine"))
    user.attempt(data_commands.set_read_option("sheet", "B"))
    assert "Mine" not in user.names and "your labels stay" in user.notice
    assert "Mine" in user.do(works.undo()).names


@pytest.mark.parametrize("text", ['["no_such_command"]', '["remove_card", "x"]', "[]"])
def test_an_order_that_makes_no_sense_is_answered(user, text):
    assert "out of date" in user.attempt(Command(text)).notice
