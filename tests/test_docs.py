"""The examples in the docs run."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sciviz_dash as sv
from sciviz_dash.api.figure import Figure
from sciviz_dash.cli import main
from sciviz_dash.session import lessons

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCIVIZ_STORAGE", str(tmp_path / "storage"))
    return tmp_path


@pytest.mark.slow
def test_the_python_examples(checkout):
    names = {}
    exec("\n".join(blocks("python.md", "python") + blocks("formats.md", "python")), names)
    assert names["chained"].shape == names["Z"].shape == (120, 2)


def test_the_table_of_a_works_methods_has_them_all():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    named = set(re.findall(r"[`.](\w+)", page))
    assert {name for own in (sv.Work, Figure) for name in dir(own) if name[0] != "_"} <= named


def test_the_command_line_examples(checkout):
    [commands] = blocks("python.md", "sh")
    for command in commands.splitlines():
        words = shlex.split(command)
        assert main(words[1:]) == 0
        Path(words[-1]).unlink()


def test_the_lesson_example(tmp_path):
    (tmp_path / "mine.toml").write_text(*blocks("lessons.md", "toml"), "utf-8")
    assert lessons.load(tmp_path)["mine"].steps[0].move.to == {"C": 2.0}


@pytest.mark.slow
def test_every_benchmark_row_that_the_docs_name_exists():
    rows = subprocess.run(
        [sys.executable, "-m", "benchmarks", "--help"], cwd=ROOT, capture_output=True, check=True
    ).stdout.decode()
    for page in PAGES:
        for row in re.findall(r"-m benchmarks --final (\w+)", page.read_text("utf-8")):
            assert row in rows


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
