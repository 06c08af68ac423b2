"""Setting up, and what differs between systems and between releases of the requirements."""

import hashlib
import mimetypes
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import start
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.web.app import create_app
from sciviz_dash.web.serving import Dashboard


@pytest.mark.parametrize(
    ("python", "supported"),
    [
        ("3.9 darwin arm64 True", False),
        ("3.14 darwin arm64 True", True),
        ("3.13 darwin x86_64 True", True),
        ("3.14 darwin x86_64 True", False),
        ("3.11 win32 AMD64 True", True),
        ("3.11 win32 AMD64 False", False),
        ("3.15 linux x86_64 True", False),
    ],
)
def test_only_a_python_that_has_wheels_is_used(python, supported):
    assert start.is_supported(*python.split()) == supported


def test_without_a_suitable_python_set_up_says_what_to_install(monkeypatch):
    monkeypatch.setattr(start, "is_supported", lambda *_: False)
    with pytest.raises(SystemExit, match=r"Install Python 3\.13"):
        start.suitable_python()


@pytest.mark.slow
def test_set_up_recovers_from_a_failure_and_then_runs_a_script_from_anywhere(tmp_path):
    checkout = tmp_path / "José 细胞"
    (checkout / "scripts").mkdir(parents=True)
    (checkout / "scripts/compile_kernels.py").write_text("import sciviz_dash")
    shutil.copy(start.__file__, checkout)
    (checkout / "sciviz_dash.py").write_text("ANSWER = 7")
    (tmp_path / "mine.py").write_text("import sciviz_dash as sv; raise SystemExit(sv.ANSWER)")

    def run_script():
        command = [sys.executable, checkout / "start.py", "mine.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True)

    (checkout / "requirements.txt").write_text("-r missing.txt")
    assert b"Could not install" in run_script().stderr
    assert b"Could not install" in run_script().stderr
    (checkout / "requirements.txt").write_text("")
    assert run_script().returncode == 7
    again = run_script()
    assert (again.returncode, again.stderr) == (7, b"")


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("/assets/page/main.js", "text/javascript"),
        ("/_dash-component-suites/dash/dcc/dash_core_components.js", "text/javascript"),
        ("/assets/icon.svg", "image/svg+xml"),
        ("/no-such-file.js", "text/html"),
    ],
)
def test_files_keep_their_types_whatever_the_system_says(registry, monkeypatch, address, expected):
    client = create_app(registry).server.test_client()
    client.get("/")
    mimetypes.init()
    for suffix in (".js", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type(address)[0] == "text/plain"
    with client.get(address) as response:
        assert (response.status_code, response.mimetype) == (200, expected)


def test_a_server_makes_room_for_a_class_of_connections(registry):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        Dashboard(registry, port=0).stop()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 500
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_the_blood_sample_is_the_one_that_saved_work_names():
    """The digest is of the first release's sample."""
    cells = blood_cells()
    names = " ".join([*cells.obs_names, *cells.var_names, *cells.obs["cell type"]])
    digest = hashlib.sha256(cells.X.toarray().tobytes() + names.encode()).hexdigest()
    assert digest == "d8810a6d0a359154ff8d67e16a698b653bd8d08fca3644b576584b5799066821"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_blood_sample_is_scanpys():
    import scanpy

    ours = blood_cells()
    theirs = scanpy.datasets.pbmc68k_reduced()
    pd.testing.assert_index_equal(ours.obs_names, theirs.obs_names, check_names=False)
    np.testing.assert_allclose(ours.X.toarray(), theirs.raw.X.toarray(), atol=0.002)
