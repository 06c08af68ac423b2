"""Whatever a file is called, it can be stored on Windows and keeps its name on the page."""

import io
import shutil
from pathlib import PureWindowsPath

import pytest

import sciviz_dash as sv
from sciviz_dash.exports import exporting
from sciviz_dash.session.commands import labels, works
from sciviz_dash.session.disk import plain_name
from tests import data
from tests.app.test_storage import restarted

LONG = "2026-03-01 " + "a very careful description " * 6
STEMS = ["aux", "COM1 ", f"{LONG}1 {LONG[:20]}x", "细胞" * 30]
STORAGE = PureWindowsPath(r"C:\Users\firstname.lastname\AppData\Local\sciviz-dash\sciviz-dash")


@pytest.fixture
def opened(user):
    """Their cells have the same ids, so each id ends in its file's name."""
    tables = [data.table(30, seed=seed).to_csv(index=False).encode() for seed in range(len(STEMS))]
    files = tuple(
        user.workspace.uploads.add(f"{stem}.csv", len(table), io.BytesIO(table))
        for stem, table in zip(STEMS, tables, strict=True)
    )
    return user.do(works.open_files(files)).select("B").do(labels.name_selection("Mine"))


def test_stored_paths_fit_windows_and_samples_keep_their_names(opened):
    root = opened.registry.options.folder
    for path in root.rglob("*"):
        on_windows = STORAGE.joinpath(*path.relative_to(root).parts)
        assert len(str(on_windows)) < 260 and not on_windows.is_reserved()
    assert list(opened.adata.obs["sample"].unique()) == STEMS
    saved = sv.read(opened.export(exporting.export_workspace()))
    assert list(saved.obs["sample"].unique()) == STEMS


def test_a_folder_with_whole_names_still_opens(opened):
    for file in opened.state.files:
        path = opened.workspace.uploads.locate(file)
        shutil.move(path, path.with_name(file.name))
    again = restarted(opened).settle()
    assert again.problems == [] and again.names == opened.names


@pytest.mark.parametrize("name", ["aux.csv", "NUL", "lpt1.tar.gz", "a" * 300 + ".csv", "a. "])
def test_a_download_can_be_saved_on_windows(name):
    plain = plain_name(name)
    assert not PureWindowsPath(plain).is_reserved() and len(plain) <= 120
    assert PureWindowsPath(plain).suffix == PureWindowsPath(name.strip(". ")).suffix
