"""No work is lost: to a restart, a second server, a full disk, damage or a new format."""

import gc
import io
import json
import runpy
import shutil
import subprocess
import sys
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest

import sciviz_dash as sv
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.errors import UserError
from sciviz_dash.exports import exporting
from sciviz_dash.queries.views import Source
from sciviz_dash.runtime.cache import Cache
from sciviz_dash.runtime.jobs import Runtime
from sciviz_dash.session.commands import cards, in_place, labels, navigation, tuning, works
from sciviz_dash.session.document import Document
from sciviz_dash.session.registry import Registry
from tests import data
from tests.server import APP, server
from tests.user import User

ONLY_THE_VERDICT = "may differ: the score of all features"
FORMAT_1 = Path(__file__).parents[1] / "format-1"


@pytest.fixture
def named(counts):
    return counts.select("B").do(labels.name_selection("Mine"))


def restarted(user, budget=10**9):
    """On a new server that remembers nothing."""
    caches = {shelf: Cache(budget) for shelf in user.registry.runtime.caches}
    runtime = Runtime(caches, user.registry.runtime.scheduler)
    return User(Registry(user.registry.options.folder, runtime=runtime))


def disk_is_full(monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)


def test_work_is_found_again_after_eviction_and_restart(named):
    again = restarted(named, budget=1000)
    assert again.state == named.state and "back as you left it" in again.notice
    np.testing.assert_allclose(again.coordinates(), named.coordinates(), atol=1e-4)


def test_a_stored_file_that_was_cut_short_is_named_and_can_be_mended(user, tmp_path):
    path = data.saved(data.table(), tmp_path / "panel.csv")
    user.upload(path).select("B").do(labels.name_selection("Mine"))
    [stored] = user.registry.options.folder.rglob("panel.csv")
    stored.write_text("".join(path.read_text().splitlines(True)[:100]))
    again = restarted(user).settle()
    assert "panel.csv is damaged" in again.notice and "as you left it" not in again.notice
    assert "damaged" in again.text("status-3")
    assert again.upload(path).do(works.resume(user.state.id)).names == user.names


def test_work_without_its_ids_is_not_laid_over_cells_in_another_order(named, monkeypatch):
    [ids] = named.registry.options.folder.rglob("cells~*")
    ids.unlink()
    read = sv.io.read
    monkeypatch.setattr(sv.io, "read", lambda *a, **k: read(*a, **k)[::-1].copy())
    again = restarted(named).settle()
    assert "do not match" in again.notice and "not the cells" in again.text("status-0")


def test_two_servers_on_one_folder_overwrite_nothing(named):
    other = restarted(named)
    named.select("NK").do(labels.name_selection("First"))
    other.attempt(labels.rename_class(other.class_id("T"), "Second"))
    assert "both versions" in other.notice
    named.do(cards.set_parameter(0, "lam", 0.1))
    third = restarted(named)
    saved = third.workspace.autosave.works()
    assert {work.document.state.labels.classes[1:] for work in saved} == {
        ("First", "T"),
        ("NK", "Second"),
    }
    third.do(works.resume(saved[1].key), works.undo())
    assert len({work.document.state.labels for work in third.workspace.autosave.works()}) == 2


@pytest.mark.slow
def test_a_second_launch_hands_its_file_to_the_running_server(registry, tmp_path):
    storage, path = registry.options.folder, data.saved(data.table(), tmp_path / "later.csv")
    with server("--port", 0, "--storage", storage) as (_, url):
        command = [sys.executable, APP, path, "--no-browser", "--storage", storage]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    address, ticket = printed.splitlines()[0].split()[-1].split("#open=")
    user = User(registry).do(in_place.open_launched(ticket))
    assert address == url and user.state.title == "later"
    assert "has been used" in user.attempt(in_place.open_launched(ticket)).notice


def test_a_failed_save_is_marked_tried_again_and_can_be_rescued(counts, monkeypatch):
    disk_is_full(monkeypatch)
    counts.attempt(labels.rename_class(counts.class_id("B"), "Mine"))
    assert "not saved" in counts.notice and "No space" in counts.notice
    rescued = counts.export(exporting.export_workspace())
    assert "Not saved" in counts.text("tools")
    mine = counts.state.id
    counts.do(works.open_source(Source(sample="tree")))
    monkeypatch.undo()
    assert "Mine" in set(sv.read(rescued).obs["cell_type (edited)"])
    counts.registry.tidy()
    assert "Not saved" not in counts.finish().text("tools")
    again = restarted(counts)
    [key] = [w.key for w in again.workspace.autosave.works() if w.document.state.id == mine]
    assert "Mine" in again.do(works.resume(key)).names


