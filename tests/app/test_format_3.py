"""Work that release 0.3 stored opens whole. That release made the files in tests/format-3."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from sciviz_dash.exports.figure import all_exhibits
from sciviz_dash.session import identity
from sciviz_dash.session.registry import Registry
from tests.user import User

FORMAT_3 = Path(__file__).parents[1] / "format-3"
NAMES = ["B", "Mine", "T"] * 15
[STORED] = FORMAT_3.glob("storage/files/*/panel.csv")

pytestmark = pytest.mark.slow


@pytest.fixture
def storage(tmp_path):
    shutil.copytree(FORMAT_3 / "storage", tmp_path / "storage" / ("a" * 32))
    return tmp_path / "storage"


def assert_whole(user):
    assert user.problems == [] and user.names == NAMES
    assert user.state.cards[1].values["w"] == 0.4 and len(all_exhibits(user.context)) == 1
    assert [zoom.seen for zoom in user.settle().tab.screen.zooms] == [(-1, 0, -1, 1)]
    np.testing.assert_allclose(user.coordinates(), np.loadtxt(FORMAT_3 / "picture.txt"), atol=1e-2)


def test_a_workspace_opens_whole(user):
    assert_whole(user.upload(FORMAT_3 / "panel.sciviz"))


def test_a_launch_with_the_same_file_goes_on_with_the_stored_work(storage, runtime):
    assert_whole(User(Registry(storage, paths=[STORED], runtime=runtime)))


def test_work_on_a_copy_is_offered_to_a_file_that_is_now_used_in_place(
    storage, runtime, monkeypatch
):
    monkeypatch.setattr(identity, "MOST_HASHED", 1000)
    monkeypatch.setattr(identity, "SAMPLE_BYTES", 1000)
    user = User(Registry(storage, paths=[STORED], runtime=runtime))
    [(_, carry_over)] = [answer for notice in user.tab.notices for answer in notice.answers]
    assert user.attempt(carry_over).names == NAMES and user.state.files[0].is_stamped


def test_a_script_gives_the_same_labels(tmp_path, monkeypatch):
    shutil.copy(STORED, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert list(runpy.run_path(str(FORMAT_3 / "script.txt"))["work"].labels) == NAMES
