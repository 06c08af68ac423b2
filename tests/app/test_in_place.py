"""Files that are used where they lie: never copied, never stale, and losing one loses no work."""

import os
import runpy
import shutil
import zipfile
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.exports import exporting
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.session import identity, workspace
from sciviz_dash.session.commands import figure, in_place, labels, navigation, works
from sciviz_dash.session.registry import Registry
from sciviz_dash.session.subjects import ask_for
from tests import data
from tests.on_disk.layouts import LAYOUTS
from tests.user import User

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch, tmp_path):
    """Files over 2 kB are stamped, and are sampled at their two ends."""
    monkeypatch.setattr(identity, "MOST_HASHED", 2000)
    monkeypatch.setattr(identity, "SAMPLE_BYTES", 2000)
    monkeypatch.setattr(identity, "_BLOCKS", 2)
    monkeypatch.setattr(identity, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(workspace, "_CHECKING_SHARE", np.inf)
    monkeypatch.setenv("SCIVIZ_STORAGE", str(tmp_path / "usual storage"))


@pytest.fixture
def shelf(tmp_path):
    (tmp_path / "shelf" / "blood").mkdir(parents=True)
    return tmp_path / "shelf"


@pytest.fixture
def atlas(shelf):
    return data.saved(data.table(), shelf / "blood" / "atlas.csv")


@pytest.fixture
def visit(tmp_path, shelf, runtime):
    """Start a server on the same storage folder, and visit it."""
    registries = []

    def visitor(*paths, name="a" * 32, library=shelf):
        registries.append(
            Registry(tmp_path / "storage", paths=paths, library=library, runtime=runtime)
        )
        return User(registries[-1], name)

    yield visitor
    for registry in registries:
        registry.close()


@pytest.fixture
def worker(visit, atlas):
    """A user with labels and a figure on a file from the library."""
    user = visit().do(in_place.open_from_library(("blood/atlas.csv",)))
    user.select("NK").do(labels.name_selection("Mine"))
    return user.do(figure.add_to_figure((ask_for("picture", card=0),)))


def named(user):
    return dict(zip(user.adata.obs_names, user.names, strict=True))


def edit_in_the_middle(path):
    """Change one digit, and put the file's times back. Gives that cell's id."""
    before = path.stat()
    lines = path.read_bytes().split(b"\n")
    at = lines[75].index(b".") - 1
    lines[75] = lines[75][:at] + b"9" + lines[75][at + 1 :]
    with path.open("rb+") as content:
        content.write(b"\n".join(lines))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    return lines[75].split(b",")[0].decode()


def stored_names(tmp_path):
    return {path.name for path in (tmp_path / "storage").rglob("*") if path.is_file()}


def test_a_large_file_is_neither_copied_nor_hashed(visit, atlas, tmp_path, monkeypatch):
    monkeypatch.setattr("hashlib.file_digest", None)
    assert visit(atlas).adata.n_obs == len(sv.open(atlas, quiet=True).labels) == 150
    assert "atlas.csv" not in stored_names(tmp_path)


def test_work_on_a_small_file_named_at_launch_outlasts_it(visit, atlas, monkeypatch):
    monkeypatch.setattr(identity, "MOST_HASHED", 10**6)
    visit(atlas).select("NK").do(labels.name_selection("Mine"))
    atlas.unlink()
    again = visit()
    assert "Mine" in again.names and len(again.coordinates()) == 150


def test_work_on_an_anndata_that_was_shown_outlasts_its_snapshot(visit, tmp_path):
    dashboard = sv.show(data.counts(), port=0, browser=False, storage=tmp_path / "storage")
    try:
        User(dashboard._registry).select("NK").do(labels.name_selection("Mine"))
    finally:
        dashboard.stop()
    again = visit()
    assert "Mine" in again.names and len(again.coordinates()) == 300


def test_users_share_the_results_of_a_file_but_only_once_they_have_chosen_it(worker):
    stranger = User(worker.registry, "b" * 32)
    assert (
        "no longer stored" in stranger.attempt(works.open_files(worker.state.source.files)).notice
    )
    assert stranger.do(in_place.open_from_library(("blood/atlas.csv",))).adata is worker.adata


@pytest.mark.parametrize("most_hashed", [2000, 10**6])
def test_an_edit_that_keeps_the_size_and_the_times_gives_no_stale_result(
    visit, atlas, monkeypatch, most_hashed
):
    monkeypatch.setattr(identity, "MOST_HASHED", most_hashed)
    choose = in_place.open_from_library(("blood/atlas.csv",))
    first = visit().do(choose)
    before = first.adata
    cell = edit_in_the_middle(atlas)
    after = visit(name="b" * 32).do(choose).adata
    assert after[cell].X[0, 0] == pytest.approx(pd.read_csv(atlas, index_col=0).loc[cell, "CD1"])
    assert after[cell].X[0, 0] != before[cell].X[0, 0]
    assert "has been changed" in first.finish().text("messages")


def test_a_file_that_is_touched_while_open_is_reported_and_the_work_goes_on(worker, atlas):
    before, work_id = named(worker), worker.state.id
    os.utime(atlas, (1, 1))
    assert "Carry my work over to the changed file" in worker.finish().text("messages")
    worker.attempt(in_place.use_changed_files())
    assert "looks the same" in worker.notice and "changed file" not in worker.text("messages")
    assert (named(worker), worker.state.id) == (before, work_id)


def test_a_moved_file_is_found_again_in_the_library_or_by_a_launch(worker, visit, atlas, tmp_path):
    before = named(worker)
    moved = atlas.rename(atlas.parents[1] / "renamed.csv")
    again = visit().settle()
    assert "moved, renamed or deleted" in again.text("tile-0")
    assert named(again.attempt(in_place.find_in_library())) == before

    copy = shutil.copy(moved, tmp_path / "elsewhere.csv")
    moved.unlink()
    assert "No file in the library looks" in visit().attempt(in_place.find_in_library()).notice
    launched = visit(copy)
    assert named(launched) == before and len(launched.state.subfigures) == 1
    assert len(launched.workspace.autosave.works()) == 1


def test_work_is_carried_by_cell_id_to_a_changed_file_and_its_old_self_stays(worker, visit, atlas):
    before = named(worker)
    data.saved(data.table(160).iloc[:9:-1], atlas)
    again = visit().settle()
    assert "has been changed" in again.text("tile-0")
    after = named(again.attempt(in_place.use_changed_files()))
    kept = [f"c{at}" for at in range(10, 150)]
    assert [after[cell] for cell in kept] == [before[cell] for cell in kept]
    assert "No longer read: 10 cells" in again.notice and "stays under Save" in again.notice
    [panel] = again.state.subfigures
    assert panel.basis.source == again.state.source and panel.basis.labels == again.state.labels
    assert worker.state in [work.document.state for work in again.workspace.autosave.works()]


def test_a_new_version_under_the_same_name_is_offered_the_earlier_work(worker, visit, tmp_path):
    newer = data.saved(data.table(seed=1).iloc[::-1], tmp_path / "atlas.csv")
    again = visit(newer)
    assert "Mine" not in again.names
    [(_, carry_over)] = [answer for notice in again.tab.notices for answer in notice.answers]
    assert named(again.attempt(carry_over)) == named(worker)


def test_work_is_not_carried_over_to_other_cells(worker, visit, atlas):
    data.saved(data.table().assign(cell_id=[f"x{at}" for at in range(150)]), atlas)
    again = visit().attempt(in_place.use_changed_files())
    assert "cannot be carried over" in again.notice and again.state == worker.state


def test_work_without_its_file_can_be_saved_and_its_labels_exported(worker, visit, atlas, tmp_path):
    before = named(worker)
    away = atlas.rename(tmp_path / "away.csv")
    again = visit()
    table = pd.read_csv(again.export(exporting.export_own_labels()), index_col="cell")
    assert table["label (edited)"].to_dict() == before
    saved = download(again, exporting.export_workspace())
    assert sv.open([saved, away], quiet=True).labels.to_dict() == before


def download(user, command):
    _, ticket = user.attempt(command).deliveries[-1]
    path = user.registry.options.folder.parent / f"{ticket}.sciviz"
    path.write_bytes(b"".join(user.workspace.downloads.fetch(ticket).content()))
    return path


def test_a_workspace_says_that_it_leaves_large_data_out_and_finds_it_again(worker, visit, tmp_path):
    saved = download(worker, exporting.export_workspace())
    assert "without the data in “atlas.csv”" in worker.notice
    with zipfile.ZipFile(saved) as archive:
        assert not [name for name in archive.namelist() if name.startswith("files/")]
        assert not any(tmp_path.name.encode() in archive.read(name) for name in archive.namelist())
    assert named(visit(name="b" * 32).upload(saved)) == named(worker)

    elsewhere = visit(name="c" * 32, library=None).upload(saved).settle()
    assert "could not be found" in elsewhere.text("tile-0")
    uploaded = elsewhere.stored(worker.workspace.uploads.locate(worker.state.files[0]))
    assert named(elsewhere.attempt(in_place.carry_over_to(uploaded))) == named(worker)


def test_a_workspace_with_a_copy_of_the_data_opens_anywhere_by_its_sha(worker, visit, atlas):
    before = named(worker)
    saved = download(worker, exporting.export_workspace_with_data())
    atlas.unlink()
    elsewhere = visit(name="b" * 32, library=None).upload(saved)
    assert named(elsewhere) == before and not any(file.is_stamped for file in elsewhere.state.files)


def test_python_saves_without_large_data_and_finds_it_again(atlas, tmp_path, monkeypatch):
    monkeypatch.setattr("sciviz_dash.exports.saving.MOST_COPIED_UNASKED", 2000)
    work = sv.open(atlas, quiet=True)
    work.name_cells(work.labels.index[::7], "Mine")
    saved = tmp_path / "work.sciviz"
    work.save(saved)
    assert "without the data" in work.messages[-1]
    assert sv.open(saved, quiet=True).labels.equals(work.labels)

    away = atlas.rename(atlas.with_name("away.csv"))
    with pytest.raises(sv.UserError, match="saved without atlas"):
        sv.open(saved)
    shutil.copy(away, tmp_path / "atlas.csv")
    assert sv.open(saved, quiet=True).labels.equals(work.labels)
    assert list(sv.read(saved).obs["label (edited)"]) == list(work.labels)


def test_a_script_finds_a_large_file_after_a_copy_and_refuses_another(worker, atlas, tmp_path):
    shutil.copytree(atlas.parent, tmp_path / "run")
    script = worker.script_in(tmp_path / "run")
    with chdir(script.parent):
        assert runpy.run_path(str(script))["work"].labels.to_dict() == named(worker)
        data.saved(data.table(seed=1), script.parent / "atlas.csv")
        with pytest.raises(sv.UserError, match="not the original file"):
            runpy.run_path(str(script))


def test_a_folder_of_samples_keeps_its_work_when_it_is_renamed(visit, shelf):
    for seed, name in enumerate(["ctrl/a.csv", "ctrl/b.csv", "stim/a.csv", "stim/b.csv"]):
        (shelf / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        data.saved(data.table(60, seed=seed), shelf / "study" / name)
    user = visit().do(in_place.tick_in_library(("study/ctrl", "study/stim"), True))
    user.do(in_place.open_ticked()).select("NK").do(labels.name_selection("Mine"))
    assert user.adata.obs["condition"].value_counts().to_dict() == {"ctrl": 120, "stim": 120}
    before = named(user)
    assert named(visit((shelf / "study").rename(shelf / "older"))) == before


def test_a_launch_with_a_workspace_and_its_data_opens_the_one_on_the_other(worker, visit, atlas):
    saved = download(worker, exporting.export_workspace())
    before = named(worker)
    data.saved(data.table(seed=1).iloc[::-1], atlas)
    launched = visit(saved, atlas, name="b" * 32, library=None)
    assert named(launched) == before and launched.state.title == "atlas"


def test_a_table_from_the_library_joins_the_open_data(worker, shelf):
    table = data.table()[["cell_id"]].assign(lineage=["one", "other"] * 75)
    data.saved(table, shelf / "lineages.csv")
    work_id = worker.state.id
    worker.attempt(in_place.open_from_library(("lineages.csv",)))
    assert worker.state.id == work_id and list(worker.adata.obs["lineage"]) == list(
        table["lineage"]
    )


def test_choosing_a_file_again_points_to_the_earlier_work_on_it(worker):
    before = worker.state
    worker.attempt(in_place.open_from_library(("blood/atlas.csv",)))
    assert "Mine" not in worker.names and worker.answer("Go on with that work").state == before


def test_work_comes_back_by_itself_with_the_folder_of_its_file(worker, visit, atlas, tmp_path):
    away = atlas.parent.rename(tmp_path / "unplugged")
    again = visit().settle()
    assert "moved, renamed or deleted" in again.text("tile-0")
    away.rename(atlas.parent)
    assert "Mine" in again.settle().text("legend") and again.regions["tile-0"] is None


@pytest.mark.parametrize("layout", ["by cell", "zarr by cell"])
def test_counts_on_disk_are_read_from_their_new_place(shelf, tmp_path, small_blocks, layout):
    path = LAYOUTS[layout](data.counts(), shelf / "blood")
    user = User(Registry(tmp_path / "storage", library=shelf))
    user.do(in_place.open_from_library((f"blood/{path.name}",)))
    user.select("NK").do(labels.name_selection("Mine"))
    before, picture = named(user), user.coordinates()
    assert len(user.state.files) == 1 and isinstance(user.adata.X, OnDisk)

    path.rename(shelf / path.name)
    assert "moved, renamed or deleted" in user.finish().text("messages")
    assert named(user.attempt(in_place.find_in_library())) == before
    np.testing.assert_allclose(user.coordinates(), picture, atol=1e-4)
    saved = download(user, exporting.export_workspace_with_data())
    assert ("without the data" in user.notice) == (layout == "zarr by cell")
    assert named(User(user.registry, "b" * 32).upload(saved)) == before
    user.registry.close()


def test_the_library_lists_and_searches_without_showing_a_path(visit, atlas, shelf, tmp_path):
    for hidden in shelf / ".secret.csv", tmp_path / "outside.csv":
        shutil.copy(atlas, hidden)
    assert "library" not in visit(library=None).text("data")
    user = visit().do(in_place.browse_library("")).settle()
    assert "library" in user.text("data") and "1 item" in user.text("drawer")
    assert "atlas.csv" not in user.text("drawer") and "secret" not in user.text("drawer")
    size = f"{atlas.stat().st_size / 1000:.0f} kB"
    assert size in user.do(in_place.search_library("ATL blo")).settle().text("drawer")
    user.do(in_place.open_from_library(("blood/atlas.csv",)), navigation.toggle_drawer("save"))
    assert not any(tmp_path.name in user.text(region) for region in user.settle().regions)


@pytest.mark.parametrize(
    "name",
    [
        "../outside.csv",
        "blood/../../outside.csv",
        "{}/outside.csv",
        "..\\outside.csv",
        ".secret.csv",
    ],
)
def test_a_name_that_is_not_listed_is_refused(visit, atlas, shelf, tmp_path, name):
    for unlisted in shelf / ".secret.csv", tmp_path / "outside.csv":
        shutil.copy(atlas, unlisted)
    user = visit().attempt(in_place.open_from_library((name.format(tmp_path),)))
    assert "is not in the library" in user.notice and not user.state.files
    assert "not in the library" in user.do(in_place.browse_library("..")).settle().text("drawer")


@pytest.mark.skipif(os.name == "nt", reason="Windows lets only administrators make links")
def test_a_link_is_followed_only_within_the_library(worker, atlas, shelf, tmp_path):
    outside = data.saved(data.table(seed=1), tmp_path / "outside.csv")
    (shelf / "blood" / "leak.csv").symlink_to(outside)
    (shelf / "up").symlink_to(tmp_path)
    (shelf / "latest.csv").symlink_to(atlas)
    user = User(worker.registry, "b" * 32)
    for name in "blood/leak.csv", "blood", "up/outside.csv":
        assert (
            "leads outside the library" in user.attempt(in_place.open_from_library((name,))).notice
        )
    assert "leak" not in user.do(
        in_place.browse_library(""), in_place.search_library("csv")
    ).settle().text("drawer")
    assert user.do(in_place.open_from_library(("latest.csv",))).adata.n_obs == 150

    atlas.unlink()
    atlas.symlink_to(outside)
    assert "no longer in the library" in worker.attempt(in_place.use_changed_files()).notice


def test_a_storage_folder_within_the_library_stays_private(worker, visit, tmp_path):
    user = visit(name="b" * 32, library=tmp_path).do(in_place.browse_library("")).settle()
    assert "shelf" in user.text("drawer") and '"storage' not in user.text("drawer")
    assert "leads outside" in user.attempt(in_place.open_from_library(("storage",))).notice


def test_deleting_work_forgets_where_its_file_lies_and_leaves_the_file(worker, atlas, tmp_path):
    worker.do(works.delete_work(worker.state.id))
    assert atlas.exists() and not list((tmp_path / "storage").glob("*/places/*"))