def test_damaged_work_is_named_and_does_not_keep_other_uploads(named, tmp_path):
    folder = named.registry.options.folder
    [saved] = folder.rglob("*.json")
    named.upload(data.saved(data.table(), tmp_path / "other.csv"))
    [saved] = folder.rglob(f"{saved.name[:16]}*.json")
    saved.write_bytes(saved.read_bytes()[:400])
    again = restarted(named)
    assert "counts.h5ad" in again.notice and "damaged" in again.notice
    again.do(works.delete_work(again.state.id))
    assert [path.name for path in folder.glob("*/files/*/*.h5ad")] == ["counts.h5ad"]
    again.do(works.delete_work(saved.name))
    assert not list(folder.glob("*/files/*"))


def test_an_interrupted_upload_does_not_eat_the_quota(user):
    uploads = user.workspace.uploads
    uploads.quota = 100_000
    for batch in "abc":
        assert uploads.receive(batch, "first.fcs", 30_000, 0, io.BytesIO(batch.encode() * 30_000))
        assert uploads.receive(batch, "second.fcs", 60_000, 0, io.BytesIO(b"x" * 50_000)) is None
    with pytest.raises(UserError, match="past 100 kB"):
        uploads.receive("c", "third.fcs", 80_000, 0, io.BytesIO())


def test_storage_is_bounded_and_names_cannot_leave_it(user):
    uploads = user.workspace.uploads
    file = uploads.add("../../../escape.csv", 3, io.BytesIO(b"abc"))
    assert uploads.locate(file).resolve().is_relative_to(uploads.folder)
    uploads.quota = 100
    with pytest.raises(UserError, match="past 100 bytes"):
        uploads.add("more.csv", 99, io.BytesIO(b"x" * 99))
    with pytest.raises(UserError, match="the limit is"):
        uploads.add("huge.h5ad", 10**13, io.BytesIO())


def test_a_user_cannot_name_anothers_file(counts, registry):
    stranger = User(registry, "b" * 32).attempt(works.open_files(tuple(counts.state.files)))
    assert "no longer stored here" in stranger.notice and stranger.state.source.sample == "blood"


def finish_jobs(user):
    """Work that the page does not wait for holds its data until it ends."""
    for job in user.tab.jobs.running:
        assert job.wait(60)
    return user


def test_deleting_work_frees_its_memory(user, tmp_path):
    user.upload(data.saved(data.counts(seed=7), tmp_path / "mine.h5ad")).settle()
    held = [weakref.ref(value) for value in (user.adata, user.features, user.coordinates())]
    finish_jobs(user).do(works.delete_work(user.state.id)).settle()
    gc.collect()
    assert [reference() is None for reference in held] == [True] * 3


def test_data_is_freed_once_nobody_has_it_open(user, tmp_path):
    path = data.saved(data.counts(seed=8), tmp_path / "common.h5ad")
    other = User(user.registry, "b" * 32)
    for each in (user, other):
        finish_jobs(each.upload(path).settle())
    held = [weakref.ref(user.adata), weakref.ref(user.features)]
    picture = user.coordinates().copy()

    def is_kept_after_leaving(leaver):
        leaver.do(works.open_source(Source(sample="tree"))).settle()
        user.registry.tidy()
        return [reference() is not None for reference in held]

    assert is_kept_after_leaving(user) == [True, True]
    assert is_kept_after_leaving(other) == [False, False]
    assert np.array_equal(user.do(works.undo()).coordinates(), picture)


def test_a_lesson_cannot_touch_the_users_own_work(named):
    mine = named.state
    named.do(works.start_lesson("6-noise", 0), works.undo())
    named.do(labels.rename_class(named.state.labels.ids[0], "In the lesson"))
    named.do(works.start_lesson("6-noise", 1), works.end_lesson(None))
    assert named.state == mine == restarted(named).state and "kept under Save" in named.notice
    assert len(named.workspace.autosave.works()) == 2

    named.do(works.start_lesson("6-noise", 0), works.resume(mine.id))
    assert named.tab.screen.lesson is None
    named.select("T").do(labels.name_selection("Later"), works.end_lesson(None))
    assert "Later" in named.names and "Later" in restarted(named).names


def test_a_restart_that_ends_a_lesson_says_so(user, runtime):
    user.do(works.start_lesson("6-noise", 0))
    user.registry = Registry(user.registry.options.folder, runtime=runtime)
    assert "ended the lesson" in user.finish().notice


