"""The page and Python, on one work."""

import runpy
import shutil
from contextlib import chdir

import numpy as np
import pytest

import sciviz_dash as sv
from tests import data


@pytest.fixture
def work(page, tmp_path):
    work = sv.open(data.saved(data.counts(), tmp_path / "counts.h5ad"))
    dashboard = sv.show(work, port=0, browser=False)
    page.visit(dashboard.url)
    yield work
    page.driver.get("about:blank")
    dashboard.stop()


def test_each_sees_the_others_changes_and_the_script_has_both(work, page, tmp_path):
    assert "as long as Python runs" in page.text("#messages")
    work.rename({"T": "From Python"})
    page.until(lambda: "From Python" in page.text("#legend"))

    points = page.settle().points(0)
    left, bottom = points.min(axis=0)
    middle, top = np.median(points[:, 0]), points[:, 1].max()
    page.lasso(
        "plot-0", [(middle, bottom), (middle, top), (left, top), (left, bottom), (middle, bottom)]
    )
    lassoed = work.selection
    assert 50 < len(lassoed) < 250
    page.type("Name the selection", "From the page")
    assert list(work.labels.index[work.labels == "From the page"]) == list(lassoed)

    shutil.unpack_archive(page.press("Export").download("Python script"), tmp_path)
    with chdir(tmp_path):
        again = runpy.run_path("counts script.py")["work"]
    assert again.labels.equals(work.labels)
