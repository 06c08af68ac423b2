"""A table belongs to the data that it was dropped after, even before that data has opened."""

import pandas as pd
import pytest

from sciviz_dash.exports import exporting
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.commands import labels, navigation, works
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.exchange import exchange
from tests import data
from tests.user import User

KINDS = ["x", "y"] * 75


@pytest.fixture
def earlier(user, tmp_path):
    """A user whose open data has the same cell ids as the next, so that a table fits either."""
    return user.upload(data.saved(data.table(seed=1), tmp_path / "earlier.csv"))


@pytest.fixture
def values(earlier, tmp_path):
    frame = data.table().drop(columns="label").rename(columns=lambda name: name.replace("CD", "IL"))
    return earlier.stored(data.saved(frame, tmp_path / "values.csv"))


@pytest.fixture
def table(earlier, tmp_path):
    frame = pd.DataFrame({"cell_id": data.table().cell_id, "kind": KINDS})
    return earlier.stored(data.saved(frame, tmp_path / "kinds.csv"))


def test_a_table_dropped_while_its_data_opens_joins_it_before_later_orders(earlier, values, table):
    earlier.do(works.open_files(values), works.open_files(table), works.undo())
    assert earlier.state.title == "values" and earlier.state.labels is None
    assert earlier.do(works.redo()).names == KINDS


def test_so_does_a_table_chosen_with_a_button(earlier, values, table):
    earlier.give(works.open_files(values))
    earlier.do(data_commands.attach("label_table", (), table), for_latest=True)
    assert (earlier.state.title, earlier.names) == ("values", KINDS)


def test_a_table_does_not_join_data_that_another_tab_opened(earlier, values, table):
    earlier.give(works.open_files(table))
    User(earlier.registry).do(works.open_files(values))
    assert "Other data" in earlier.finish().notice and earlier.state.labels is None


def test_a_table_whose_data_did_not_open_is_asked_about(earlier, table, tmp_path):
    (tmp_path / "broken.h5ad").write_bytes(b"not HDF5")
    before = earlier.state
    earlier.attempt(
        works.open_files(earlier.stored(tmp_path / "broken.h5ad")), works.open_files(table)
    )
    assert earlier.state == before and "was not added" in earlier.notice
    assert earlier.answer("Add it to earlier").names == KINDS


def test_a_table_waits_for_the_answer_to_a_question_about_its_data(earlier, table, tmp_path):
    rows = [f"c{at};1,{400 + at};2,{100 + at * at % 97}\n" for at in range(150)]
    (tmp_path / "unclear.csv").write_text("cell;CD3;CD4\n" + "".join(rows))
    unclear = earlier.stored(tmp_path / "unclear.csv")
    earlier.attempt(works.open_files(unclear), works.open_files(table))
    assert "kinds.csv waits" in earlier.notice
    earlier.answer("Decimal: ,")
    assert (earlier.state.title, earlier.names) == ("unclear", KINDS)


def test_a_table_does_not_wait_past_the_question(earlier, table, tmp_path):
    (tmp_path / "unclear.csv").write_text("cell;CD3;CD4\n" + "a;1,400;2,100\nb;1,500;2,200\n" * 9)
    unclear = earlier.stored(tmp_path / "unclear.csv")
    earlier.attempt(works.open_files(unclear), works.open_files(table))
    assert earlier.do(works.open_source(Source(sample="tree"))).state.source.label_table is None


@pytest.mark.parametrize(
    "export", [exporting.export_table("cells"), exporting.export_workspace(), exporting.make_link()]
)
@pytest.mark.parametrize("then_renamed", [False, True])
def test_an_export_whose_answer_was_lost_arrives_after_a_restart(user, export, then_renamed):
    user.do(labels.rename_class(user.class_id("NK"), "Mine"), navigation.toggle_drawer("export"))
    user.give(export)
    if then_renamed:
        user.give(labels.rename_class(user.class_id("Mine"), "Later"), works.undo())
    lost = user.request()
    while exchange(user.registry.inbox(user.name), lost)["waiting"]:
        pass

    user.registry = Registry(user.registry.options.folder, runtime=user.registry.runtime)
    [(kind, ticket)] = set(user.finish().finish().deliveries)
    assert kind == "link" or user.workspace.downloads.fetch(ticket)
    assert "Mine" in user.names and user.problems == []
    assert ("made again" in user.notice) == then_renamed