def test_playing_with_a_lesson_stores_nothing(named):
    named.do(works.start_lesson("6-noise", 0)).do(works.make_lesson_move("6-noise", 0))
    assert [work.key for work in named.workspace.autosave.works()] == [
        named.workspace.history.state.id
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda doc, files: doc.update(format=99), "newer SciViz Dash"),
        (lambda doc, files: files.update(dict.fromkeys(files, b"other")), "damaged"),
        (lambda doc, files: files.clear(), "damaged"),
        (lambda doc, files: doc["state"]["labels"].update(classes=["one"]), "do not match"),
        (lambda doc, files: doc["state"]["labels"].update(packed="AAAA"), "damaged"),
        (lambda doc, files: doc["state"].update(cell_ids="other"), "do not match"),
        (lambda doc, files: doc["state"]["labels"].update(colours=["url(x)"] * 3), "damaged"),
    ],
)
def test_a_newer_or_damaged_workspace_is_refused(counts, tmp_path, change, message):
    with zipfile.ZipFile(counts.export(exporting.export_workspace())) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    document, before = json.loads(files.pop("workspace.json")), counts.state
    change(document, files)
    with zipfile.ZipFile(tmp_path / "changed.sciviz", "w") as archive:
        for name, content in (files | {"workspace.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    counts.attempt(works.open_files(counts.stored(tmp_path / "changed.sciviz")))
    assert message in counts.notice and counts.state == before
    with pytest.raises(sv.ReadError, match=message):
        sv.read(tmp_path / "changed.sciviz")


def test_a_workspace_of_format_1_opens_whole(user):
    state = user.attempt(works.open_files(user.stored(FORMAT_1 / "cytometry.sciviz"))).state
    [warning] = user.problems
    assert "may differ: clusters along a path" in warning
    assert (state.title, state.labels.name) == ("cytometry", "cell_type (edited)")
    assert state.labels.classes[-1] == "Drawn" and state.labels.derived
    assert np.bincount(state.labels.codes)[-1] == 40 and "25 cells" in user.text("selection")
    assert state.cards[1].values["w"] == 0.4 and state.cards[2].fitted_name == "a balanced sample"
    assert (state.recipe.cofactor, user.tab.screen.detail) == (5, "map")
    assert [user.coordinates(card).shape for card in range(4)] == [(200, 2)] * 3 + [(200, 3)]
    assert sv.read(FORMAT_1 / "cytometry.sciviz").obs[state.labels.name].tolist() == user.names


def test_a_storage_folder_of_format_1_opens_whole_with_the_same_pictures(registry):
    shutil.copytree(FORMAT_1 / "storage", registry.options.folder / ("a" * 32))
    for user in (first := User(registry), restarted(first)):
        state, screen = user.state, user.tab.screen
        assert all(ONLY_THE_VERDICT in problem for problem in user.problems)
        assert user.names == ["B", "Mine", "T"] * 10
        assert state.colouring == Colouring(kind="feature", name="CD2")
        assert state.cards[1].colouring == Colouring(kind="column", name="label")
        assert [card.rs_components for card in state.cards] == [0, 0, 0, 3]
        assert (screen.focus, screen.versus, screen.varied) == (3, user.class_id("T"), ("gamma",))
        assert not state.subfigures and state.cell_ids
    for card, stored in enumerate(np.hsplit(np.loadtxt(FORMAT_1 / "pictures.txt"), 4)):
        assert np.abs(user.coordinates(card) - stored).max() < 0.02 * stored.std(), card


@pytest.mark.slow
def test_a_document_cannot_bring_a_search_or_an_open_drawer(user):
    fields = json.loads(Document(state=user.state).model_dump_json())
    sweep = user.do(tuning.auto_tune()).tab.screen.sweep
    fields["screen"] |= {"drawer": "save", "sweep": sweep.model_dump(mode="json")}
    screen = Document.parse(json.dumps(fields).encode()).screen
    assert (screen.drawer, screen.sweep) == (None, None)


def test_a_link_and_a_script_of_format_1_still_work(user, tmp_path, monkeypatch):
    [notice] = user.attempt(works.open_link((FORMAT_1 / "link.txt").read_text().strip())).problems
    assert ONLY_THE_VERDICT in notice
    assert np.array_equal(np.array(user.names) == "Mine", user.adata.obs["cell type"] == "NK")
    assert len(user.state.labels.classes) == 10 and user.tab.screen.detail == "map"
    assert user.state.cards[1].values["w"] == 0.4

    for path in FORMAT_1.glob("storage/files/*/*"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    coordinates = runpy.run_path(str(FORMAT_1 / "script.txt"))["coordinates"]
    np.testing.assert_allclose(coordinates, np.loadtxt(FORMAT_1 / "pictures.txt")[:, :2], atol=1e-3)


def test_workspaces_saved_by_the_first_release_name_the_same_cells(shared, user):
    answers = json.loads((shared / "format-1" / "answers.json").read_text())
    for name, answer in answers.items():
        path = shared / "format-1" / f"{name}.sciviz"
        column = sv.read(path).obs[answer["column"]]
        assert len(column) == answer["cells"]
        assert list(column.index[column == "Mine"]) == answer["named Mine"]
        user.attempt(works.open_files(user.stored(path)))
        assert all("earlier release saved" in problem for problem in user.problems)
        assert user.do(navigation.dismiss()).names == list(column)
