"""Real folders and files, dragged from the desktop onto the page."""

import numpy as np
import pandas as pd
import pytest
from flowio import create_fcs
from scipy import io

from tests import data


def write_matrix(adata, folder):
    folder.mkdir(parents=True)
    io.mmwrite(folder / "matrix.mtx", adata.X.T.astype(int))
    (folder / "barcodes.tsv").write_text("\n".join(adata.obs_names))
    (folder / "features.tsv").write_text("\n".join(adata.var["gene_ids"] + "\t" + adata.var_names))


def test_a_cell_ranger_folder_gives_each_cell_once(page, tmp_path):
    outs = tmp_path / "outs"
    write_matrix(data.counts(90), outs / "filtered_feature_bc_matrix")
    write_matrix(data.counts(200), outs / "raw_feature_bc_matrix")
    (outs / "cloupe.cloupe").write_bytes(b"\0\1\2")
    (outs / "metrics_summary.csv").write_text("Cells,Reads\n90,1000\n")
    (outs / "_log").touch()
    assert "90 cells × 240 genes" in page.drop(outs).text("#summary")
    assert "cloupe.cloupe" in page.press("Review and change").text(".drawer")


def test_folders_are_conditions_and_a_sheet_dropped_later_joins_them(page, tmp_path):
    rng = np.random.default_rng(0)
    names = [f"{condition}/Tube_00{n}.fcs" for condition in ("ctrl", "stim") for n in (1, 2)]
    for name in names:
        path = tmp_path / "study" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as target:
            create_fcs(target, rng.normal(0, 90, 120).tolist(), ["FITC-A", "PE-A", "APC-A"])
    (tmp_path / "study" / "gates.wsp").write_text("<Workspace/>")
    page.drop(tmp_path / "study")
    assert "160 cells" in page.text("#summary")
    assert page.chosen("Labels").startswith("condition") and "stim" in page.text("#legend")

    sheet = pd.DataFrame({"file": names, "donor": list("abab")})
    page.drop(data.saved(sheet, tmp_path / "sheet.csv"))
    assert "Matched 4 of 4 samples" in page.text(".toasts")
    assert "160 cells" in page.text("#summary") and page.chosen("Labels").startswith("condition")


@pytest.fixture
def next_study(page, tmp_path):
    """Data and its sheet. The page already has other data that the sheet would fit."""
    page.drop(data.saved(data.counts(90), tmp_path / "earlier.h5ad"))
    sheet = pd.DataFrame({"donor": ["d0", "d1", "d2", "d3"], "condition": list("aabb")})
    return data.saved(data.counts(120), tmp_path / "next.h5ad"), data.saved(
        sheet, tmp_path / "sheet.csv"
    )


def test_a_sheet_dropped_while_its_data_uploads_joins_that_data(page, next_study):
    with page.uploads_held():
        for path in next_study:
            page.begin_drop(path)
        page.until(lambda: "waiting its turn" in page.text(".uploading"), 20)
    assert "120 cells" in page.settle().text("#summary")
    assert "Matched 4 of 4 samples" in page.text(".toasts") and not page.text(".toast.error")


def test_a_sheet_does_not_join_earlier_data_when_its_own_upload_is_cancelled(page, next_study):
    with page.uploads_held():
        for path in next_study:
            page.begin_drop(path)
        page.until(lambda: "Uploading next.h5ad" in page.text(".uploading"), 20)
        # The toast unfolds only once the upload has lasted a moment.
        page.until(page.button("Cancel", ".uploading").is_displayed)
        page.button("Cancel", ".uploading").click()
    assert "was not added" in page.settle().text(".toasts")
    assert "90 cells" in page.text("#summary") and "Matched" not in page.text(".toasts")
    assert "Matched 4 of 4 samples" in page.press("Add it to earlier").text(".toasts")
